"""A search's models as logged models and registered versions."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oyer.archive import dumps
from oyer.datasets.cleaning import weights_of
from oyer.datasets.declaration import Declaration, check_same_question
from oyer.datasets.hub import copy_files
from oyer.diagnosis.coefficients import coefficients, is_linear
from oyer.errors import UserError
from oyer.predictor.predictor import Predictor
from oyer.project import origin
from oyer.project.folder import Project
from oyer.project.provenance import header_of
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer, read_predictor, with_vectors
from oyer.project.versions import PLUGINS, open_registry, question_of
from oyer.report.card import Card
from oyer.schema.example import example_of
from oyer.search.records import Candidate, SearchResult, StudyResult, model_path
from oyer.search.refit import FinalModel, refit
from oyer.search.runner import Runner
from oyer.search.trainer import Trainer
from oyer.storage import FORMAT, digest, file_digest, write_bytes
from oyer.tracking.loading import fresh_answers, load_model
from oyer.tracking.mirror import Mirror, study_params
from oyer.tracking.models import logged_model
from oyer.tracking.packaging import Packager
from oyer.tracking.registry import Registry
from oyer.tracking.store import KEY

CHECKED_ROWS = 100


@contextmanager
def registering(project: Project) -> Iterator["Registrar"]:
    """For the last search, with the store's lock."""
    (declared, tables), result = read_tables(project, "train"), SearchResult.load(project.models)
    trainer = project_trainer(project, declared, tables)
    with tempfile.TemporaryDirectory() as workspace, open_registry(project, writing=True) as registry:
        check_same_question(question_of(project, registry), declared)
        example = example_of(trainer.train, tables.schema)
        packager = Packager(example, declared.synthetic, Path(workspace), trainer.plugins.libraries)
        mirror = Mirror(registry.store, header_of(project, declared, tables, result.key, result.metric), registry.owner)
        yield Registrar(project, declared, trainer, result, packager, mirror, registry)


@dataclass(frozen=True)
class Registrar:
    """A predictor that is not the search's own is kept in the packager's workspace.

    `logged` has each logged model's id by its key, and `on_all_rows` the keys of those that learned the test rows.
    """

    project: Project
    declared: Declaration
    trainer: Trainer
    result: SearchResult
    packager: Packager
    mirror: Mirror
    registry: Registry
    logged: dict[str | None, str] = field(default_factory=dict)
    on_all_rows: set[str] = field(default_factory=set)
    _read: dict[str | None, Predictor] = field(default_factory=dict)

    @cached_property
    def basis(self) -> str:
        """What a champion is refitted for if it changes: the files that it learns, their meaning, and the metric."""
        meant = {"columns", "labels", "classes", "dropped_words", "weight", "costs", "monotone"}
        formulas = [found for key, found in self.trainer.plugins.fingerprints.items() if key[0] == "COLUMNS"]
        tested = self.project.params.register_.all_rows and file_digest(self.project.clean / "test.parquet")
        meaning = self.declared.model_dump(mode="json", include=meant)
        return digest(self.mirror.header.lineage["oyer.raw_hash"], meaning, formulas, self.result.metric, tested)

    def tags(self, study: StudyResult) -> dict[str, str]:
        result, plugins = self.result, self.trainer.plugins
        assert study.model and study.candidate
        found = {
            "format": str(FORMAT),
            "question": self.declared.question,
            "basis": self.basis,
            "metric": result.metric,
            "cv": repr(study.cv[result.metric]),
            "origin": study.name + ("" if study.best_trial is None else f" #{study.best_trial}"),
            "folds": str(result.folds),
            "seed": str(result.seed),
            "folds_hash": result.folds_key,
            "trials": " ".join(result.trials_behind(study.candidate)),
            "monotone": json.dumps(self.trainer.monotone),
            "rows": "all" if study.model in self.on_all_rows else "train",
        }
        code = [recipe.family for recipe in study.candidate.recipes if recipe.family in plugins.families]
        code += [name for name in study.candidate.columns if name in plugins.columns]
        own = {KEY: study.model} | {f"oyer.{key}": value for key, value in found.items()}
        return own | ({PLUGINS: ", ".join(code)} if code else {}) | self.mirror.header.tags

    def _home(self, study: StudyResult) -> Path:
        return self.project.models if model_path(self.project.models, study.model).exists() else self.packager.workspace

    def _predictor(self, study: StudyResult) -> Predictor:
        if study.model not in self._read:
            self._read.clear()
            self._read[study.model] = read_predictor(self.project, study.model, self._home(study))
        return self._read[study.model]

    def _card(self, study: StudyResult, predictor: Predictor, whole: bool = False) -> str:
        """A `whole` card has a linear model's coefficients, for which the training rows are prepared again."""
        assert study.candidate
        train, score = self.trainer.train, study.cv[self.result.metric]
        found = coefficients(predictor, predictor.prepare(train)) if whole and is_linear(predictor) else []
        all_rows = study.model in self.on_all_rows
        return str(Card(self.declared, predictor, study.candidate, self.result, score, len(train), found, all_rows))

    def _folder(self, study: StudyResult) -> Path:
        assert study.candidate
        predictor, path = self._predictor(study), model_path(self._home(study), study.model)
        return self.packager.save(path, predictor, study.candidate, self._card(study, predictor))

    def log_model(self, run: Any, study: StudyResult) -> str:
        tags = self.tags(study)
        name = tags["oyer.origin"].replace("#", "trial ") if run.data.tags["oyer.level"] == "trial" else study.name
        name += " on all rows" if study.model in self.on_all_rows else ""
        self.logged[study.model] = logged_model(
            self.mirror.store, run, name, tags, lambda: self._folder(study), study_params(study)
        )
        return self.logged[study.model]

    def keep(self, model: FinalModel) -> None:
        write_bytes(model_path(self.packager.workspace, model.key), dumps(model.predictor()))

    def runner(self, candidate: Candidate, trainer: Trainer | None = None) -> AbstractContextManager[Runner]:
        """A holder may need word vectors that the settings name, though this run's search did not."""
        trainer, pairs = trainer or self.trainer, [(recipe.family, recipe.feature_set) for recipe in candidate.recipes]
        if not trainer.vectors and self.project.params.vectors and any(found.needs_vectors for _, found in pairs):
            trainer = with_vectors(trainer, self.project, origin.named_vectors(self.project))
        return trainer.runner(trainer.data_for(candidate), pairs)

    def _with_test_rows(self, study: StudyResult) -> StudyResult:
        """The same settings on the training and test rows. Its scores stay those of the training rows."""
        assert study.candidate
        tables = read_tables(self.project, "train", "test")[1]
        rows, task = pd.concat(tables.splits.values(), ignore_index=True), tables.task
        rows = rows[task.encode(rows[task.target]) >= 0].reset_index(drop=True) if task.has_one_label else rows
        trainer = replace(self.trainer, train=rows, weights=weights_of(rows, self.declared))
        with self.runner(study.candidate, trainer) as runner:
            self.keep(model := refit(runner, study.candidate)[0])
        self.on_all_rows.add(model.key)
        return study.model_copy(update={"model": model.key})

    def register(self, run: Any, study: StudyResult, tags: dict[str, str] | None = None) -> str:
        """The number of the study's version. The same model never gets a second."""
        study = self._with_test_rows(study) if self.project.params.register_.all_rows else study
        assert study.model
        if not (version := self.registry.find(study.model)):
            self._check(study, predictor := self._predictor(study))
            model_id = self.logged.get(study.model) or self.log_model(run, study)
            if files := predictor.needs[1]:
                # Only a version carries these large files. A model that is only logged finds them by their revision.
                self.registry.client.log_model_artifacts(
                    model_id, str(copy_files(files, self.packager.workspace / model_id))
                )
            card, about = self._card(study, predictor, whole=True), self.mirror.header.description
            version = self.registry.add(model_id, run.info.run_id, self.tags(study) | (tags or {}), card, about)
        return str(version.version)

    def _check(self, study: StudyResult, predictor: Predictor) -> None:
        """As MLflow loads it, from its own copy of the code, the model must answer as the predictor does.

        A plug-in could lean on anything that this process has imported, so with one that happens in a new process.
        """
        train, folder = self.trainer.train, self._folder(study)
        copy_files(predictor.needs[1], folder)
        rows = train[list(self.trainer.features.schema.inputs)].sample(min(len(train), CHECKED_ROWS), random_state=0)
        found = fresh_answers(folder, rows) if predictor.has_code else load_model(folder).predict(rows)
        expected = predictor.respond(rows, "The training data")[0]
        numbers = expected.select_dtypes("number").columns
        same_labels = "label" in numbers or expected["label"].tolist() == found["label"].tolist()
        if not (same_labels and np.allclose(expected[numbers], found[numbers], rtol=1e-5, atol=1e-5)):
            raise UserError("As MLflow loads it, the new model does not reproduce its answers, so the champion stays.")
