"""A judge over the members of a bag. scikit-learn's StackingClassifier would see only their average."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from oyer.encoders.encoder import Matrix


class Stack(ClassifierMixin, BaseEstimator):
    """The bag learns from two thirds of each class, and the judge from the bag's answers on the other third."""

    def __init__(self, bag: Any, judge: Any, seed: int = 0) -> None:
        self.bag = bag
        self.judge = judge
        self.seed = seed

    def fit(self, matrix: Matrix, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        random = np.random.default_rng(self.seed)
        classes = [random.permutation(np.flatnonzero(y == label)) for label in self.classes_]
        first = np.concatenate([rows[len(rows) // 3 :] for rows in classes])
        second = np.concatenate([rows[: max(1, len(rows) // 3)] for rows in classes])
        self.bag_ = clone(self.bag).fit(matrix[first], y[first])
        self.judge_ = clone(self.judge).fit(self._opinions(matrix[second]), y[second])
        return self

    def _opinions(self, matrix: Matrix) -> np.ndarray:
        method = "decision_function" if hasattr(self.bag_.estimator, "decision_function") else "predict_proba"
        members = zip(self.bag_.estimators_, self.bag_.estimators_features_, strict=True)
        return np.column_stack([getattr(member, method)(matrix[:, columns]) for member, columns in members])
