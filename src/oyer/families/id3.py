"""ID3: a tree that splits many ways on one attribute at a time, by information gain."""

from typing import Any, Self

import numpy as np
from scipy.special import xlogy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import safe_sparse_dot

from oyer.encoders.encoder import Matrix
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial
from oyer.models.composed import Logarithm
from oyer.models.multiway import Codes, MultiwayTree, Node
from oyer.models.scorer import dense

MOST_COLUMNS = 300
MOST_VALUES = 32


class ID3(ClassifierMixin, BaseEstimator):
    """A column with few values has a branch for each; others are binned by quantile.

    Of a wide matrix, only the columns that vary most with the class are used.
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
        columns = np.sort(np.argsort(-relevance, kind="stable")[:MOST_COLUMNS])
        values = dense(matrix[:, columns])
        levels = [np.unique(column) for column in values.T]
        binned = [len(found) > MOST_VALUES for found in levels]
        for i in np.flatnonzero(binned):
            levels[i] = np.unique(np.quantile(values[:, i], np.arange(1, self.bins) / self.bins, method="lower"))
        codes, even = Codes(columns, levels, binned), np.full(len(self.classes_), 1 / len(self.classes_))
        self.scorer_ = Logarithm(MultiwayTree(codes, self._grow(codes(matrix), y, even, 0)))
        return self

    def _grow(self, codes: np.ndarray, y: np.ndarray, parent: np.ndarray, depth: int) -> Node:
        classes, width = len(parent), codes.shape[1]
        counts = np.bincount(y, minlength=classes)
        leaf = Node((counts + parent) / (len(y) + 1), -1, {})
        if depth == self.max_depth or counts.max() == len(y):
            return leaf
        cells = (np.arange(width) * MOST_VALUES + codes) * classes + y[:, None]
        table = np.bincount(cells.ravel(), minlength=width * MOST_VALUES * classes).reshape(width, -1, classes)
        branches = table.sum(axis=2)
        entropy = xlogy(branches, branches).sum(axis=1) - xlogy(table, table).sum(axis=(1, 2))
        entropy[branches.max(axis=1) == len(y)] = np.inf
        if not np.isfinite(entropy.min()):
            return leaf
        column = int(entropy.argmin())
        groups = {code: codes[:, column] == code for code in np.flatnonzero(branches[column]).tolist()}
        children = {
            code: self._grow(codes[rows], y[rows], leaf.probabilities, depth + 1) for code, rows in groups.items()
        }
        return Node(leaf.probabilities, column, children)


def build(trial: Trial, shape: Shape) -> Any:
    return ID3(trial.suggest_int("max_depth", 1, 8), trial.suggest_int("bins", 2, 10))


FAMILY = Family(build, lambda shape: [{"max_depth": 3, "bins": 4}], style="tree", tasks=CLASSIFICATION, slow=True)
