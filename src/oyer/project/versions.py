"""The project's registered versions, loaded to answer."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oyer.archive import loads
from oyer.datasets.declaration import question
from oyer.datasets.hub import TEXT_MODEL
from oyer.errors import UserError
from oyer.predictor.answering import PLAIN, Answering, Extras, Troubles
from oyer.project.folder import Project
from oyer.project.provenance import owner_of
from oyer.schema.column import Spelling
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.search.records import Candidate
from oyer.tracking.loading import load_model, read_metadata
from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.store import open_store

PLUGINS = "oyer.plugins"


@contextmanager
def open_registry(project: Project, *, writing: bool = False) -> Iterator[Registry]:
    with open_store(project.home, writing=writing) as store:
        yield Registry(store, project.declared.name, owner_of(project))


def candidate_of(folder: Path) -> Candidate:
    if not (metadata := read_metadata(folder)):
        raise UserError("Oyer did not make it")
    candidate = Candidate.parse(json.loads(metadata["candidate"]), f"The description of the model in {folder}")
    if metadata["oyer_format"] == 1:
        from oyer.project.migrations.models import format_1_candidate

        return format_1_candidate(candidate)
    return candidate


def load_predictor(folder: Path, tags: Mapping[str, str]) -> Any:
    """The model in the folder, or None if Oyer did not make it. Its tags in the registry say if it may hold code."""
    stored = int(tags.get("oyer.format") or read_metadata(folder).get("oyer_format", 0))
    if stored == 1:
        from oyer.project.migrations.models import Format1Predictor

        return Format1Predictor(folder)
    return loads(next(folder.glob("data/*")).read_bytes(), PLUGINS in tags, folder / TEXT_MODEL) if stored else None


class Foreign(Answering):
    """A model that someone registered by hand. It gets the project's clean columns, and its output is the label."""

    def __init__(self, model: Any, project: Project) -> None:
        from oyer.project.tables import read_tables

        tables = read_tables(project)[1]
        self.model, self.schema, self.task = model, tables.schema, Task(tables.task.kind, (), tables.task.target)

    def respond(
        self,
        records: pd.DataFrame,
        where: object,
        spelling: Spelling | None = None,
        extras: Extras = PLAIN,
        strict: bool = False,
    ) -> tuple[pd.DataFrame, Troubles]:
        if extras:
            raise UserError("Oyer did not make this version, so it has no reasons or intervals.")
        table = self.schema.respelt(spelling or Spelling()).read(records, where)[0]
        try:
            found = self.model.predict(table) if len(table) else []
        except Exception as error:
            raise UserError(f"The model, which Oyer did not make, cannot answer: {str(error)[-300:]}") from None
        answers = pd.DataFrame(found if isinstance(found, pd.DataFrame) else np.asarray(found))
        answers = answers if "label" in answers else pd.DataFrame({"label": answers.iloc[:, 0] if len(table) else []})
        return answers.set_axis(records.index), Counter()


class Registered(Answering):
    """A version, ready to answer."""

    def __init__(self, project: Project, registry: Registry, version: ModelVersion) -> None:
        self.version, self.folder, self.tags = str(version.version), registry.folder(version), registry.record(version)
        try:
            own = load_predictor(self.folder, self.tags)
            self._predictor: Any = own or Foreign(load_model(self.folder), project)
        except Exception as error:
            raise UserError(f"Version {self.version} does not load: {type(error).__name__}: {error}") from None
        self.task, self.is_oyers = self._predictor.task, own is not None
        self.schema: Schema = self._predictor.schema

    def respond(
        self,
        records: pd.DataFrame,
        where: object,
        spelling: Spelling | None = None,
        extras: Extras = PLAIN,
        strict: bool = False,
    ) -> tuple[pd.DataFrame, Troubles]:
        answers, troubles = self._predictor.respond(records, where, spelling, extras, strict)
        return answers, troubles


def question_of(project: Project, registry: Registry) -> str | None:
    """What the champion predicts, if that can be known."""
    if not (holder := registry.champions().holder) or not registry.is_whole(version := registry.version(holder)):
        return None
    if found := registry.record(version).get("oyer.question"):
        return found
    try:
        task = Registered(project, registry, version).task
    except UserError:
        return None
    return question(task.target, task.kind)
