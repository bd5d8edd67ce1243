"""The search as scikit-learn estimators. They work in memory, and import neither MLflow nor DVC."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted

from oyer.api.arrays import Inputs
from oyer.api.objects import Objects
from oyer.archive import dumps, loads
from oyer.datasets.cleaning import clean_tables, without
from oyer.datasets.declaration import Declaration
from oyer.datasets.reading import Raw
from oyer.encoders.sets import default_feature_sets
from oyer.errors import UserError
from oyer.project.declaring import usual_metric
from oyer.project.folder import Project, Ready
from oyer.project.scaffold import params_of
from oyer.project.training import make_trainer, wanted_text_model, with_vectors
from oyer.report.tables import leaderboard
from oyer.schema.cells import as_typed
from oyer.schema.column import TaskKind
from oyer.search.plugins import Plugins, load_plugins

TARGET, GROUP = "y (the target)", "groups (of the rows)"


class InputError(UserError, ValueError):
    """scikit-learn's tools expect a ValueError."""


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise InputError(str(error)) from None


class OyerEstimator(BaseEstimator):
    """`metric` is a scorer or its name, `time_budget` is in seconds, and `settings` has any keys of params.yaml.

    After `fit`, `leaderboard_` has each study's cross-validated score, and `studies_` the Optuna studies by name.
    """

    def __init__(
        self,
        metric: Any = None,
        time_budget: float | None = None,
        seed: int = 0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.metric = metric
        self.time_budget = time_budget
        self.seed = seed
        self.settings = settings

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = self.time_budget is not None
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The predictor is stored in the form that lasts, with any plug-in's code by value."""
        state = dict(super().__getstate__())
        return state | {"predictor_": dumps(state["predictor_"])} if "predictor_" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(
            state | {"predictor_": loads(state["predictor_"], code=True)} if "predictor_" in state else state
        )

    def _labels(self, y: Any) -> tuple[TaskKind, pd.Series]:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows that share one of `groups` stay on one side of every split. A row of weight 0 is left out."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        with _as_value_errors():
            self._inputs, table, kinds = Inputs.of(X)
            task, table[TARGET] = self._checked_labels(table, y, groups)
            weights = _weights(sample_weight, len(table))
            if groups is not None:
                table[GROUP] = np.asarray(groups).ravel()
            self._search(table[weights > 0], kinds, task, weights[weights > 0])
        self.n_features_in_ = len(self._inputs.names)
        self.__dict__.pop("feature_names_in_", None)
        if self._inputs.is_named:
            self.feature_names_in_ = np.array(self._inputs.names, dtype=object)
        return self

    def _checked_labels(self, table: pd.DataFrame, y: Any, groups: Any) -> tuple[TaskKind, pd.Series]:
        task, labels = self._labels(y)
        check_consistent_length(table, labels, groups)
        if len(table) < 2:
            raise UserError(f"X has {len(table)} sample, and cross-validation needs more.")
        return task, labels

    def _search(self, table: pd.DataFrame, kinds: dict[str, str], task: TaskKind, weights: np.ndarray) -> None:
        objects = Objects()
        own = {"seed": self.seed, "tune.time_budget": self.time_budget, "tune.metric": self.metric}
        params = params_of(objects.named({**own, **(self.settings or {})}))
        plugins = load_plugins(map(Path, params.plugins), Plugins().plus(objects.tables))
        declared = Declaration(
            name=type(self).__name__,
            target=TARGET,
            task=task,
            columns=kinds,
            group=GROUP if GROUP in table else None,
            metric=usual_metric(table[TARGET], task),
            default_feature_sets=(),
        )
        tables = clean_tables(declared, {"train": Raw(table, "X")}, plugins.columns, respelt=False)
        tables = without(tables, declared, params.drop.columns, params.drop.words)
        declared = declared.model_copy(
            update={"default_feature_sets": tuple(default_feature_sets(tables.schema.kinds))}
        )
        project = Project(Path.cwd(), params, Ready(declared))
        trainer = make_trainer(project, declared, tables, plugins, text_model=wanted_text_model(project))
        found = replace(with_vectors(trainer, project), weights=weights).search()
        self.predictor_, self.studies_ = found.winner.predictor(), found.studies
        self.leaderboard_ = leaderboard(found.result, None, "").dropna(axis=1, how="all").drop(columns="dataset")

    def _respond(self, rows: Any) -> pd.DataFrame:
        check_is_fitted(self, "predictor_")
        with _as_value_errors():
            return self.predictor_.respond(self._inputs.table(rows, type(self).__name__), "X")[0]


def _weights(given: Any, rows: int) -> np.ndarray:
    weights = np.ones(rows) if given is None else np.asarray(given, dtype=float)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,) or not np.isfinite(weights).all() or (weights < 0).any():
        raise UserError(f"sample_weight must be {rows} numbers, none of them negative.")
    if not weights.any():
        raise UserError("Every sample weight is zero, so there is nothing to learn from.")
    return weights


class OyerClassifier(ClassifierMixin, OyerEstimator):
    """Finds the best classifier for X and y. y has a class for each row, or a column of 0 and 1 for each label."""

    def _labels(self, y: Any) -> tuple[TaskKind, pd.Series]:
        y = y.toarray() if hasattr(y, "toarray") else np.asarray(y)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        if type_of_target(y) == "multilabel-indicator":
            self.classes_, self._names = np.arange(y.shape[1]), [str(label) for label in range(y.shape[1])]
            return "multilabel", pd.Series([";".join(map(str, np.flatnonzero(row))) for row in y], dtype="str")
        self.classes_, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("y has one class, and training needs at least two.")
        self._names = list(map(as_typed, self.classes_.tolist()))
        if "" in self._names or len(set(self._names)) < len(self._names):
            raise UserError("y has an empty label, or two that differ only in spaces around them. Correct them.")
        return "binary" if len(self._names) == 2 else "multiclass", pd.Series(np.array(self._names)[codes], dtype="str")

    def predict(self, X: Any) -> np.ndarray:
        labels = self._respond(X)["label"]
        if self.predictor_.task.kind == "multilabel":
            return np.array([[name in found.split(";") for name in self._names] for found in labels], dtype=int)
        return np.asarray(self.classes_[pd.Index(self._names).get_indexer(labels)])

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`."""
        answers = self._respond(X)
        return np.array(answers.reindex(columns=[f"probability_{name}" for name in self._names], fill_value=0.0), float)


class OyerRegressor(RegressorMixin, OyerEstimator):
    """Finds the best regression of y on X."""

    def _labels(self, y: Any) -> tuple[TaskKind, pd.Series]:
        return "regression", pd.Series(
            column_or_1d(check_array(y, ensure_2d=False, dtype=float, input_name="y"), warn=True)
        )

    def predict(self, X: Any) -> np.ndarray:
        return np.array(self._respond(X)["label"], dtype=float)
