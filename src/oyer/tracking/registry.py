"""A dataset's registered model: its versions, who holds @champion, and who held it before."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mlflow.artifacts
from mlflow.entities.model_registry import ModelVersion

from oyer.errors import UserError, choices, quote
from oyer.storage import FORMAT, check_format
from oyer.tracking.store import KEY, Store, if_present

__all__ = ["ModelVersion", "Registry"]

HISTORY, PINNED = "oyer.champions", "oyer.pinned"


@dataclass(frozen=True)
class Registry:
    store: Store
    name: str

    def _model(self) -> Any:
        return if_present(self.store.client.get_registered_model, self.name)

    def versions(self) -> list[ModelVersion]:
        found = self.store.client.search_model_versions(f"name = '{self.name}'") if self._model() else []
        return sorted(found, key=lambda version: int(version.version))

    def version(self, number: str) -> ModelVersion:
        """A version by its number or alias."""
        model = self._model()
        if model is None:
            raise UserError(f"No model named {self.name} is registered yet. Run `dvc repro`.")
        known = [str(version.version) for version in self.versions()]
        number = str(model.aliases.get(number.removeprefix("@"), number.removeprefix("v")))
        if number not in known:
            raise UserError(f"{self.name} has no version {quote(number)}. {choices(number, [*known, *model.aliases])}")
        version = self.store.client.get_model_version(self.name, number)
        check_format(version.tags.get("oyer.format", FORMAT), f"Version {number} of {self.name}")
        return version

    def champion(self) -> ModelVersion | None:
        """The holder of @champion, unless its files are gone."""
        model = self._model()
        version = self.version("champion") if model and "champion" in model.aliases else None
        return version if version and self._is_whole(version) else None

    def _is_whole(self, version: ModelVersion) -> bool:
        location = self.store.client.get_model_version_download_uri(self.name, version.version)
        return not self.store.database or Path(location.removeprefix("file://"), "MLmodel").exists()

    def find(self, key: str) -> ModelVersion | None:
        return next((v for v in self.versions() if v.tags.get(KEY) == key and self._is_whole(v)), None)

    def add(self, model_id: str, run_id: str | None, tags: dict[str, str], card: str) -> ModelVersion:
        if self._model() is None:
            self.store.client.create_registered_model(self.name)
        tags = tags | {"oyer.format": str(FORMAT)}
        return self.store.client.create_model_version(
            self.name, f"models:/{model_id}", run_id, tags, description=card, model_id=model_id
        )

    def folder(self, version: ModelVersion, destination: Path | None = None) -> Path:
        uri = f"models:/{self.name}/{version.version}"
        return Path(mlflow.artifacts.download_artifacts(uri, dst_path=str(destination) if destination else None))

    @property
    def history(self) -> list[str]:
        """The versions that have been champion, oldest first, without those that were rolled back."""
        model = self._model()
        return list(json.loads(model.tags.get(HISTORY, "[]"))) if model else []

    def is_pinned(self, version: ModelVersion) -> bool:
        """Whether a person chose this champion, with `oyer promote` or by moving the alias in MLflow."""
        number = str(version.version)
        return self._model().tags.get(PINNED) == number or self.history[-1:] not in ([], [number])

    def crown(self, version: ModelVersion, *, pinned: bool = False, history: list[str] | None = None) -> None:
        client, number = self.store.client, str(version.version)
        earlier = self.history if history is None else history
        record = earlier if earlier[-1:] == [number] else [*earlier, number]
        client.set_registered_model_tag(self.name, PINNED, number if pinned else "none")
        client.set_registered_model_alias(self.name, "champion", number)
        client.set_registered_model_tag(self.name, HISTORY, json.dumps(record[-200:]))
        if str(self._model().aliases.get("challenger")) == number:
            client.delete_registered_model_alias(self.name, "challenger")

    def challenge(self, version: ModelVersion) -> None:
        self.store.client.set_registered_model_alias(self.name, "challenger", str(version.version))
