"""A linear support vector machine."""

from typing import Any

from sklearn.svm import LinearSVC, LinearSVR

from oyer.families.family import Family, Shape, Trial


def machine(c: float, shape: Shape) -> Any:
    """The primal solver is used: the dual one draws on a random generator that all threads share."""
    if shape.regression:
        return LinearSVR(C=c, epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, tol=1e-3)
    return LinearSVC(C=c, dual=False, tol=1e-3, max_iter=100)


def build(trial: Trial, shape: Shape) -> Any:
    return machine(trial.suggest_float("C", 1e-3, 5 if shape.wide else 100, log=True), shape)


FAMILY = Family(build, lambda shape: [{"C": 0.1}, {"C": 0.5}], style="distance")
