"""A format 1 model: a pickle of scikit-learn's and XGBoost's objects, beside a copy of the code that made it.

That code still cleans and encodes. The estimators are read as bare state and become Oyer's own scorers, so neither
library's version matters, and XGBoost need not be installed.
"""

import importlib
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oyer.encoders.encoder import Matrix
from oyer.errors import UserError
from oyer.families.conversion import as_scorer
from oyer.models.composed import Pairs
from oyer.predictor.answering import PLAIN, Answering, Extras, Troubles
from oyer.project.migrations.xgboost import xgboost_scorer
from oyer.readers.names import select_columns
from oyer.schema.column import Column, Spelling
from oyer.schema.schema import Schema, troubles
from oyer.schema.task import Task
from oyer.search.records import Candidate
from oyer.storage import unpack

BARE = ("sklearn.", "xgboost.", "oyer.families.svm", "oyer.families.stack")


class Bare:
    """Stands for any class or function, and keeps only the state that the pickle gives it."""

    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.__dict__.update(state if isinstance(state, dict) else {})


@dataclass(frozen=True)
class Estimator:
    """A scorer with the methods that format 1 calls."""

    scorer: Any

    def predict(self, matrix: Matrix) -> np.ndarray:
        return np.asarray(self.scorer.scores(matrix))

    def decision_function(self, matrix: Matrix) -> np.ndarray:
        if not isinstance(self.scorer, Pairs):
            return found[:, 0] if (found := self.predict(matrix)).shape[1] == 1 else found
        # scikit-learn counts each class's wins, and breaks ties by its total margin.
        margins = self.scorer.margins(matrix)
        totals, is_first = margins.sum(axis=2), np.triu(np.ones(margins.shape[1:], dtype=bool), 1)
        return np.asarray(np.where(is_first, margins >= 0, margins > 0).sum(axis=2) + totals / 3 / (abs(totals) + 1))

    def predict_proba(self, matrix: Matrix) -> list[np.ndarray]:
        """This is asked only of a model of many labels, whose `classes_` are then each 0 and 1."""
        found = self.predict(matrix)
        self.__dict__["classes_"] = [np.arange(2)] * found.shape[1]
        return [np.column_stack([1 - chances, chances]) for chances in found.T]


def _unpickle(folder: Path) -> Any:
    package = next((folder / "code").glob("oyer_model_*")).name

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module.startswith(BARE):
                return type(name, (Bare,), {})
            return super().find_class(package + module[4:] if module.startswith("oyer.") else module, name)

    # Compiled copies of the code would be written into the store.
    writing, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder / "code"))
    try:
        for module in ("predictor", "families.id3", "families.neural_network"):
            importlib.import_module(f"{package}.{module}")
        return unpack(next((folder / "data").iterdir()).read_bytes(), Unpickler)
    finally:
        sys.path.remove(str(folder / "code"))
        sys.dont_write_bytecode = writing


class Format1Predictor(Answering):
    """It had no Schema. It reads its other columns itself, and was handed clean numbers and dates."""

    def __init__(self, folder: Path) -> None:
        self._predictor = predictor = _unpickle(folder)
        for output in (output for member in predictor.members for output in member.model.outputs):
            if isinstance(found := output.estimator, Bare):
                convert = xgboost_scorer if type(found).__name__.startswith("XGB") else as_scorer
                output.__dict__["estimator"] = Estimator(convert(found))
        dataset = predictor.dataset
        self.task = Task(dataset.task, dataset.classes, dataset.target)
        spelling = dataset.spelling.model_dump()
        columns = {name: Column(kind=dataset.columns[name], **spelling) for name in predictor.columns}
        self.schema = Schema(columns, dataset.dropped_words)

    def respond(
        self,
        records: pd.DataFrame,
        where: object,
        spelling: Spelling | None = None,
        extras: Extras = PLAIN,
        strict: bool = False,
    ) -> tuple[pd.DataFrame, Troubles]:
        if extras:
            raise UserError("Oyer 0.1 made this version, which has no reasons or intervals. Promote a newer one.")
        spelt = self.schema.only(name for name, kind in self.schema.kinds.items() if kind in ("number", "date"))
        table, parsed = spelt.respelt(spelling or Spelling()).read(records, where, strict)
        cells = select_columns(records, self.schema.columns, where).assign(**table)
        try:
            return self._predictor.predict(cells), troubles(parsed)
        except Exception as error:
            # The model's own code has an error class of its own.
            if type(error).__name__ != UserError.__name__:
                raise
            raise UserError(str(error)) from None


def format_1_candidate(candidate: Candidate) -> Candidate:
    """XGBoost's settings, completed so that LightGBM grows the same kind of trees."""
    recipes = []
    for recipe in candidate.recipes:
        if recipe.family == "gradient_boosting":
            more = {
                "num_leaves": 2 ** min(recipe.params["max_depth"], 12),
                "min_child_samples": 1,
                "extra_trees": False,
            }
            recipe = recipe.model_copy(update={"params": recipe.params | more})
        recipes.append(recipe)
    return candidate.model_copy(update={"recipes": tuple(recipes)})
