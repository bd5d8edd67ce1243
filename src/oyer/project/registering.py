"""A search's models as logged models and registered versions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from oyer.datasets.declaration import Declaration
from oyer.errors import UserError
from oyer.report.card import model_card
from oyer.search.records import SearchResult, StudyResult, model_path
from oyer.search.trainer import Trainer
from oyer.storage import digest, read_pickle
from oyer.tracking.loading import fresh_answers, load_model
from oyer.tracking.mirror import Mirror
from oyer.tracking.models import logged_model
from oyer.tracking.packaging import Packager
from oyer.tracking.registry import Registry
from oyer.tracking.store import KEY

CHECKED_ROWS = 200


@dataclass(frozen=True)
class Registrar:
    """`models` is the folder of the search's predictors. Any other predictor is in the packager's workspace."""

    declared: Declaration
    trainer: Trainer
    result: SearchResult
    models: Path
    packager: Packager
    mirror: Mirror
    registry: Registry
    _logged: dict[str | None, str] = field(default_factory=dict)

    @property
    def basis(self) -> str:
        """What a champion is refitted for if it changes: the training files, their meaning, and the metric."""
        meaning = self.declared.model_dump(mode="json", include={"columns", "labels", "classes", "dropped_words"})
        formulas = [found for key, found in self.trainer.plugins.fingerprints.items() if key[0] == "COLUMNS"]
        return digest(self.mirror.header.lineage["oyer.raw_hash"], meaning, formulas, self.result.metric)

    def tags(self, study: StudyResult) -> dict[str, str]:
        result, trial = self.result, "" if study.best_trial is None else f" #{study.best_trial}"
        assert study.model and study.candidate
        found = {
            "question": self.declared.question,
            "basis": self.basis,
            "metric": result.metric,
            "cv": repr(study.cv[result.metric]),
            "origin": study.name + trial,
            "folds": str(result.folds),
            "seed": str(result.seed),
            "folds_hash": result.folds_key,
            "trials": " ".join(result.trials_behind(study.candidate)),
        }
        return {KEY: study.model} | {f"oyer.{key}": value for key, value in found.items()} | self.mirror.header.tags

    def _predictor(self, study: StudyResult) -> Path:
        path = model_path(self.models, study.model)
        return path if path.exists() else model_path(self.packager.workspace, study.model)

    def _folder(self, study: StudyResult) -> Path:
        assert study.candidate
        return self.packager.save(self._predictor(study), study.candidate)

    def log_model(self, run: Any, study: StudyResult) -> None:
        tags = self.tags(study)
        name = tags["oyer.origin"].replace("#", "trial ") if run.data.tags["oyer.level"] == "trial" else study.name
        self._logged[study.model] = logged_model(self.mirror.store, run, name, tags, lambda: self._folder(study))

    def register(self, run: Any, study: StudyResult, tags: dict[str, str] | None = None) -> str:
        """The number of the logged model's version. The same model never gets a second."""
        assert study.model and study.candidate
        if not (version := self.registry.find(study.model)):
            self._check(study)
            score, rows = study.cv[self.result.metric], len(self.trainer.train)
            card = model_card(self.declared, self.declared.target, study.candidate, self.result, score, rows)
            version = self.registry.add(
                self._logged[study.model], run.info.run_id, self.tags(study) | (tags or {}), card
            )
        return str(version.version)

    def _check(self, study: StudyResult) -> None:
        """As MLflow loads it, from its own copy of the code, the model must answer as the predictor does.

        A plug-in could lean on anything that this process has imported, so with one that happens in a new process.
        """
        train, plugins, folder = self.trainer.train, self.trainer.plugins, self._folder(study)
        rows = train[list(self.trainer.features.schema.inputs)].sample(min(len(train), CHECKED_ROWS), random_state=0)
        found = fresh_answers(folder, rows) if plugins.families or plugins.columns else load_model(folder).predict(rows)
        expected = read_pickle(self._predictor(study)).respond(rows, "The training data")[0]
        numbers = expected.select_dtypes("number").columns
        same_labels = "label" in numbers or expected["label"].tolist() == found["label"].tolist()
        if not (same_labels and np.allclose(expected[numbers], found[numbers], rtol=1e-6, atol=1e-6)):
            raise UserError(
                "As MLflow loads it, the new model does not reproduce its predictions, so the champion stays."
            )
