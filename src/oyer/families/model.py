"""Any family's estimator, fitted to any task and asked for comparable scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from oyer.families.family import Family, Shape
from oyer.features.encoder import Matrix, Style

FLOOR = 1e-4
MOST_GROWTH = 5


@dataclass(frozen=True)
class Classifier:
    """An estimator fitted to the classes that its rows had, numbered without gaps. One class needs no estimator."""

    estimator: Any
    present: np.ndarray
    classes: int

    def scores(self, matrix: Matrix) -> np.ndarray:
        found = np.zeros((matrix.shape[0], 1)) if self.estimator is None else _class_scores(self.estimator, matrix)
        scores = np.repeat(found.min(axis=1, keepdims=True) + np.log(FLOOR), self.classes, axis=1)
        scores[:, self.present] = found
        return scores[:, 1:] - scores[:, :1] if self.classes == 2 else scores


@dataclass(frozen=True)
class Regressor:
    """The target is standardised, so that one search space suits any unit."""

    estimator: Any
    centre: float
    spread: float

    def scores(self, matrix: Matrix) -> np.ndarray:
        return np.asarray(self.estimator.predict(matrix), dtype=float).reshape(-1, 1) * self.spread + self.centre


@dataclass(frozen=True)
class Multioutput:
    estimator: Any

    def scores(self, matrix: Matrix) -> np.ndarray:
        labels = zip(self.estimator.predict_proba(matrix), self.estimator.classes_, strict=True)
        chances = np.column_stack([probabilities @ classes for probabilities, classes in labels])
        return np.asarray(np.log(chances + FLOOR) - np.log(1 - chances + FLOOR))


@dataclass(frozen=True)
class Model:
    """Scores have one column for a binary task (a margin) or a regression, and one per class or label otherwise."""

    outputs: tuple[Classifier | Regressor | Multioutput, ...]
    style: Style

    def scores(self, matrix: Matrix) -> np.ndarray:
        # In float32, BLAS rounds a row differently alone and in a batch.
        matrix = matrix if self.style == "tree" else matrix.astype(float)
        return np.hstack([output.scores(matrix) for output in self.outputs])


def fit_model(estimator: Any, family: Family, shape: Shape, matrix: Matrix, y: np.ndarray, balance: str) -> Model:
    outputs: list[Classifier | Regressor | Multioutput]
    if shape.regression:
        centre, spread = float(y.mean()), float(y.std()) or 1.0
        outputs = [Regressor(estimator.fit(matrix, (y - centre) / spread), centre, spread)]
    elif shape.task != "multilabel":
        outputs = [_fit_classifier(estimator, matrix, y, shape.classes, balance, shape.seed)]
    elif family.multioutput and balance == "none":
        outputs = [Multioutput(estimator.fit(matrix, y.astype(int)))]
    else:
        outputs = [
            _fit_classifier(clone(estimator), matrix, label.astype(int), 2, balance, shape.seed) for label in y.T
        ]
    return Model(tuple(outputs), family.style)


def _fit_classifier(estimator: Any, matrix: Matrix, y: np.ndarray, classes: int, balance: str, seed: int) -> Classifier:
    present, y = np.unique(y, return_inverse=True)
    if len(present) == 1:
        return Classifier(None, present, classes)
    options = {}
    last, prefix = (
        (estimator[-1], f"{estimator.steps[-1][0]}__") if isinstance(estimator, Pipeline) else (estimator, "")
    )
    if balance == "weights" and has_fit_parameter(last, "sample_weight"):
        options[f"{prefix}sample_weight"] = compute_sample_weight("balanced", y)
    elif balance != "none":
        rows = resample(y, balance, seed)
        matrix, y = matrix[rows], y[rows]
    return Classifier(estimator.fit(matrix, y, **options), present, classes)


def resample(y: np.ndarray, balance: str, seed: int) -> np.ndarray:
    """Row numbers in which every class is as common as the largest or, when under-sampling, the smallest.

    With many classes, one of them large, the rows would not fit in memory, so they grow at most MOST_GROWTH times.
    """
    random = np.random.default_rng(seed)
    counts = np.bincount(y)
    size = counts.min() if balance == "undersample" else min(counts.max(), MOST_GROWTH * len(y) // len(counts))
    drawn = [np.resize(random.permutation(np.flatnonzero(y == label)), size) for label in range(len(counts))]
    return random.permutation(np.concatenate(drawn))


def _class_scores(estimator: Any, matrix: Matrix) -> np.ndarray:
    if hasattr(estimator, "predict_joint_log_proba"):
        return np.asarray(estimator.predict_joint_log_proba(matrix))
    if not hasattr(estimator, "decision_function"):
        return np.asarray(np.log(estimator.predict_proba(matrix) + FLOOR))
    scores = np.asarray(estimator.decision_function(matrix), dtype=float)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
