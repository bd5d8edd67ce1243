"""A project's registered model: its versions, who holds @champion, and who held it before."""

import atexit
import json
import random
import shutil
import tempfile
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mlflow.artifacts
from mlflow.entities.model_registry import ModelVersion

from oyer.errors import UserError, choices, quote
from oyer.storage import FORMAT, check_format
from oyer.tracking.loading import read_description
from oyer.tracking.location import is_lost
from oyer.tracking.ownership import Owner, check_owner
from oyer.tracking.store import KEY, Store, if_present, unless_present

__all__ = ["Champions", "ModelVersion", "Registry"]

HISTORY, PINNED, CROWNING, TURN = "oyer.champions", "oyer.pinned", "oyer.crowning", "oyer.turn."
VERSIONS = "mlflow.modelVersions"
SHOWN = (KEY, "oyer.format", "oyer.plugins", "oyer.data", "oyer.origin", "oyer.cv", "mlflow.source.git.commit")
# A turn is a few requests long. One that stands for longer than this is a killed run's.
STALE_SECONDS = 30.0


@dataclass(frozen=True)
class Champions:
    """Who holds the alias, whether a person chose them, and all who have held it but were not rolled back."""

    holder: str | None
    pinned: bool
    history: list[str]


class Registry:
    def __init__(self, store: Store, name: str, owner: Owner) -> None:
        check_owner(store, name, owner)
        self.store, self.client, self.name, self.owner = store, store.client, name, owner

    def _model(self) -> Any:
        return if_present(self.client.get_registered_model, self.name)

    def versions(self) -> dict[str, ModelVersion]:
        found = self.client.search_model_versions(f"name = '{self.name}'") if self._model() else []
        return {str(version.version): version for version in sorted(found, key=lambda version: int(version.version))}

    def version(self, number: str) -> ModelVersion:
        """A version by its number or alias."""
        model = self._model()
        if model is None:
            raise UserError(f"No model named {self.name} is registered yet. Run `dvc repro`.")
        known = self.versions()
        number = str(model.aliases.get(number.removeprefix("@"), number.removeprefix("v")))
        if number == "champion":
            raise UserError(f"{self.name} has no @champion. Run `dvc repro`, or `oyer promote VERSION`.")
        if number not in known:
            raise UserError(f"{self.name} has no version {quote(number)}. {choices(number, [*known, *model.aliases])}")
        version = self.client.get_model_version(self.name, number)
        check_format(version.tags.get("oyer.format", FORMAT), f"Version {number} of {self.name}")
        return version

    def _location(self, version: ModelVersion) -> str:
        location = str(self.client.get_model_version_download_uri(self.name, version.version))
        if location.startswith("models:/m-"):
            return str(self.client.get_logged_model(location.removeprefix("models:/")).artifact_location)
        return location

    def is_whole(self, version: ModelVersion) -> bool:
        return not is_lost(self._location(version), "MLmodel")

    def folder(self, version: ModelVersion) -> Path:
        """The version's files: in place if the store is on this machine, and otherwise a download.

        MLflow cannot load from a path that has something like `%41` in it, so from there they are copied.
        """
        found = mlflow.artifacts.download_artifacts(self._location(version), tracking_uri=self.store.uri)
        if unquote(found) != found:
            atexit.register(shutil.rmtree, copy := tempfile.mkdtemp(), ignore_errors=True)
            found = shutil.copytree(found, copy, dirs_exist_ok=True)
        return Path(found)

    def find(self, key: str) -> ModelVersion | None:
        return next((v for v in self.versions().values() if v.tags.get(KEY) == key and self.is_whole(v)), None)

    def record(self, version: ModelVersion) -> dict[str, str]:
        """Oyer's tags: the version's own, and the rest from its logged model, if Oyer logged that."""
        has_all = "oyer.folds" in version.tags or not self.is_whole(version)
        model_id = None if has_all else version.model_id or read_description(self.folder(version)).model_id
        logged = model_id and if_present(self.client.get_logged_model, model_id)
        found = {**(logged.tags if logged else {}), **version.tags}
        return {key: value for key, value in found.items() if key != VERSIONS}

    def add(
        self, model_id: str, run_id: str | None, tags: Mapping[str, str], card: str, about: str = ""
    ) -> ModelVersion:
        """The version shows a few of the tags, and its logged model keeps them all."""
        if self._model() is None:
            unless_present(self.client.create_registered_model, self.name, self.owner.tags, about or None)
        is_apart, logged = self.store.registry_uri != self.store.uri, self.client.get_logged_model(model_id)
        source = logged.artifact_location if is_apart else f"models:/{model_id}"
        shown = {key: value for key, value in tags.items() if key in SHOWN or is_apart}
        self.client.set_logged_model_tags(model_id, dict(tags))
        with self.store.as_default():
            version = self.client.create_model_version(
                self.name, source, run_id, shown, description=card[:5000], model_id=None if is_apart else model_id
            )
        links = [*json.loads(logged.tags.get(VERSIONS, "[]")), {"name": self.name, "version": int(version.version)}]
        self.client.set_logged_model_tags(model_id, {VERSIONS: json.dumps(links)})
        return version

    def champions(self) -> Champions:
        """An alias that Oyer did not move was moved by a person."""
        model = self._model()
        tags, aliases = (model.tags, model.aliases) if model else ({}, {})
        holder = str(aliases["champion"]) if "champion" in aliases else None
        if CROWNING in tags and (meant := Champions(**json.loads(tags[CROWNING]))).holder == holder:
            return meant
        history = json.loads(tags.get(HISTORY, "[]"))
        if holder and history[-1:] != [holder]:
            return Champions(holder, True, [*history, holder])
        return Champions(holder, bool(holder) and tags.get(PINNED) == holder, history)

    def crown(self, number: str, seen: Champions, *, pinned: bool = False, history: list[str] | None = None) -> bool:
        """Move the alias, unless the champions are no longer as `seen`. Return whether it moved.

        What is meant is written first, so that the move itself is the only step at which a kill changes anything.
        """
        earlier = seen.history if history is None else history
        meant = Champions(number, pinned, (earlier if earlier[-1:] == [number] else [*earlier, number])[-200:])
        with self._turn():
            if self.champions() != seen:
                return False
            if CROWNING in self._model().tags:
                self._settle(seen)
            self.client.set_registered_model_tag(self.name, CROWNING, json.dumps(asdict(meant)))
            self.client.set_registered_model_alias(self.name, "champion", number)
            self._settle(meant)
        return True

    def _settle(self, champions: Champions) -> None:
        self.client.set_registered_model_tag(self.name, PINNED, champions.holder if champions.pinned else "none")
        self.client.set_registered_model_tag(self.name, HISTORY, json.dumps(champions.history))
        if str(self._model().aliases.get("challenger")) == champions.holder:
            self.client.delete_registered_model_alias(self.name, "challenger")
        self.client.delete_registered_model_tag(self.name, CROWNING)

    def challenge(self, number: str) -> None:
        self.client.set_registered_model_alias(self.name, "challenger", number)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """MLflow has no lock. Each writer sets a tag of its own, and goes on only if it then sees no other."""
        if self.store.database and self.store.registry_uri == self.store.uri:
            with self.store.lock:
                yield
            return
        own, first_seen = TURN + uuid.uuid4().hex, dict[str, float]()
        while True:
            self.client.set_registered_model_tag(self.name, own, "taken")
            if not (others := [tag for tag in self._model().tags if tag.startswith(TURN) and tag != own]):
                break
            self.client.delete_registered_model_tag(self.name, own)
            first_seen = {tag: first_seen.get(tag, time.monotonic()) for tag in others}
            for tag in (tag for tag, seen in first_seen.items() if time.monotonic() - seen > STALE_SECONDS):
                if_present(self.client.delete_registered_model_tag, self.name, tag)
            time.sleep(random.SystemRandom().uniform(0.05, 0.5))
        try:
            yield
        finally:
            self.client.delete_registered_model_tag(self.name, own)
