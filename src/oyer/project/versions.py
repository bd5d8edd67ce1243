"""The project's registered versions, loaded to answer."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oyer.errors import UserError
from oyer.predictor.answering import Answering, Troubles
from oyer.project import migrations
from oyer.project.folder import Project
from oyer.project.provenance import owner_of
from oyer.schema.column import Spelling
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.search.records import Candidate
from oyer.tracking.loading import load_model, read_metadata
from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.store import open_store


@contextmanager
def open_registry(project: Project, *, writing: bool = False) -> Iterator[Registry]:
    with open_store(project.home, writing=writing) as store:
        yield Registry(store, project.declared.name, owner_of(project))


def candidate_of(folder: Path) -> Candidate:
    if not (metadata := read_metadata(folder)):
        raise UserError("Oyer did not make it")
    return Candidate.parse(json.loads(metadata["candidate"]), f"The description of the model in {folder}")


class Foreign(Answering):
    """A model that someone registered by hand. It gets the project's clean columns, and its output is the label."""

    def __init__(self, model: Any, project: Project) -> None:
        from oyer.project.tables import read_tables

        tables = read_tables(project)[1]
        self.model, self.schema, self.task = model, tables.schema, Task(tables.task.kind, (), tables.task.target)

    def respond(
        self, records: pd.DataFrame, where: object, spelling: Spelling | None = None
    ) -> tuple[pd.DataFrame, Troubles]:
        table = self.schema.respelt(spelling or Spelling()).read(records, where)[0]
        try:
            found = self.model.predict(table) if len(table) else []
        except Exception as error:
            raise UserError(f"The model, which Oyer did not make, cannot answer: {str(error)[-300:]}") from None
        answers = pd.DataFrame(found if isinstance(found, pd.DataFrame) else np.asarray(found))
        answers = answers if "label" in answers else pd.DataFrame({"label": answers.iloc[:, 0] if len(table) else []})
        return answers.set_axis(records.index), Counter()


class Registered(Answering):
    """A version, as the server would load it. It runs its own copy of Oyer's code, with its own error class."""

    def __init__(self, project: Project, registry: Registry, version: ModelVersion) -> None:
        self.version, self.folder = str(version.version), registry.folder(version)
        stored = read_metadata(self.folder).get("oyer_format")
        try:
            self.model = load_model(self.folder)
        except Exception as error:
            raise UserError(f"Version {self.version} does not load: {type(error).__name__}: {error}") from None
        predictor = self.model.get_raw_model() if stored else Foreign(self.model, project)
        self._predictor: Any = migrations.Format1Predictor(predictor) if stored == 1 else predictor
        self.task = self._predictor.task
        self.schema: Schema = self._predictor.schema
        self.is_oyers = bool(stored)

    def respond(
        self, records: pd.DataFrame, where: object, spelling: Spelling | None = None
    ) -> tuple[pd.DataFrame, Troubles]:
        try:
            answers, troubles = self._predictor.respond(records, where, spelling)
        except Exception as error:
            if type(error).__name__ != UserError.__name__:
                raise
            raise UserError(str(error)) from None
        return answers, troubles
