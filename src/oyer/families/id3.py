"""ID3: a tree that splits many ways on one attribute at a time, by information gain."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import xlogy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import safe_sparse_dot

from oyer.encoders.encoder import Matrix
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial

MOST_COLUMNS = 300
MOST_VALUES = 32


@dataclass
class Node:
    probabilities: np.ndarray
    column: int = -1
    children: dict[int, "Node"] = field(default_factory=dict)


class ID3(ClassifierMixin, BaseEstimator):
    """A column with few values has a branch for each; others are binned by quantile.

    A value that a node never saw gets that node's own answer. Of a wide matrix, only the columns that vary most
    with the class are used.
    """

    def __init__(self, max_depth: int = 4, bins: int = 4) -> None:
        self.max_depth = max_depth
        self.bins = bins

    def fit(self, matrix: Matrix, y: np.ndarray) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        flags = np.eye(len(self.classes_))[y]
        present = (matrix != 0).astype(np.float32)
        covariance = np.square(safe_sparse_dot(present.T, flags - flags.mean(axis=0))).sum(axis=1)
        relevance = covariance / (1 + np.asarray(present.sum(axis=0)).ravel())
        self.columns_ = np.sort(np.argsort(-relevance, kind="stable")[:MOST_COLUMNS])
        values = self._dense(matrix)
        self.levels_ = [np.unique(column) for column in values.T]
        self.binned_ = [len(levels) > MOST_VALUES for levels in self.levels_]
        for i in np.flatnonzero(self.binned_):
            self.levels_[i] = np.unique(np.quantile(values[:, i], np.arange(1, self.bins) / self.bins, method="lower"))
        self.root_ = self._grow(self._codes(values), y, np.full(len(self.classes_), 1 / len(self.classes_)), 0)
        return self

    def _dense(self, matrix: Matrix) -> np.ndarray:
        chosen = matrix[:, self.columns_]
        return np.asarray(chosen.toarray() if sparse.issparse(chosen) else chosen)

    def _codes(self, values: np.ndarray) -> np.ndarray:
        codes = np.empty(values.shape, dtype=np.int32)
        for i, (levels, binned) in enumerate(zip(self.levels_, self.binned_, strict=True)):
            places = np.searchsorted(levels, values[:, i])
            codes[:, i] = places if binned else np.where(levels.take(places, mode="clip") == values[:, i], places, -1)
        return codes

    def _grow(self, codes: np.ndarray, y: np.ndarray, parent: np.ndarray, depth: int) -> Node:
        classes, width = len(parent), codes.shape[1]
        counts = np.bincount(y, minlength=classes)
        node = Node((counts + parent) / (len(y) + 1))
        if depth == self.max_depth or counts.max() == len(y):
            return node
        cells = (np.arange(width) * MOST_VALUES + codes) * classes + y[:, None]
        table = np.bincount(cells.ravel(), minlength=width * MOST_VALUES * classes).reshape(width, -1, classes)
        branches = table.sum(axis=2)
        entropy = xlogy(branches, branches).sum(axis=1) - xlogy(table, table).sum(axis=(1, 2))
        entropy[branches.max(axis=1) == len(y)] = np.inf
        if np.isfinite(entropy.min()):
            node.column = int(entropy.argmin())
            for code in np.flatnonzero(branches[node.column]).tolist():
                rows = codes[:, node.column] == code
                node.children[code] = self._grow(codes[rows], y[rows], node.probabilities, depth + 1)
        return node

    def predict_proba(self, matrix: Matrix) -> np.ndarray:
        codes = self._codes(self._dense(matrix))
        probabilities = np.empty((len(codes), len(self.classes_)))
        waiting = [(self.root_, np.arange(len(codes)))]
        while waiting:
            node, rows = waiting.pop()
            probabilities[rows] = node.probabilities
            if len(rows):
                waiting += [(child, rows[codes[rows, node.column] == code]) for code, child in node.children.items()]
        return probabilities

    def predict(self, matrix: Matrix) -> np.ndarray:
        return np.asarray(self.classes_[self.predict_proba(matrix).argmax(axis=1)])


def build(trial: Trial, shape: Shape) -> Any:
    return ID3(trial.suggest_int("max_depth", 1, 8), trial.suggest_int("bins", 2, 10))


FAMILY = Family(build, lambda shape: [{"max_depth": 3, "bins": 4}], style="tree", tasks=CLASSIFICATION, slow=True)
