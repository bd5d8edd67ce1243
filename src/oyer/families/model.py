"""Any family's estimator, fitted to any task and asked for comparable scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from oyer.encoders.encoder import Matrix, Style
from oyer.families.family import Family, Shape

FLOOR = 1e-4
MOST_GROWTH = 5


@dataclass(frozen=True)
class Model:
    """Fitted estimators: one, or one for each label. Each has the classes that its rows had, in `present`.

    Where those were one class, there is no estimator. A regression's target is standardised by `centre` and `spread`,
    so that one search space suits any unit.
    """

    estimators: tuple[Any, ...]
    style: Style
    present: tuple[np.ndarray, ...] = ()
    classes: int = 0
    centre: float = 0.0
    spread: float = 1.0

    def scores(self, matrix: Matrix) -> np.ndarray:
        """One column for a binary task (a margin) or a regression, and one per class or label otherwise."""
        # In float32, BLAS rounds a row differently alone and in a batch.
        matrix, first = matrix if self.style == "tree" else matrix.astype(float), self.estimators[0]
        if not self.classes:
            return np.asarray(first.predict(matrix), dtype=float).reshape(-1, 1) * self.spread + self.centre
        if self.present:
            return np.hstack([self._scores(*pair, matrix) for pair in zip(self.estimators, self.present, strict=True)])
        labels = zip(first.predict_proba(matrix), first.classes_, strict=True)
        chances = np.column_stack([probabilities @ classes for probabilities, classes in labels])
        return np.asarray(np.log(chances + FLOOR) - np.log(1 - chances + FLOOR))

    def _scores(self, estimator: Any, present: np.ndarray, matrix: Matrix) -> np.ndarray:
        found = np.zeros((matrix.shape[0], 1)) if estimator is None else _class_scores(estimator, matrix)
        scores = np.repeat(found.min(axis=1, keepdims=True) + np.log(FLOOR), self.classes, axis=1)
        scores[:, present] = found
        return scores[:, 1:] - scores[:, :1] if self.classes == 2 else scores


def fit_model(
    estimator: Any, family: Family, shape: Shape, matrix: Matrix, y: np.ndarray, weights: np.ndarray, balance: str
) -> Model:
    if shape.regression:
        size = float(np.abs(y).max()) or 1.0
        centre, spread = float(y.mean()), float((y / size).std()) * size or 1.0
        fitted = _fit(estimator, matrix, (y - centre) / spread, weights, shape.seed)
        return Model((fitted,), family.style, centre=centre, spread=spread)
    if shape.task == "multilabel" and family.multioutput and balance == "none":
        return Model((_fit(estimator, matrix, y.astype(int), weights, shape.seed),), family.style, classes=2)
    labels = y.T.astype(int) if shape.task == "multilabel" else [y]
    fits = [_fit_classifier(clone(estimator), matrix, label, weights, balance, shape.seed) for label in labels]
    estimators, present = zip(*fits, strict=True)
    return Model(estimators, family.style, present, 2 if shape.task == "multilabel" else shape.classes)


def _weight_parameter(estimator: Any) -> str | None:
    name, last = estimator.steps[-1] if isinstance(estimator, Pipeline) else (None, estimator)
    return f"{name}__sample_weight".removeprefix("None__") if has_fit_parameter(last, "sample_weight") else None


def _fit(estimator: Any, matrix: Matrix, y: np.ndarray, weights: np.ndarray, seed: int) -> Any:
    """An estimator that takes no weights gets each row about as often as its weight says."""
    if np.ptp(weights) and (parameter := _weight_parameter(estimator)):
        return estimator.fit(matrix, y, **{parameter: weights / weights.mean()})
    if np.ptp(weights):
        times = np.round(weights / max(weights.min(), weights.mean() / MOST_GROWTH)).clip(min=1)
        rows = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(y)), times.astype(int)))
        matrix, y = matrix[rows], y[rows]
    return estimator.fit(matrix, y)


def _fit_classifier(
    estimator: Any, matrix: Matrix, y: np.ndarray, weights: np.ndarray, balance: str, seed: int
) -> tuple[Any, np.ndarray]:
    present, y = np.unique(y, return_inverse=True)
    if len(present) == 1:
        return None, present
    if balance == "weights" and _weight_parameter(estimator):
        weights = weights / np.bincount(y, weights)[y]
    elif balance != "none":
        rows = resample(y, balance, seed)
        matrix, y, weights = matrix[rows], y[rows], weights[rows]
    return _fit(estimator, matrix, y, weights, seed), present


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
        votes = (
            None if hasattr(estimator, "predict_proba") else estimator.predict(matrix)[:, None] == estimator.classes_
        )
        return np.asarray(np.log((estimator.predict_proba(matrix) if votes is None else votes) + FLOOR))
    scores = np.asarray(estimator.decision_function(matrix), dtype=float)
    return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores
