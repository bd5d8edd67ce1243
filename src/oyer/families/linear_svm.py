"""A linear support vector machine."""

import threading
from typing import Any

from sklearn import svm

from oyer.families.family import Family, Shape, Trial

_LIBLINEAR = threading.Lock()


class _OneAtATime:
    """liblinear has one random generator for all threads, so two fits at once would not repeat."""

    def fit(self, matrix: Any, y: Any, sample_weight: Any = None) -> Any:
        with _LIBLINEAR:
            return super().fit(matrix, y, sample_weight)  # type: ignore[misc]


class LinearSVC(_OneAtATime, svm.LinearSVC):
    pass


class LinearSVR(_OneAtATime, svm.LinearSVR):
    pass


def machine(c: float, shape: Shape, is_sparse: bool = False) -> Any:
    """On thousands of sparse columns the dual solver is three times as fast."""
    if shape.regression:
        return LinearSVR(C=c, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, tol=1e-3)
    if is_sparse:
        return LinearSVC(C=c, dual=True, tol=0.2, max_iter=50, random_state=shape.seed)
    return LinearSVC(C=c, dual=False, tol=1e-3, max_iter=100)


def build(trial: Trial, shape: Shape) -> Any:
    return machine(trial.suggest_float("C", 1e-3, 5 if shape.wide else 100, log=True), shape, shape.wide)


FAMILY = Family(build, lambda shape: [{"C": 0.1}, {"C": 0.5}], style="distance")
