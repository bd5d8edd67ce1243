"""What every fitted model does, and what they share."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from scipy import sparse

from oyer.encoders.encoder import Matrix

# Added to a probability before its logarithm is taken.
FLOOR = 1e-4


class Scorer(Protocol):
    def scores(self, matrix: Matrix) -> np.ndarray:
        """A column for each class, or one of margins or values. A row's scores never depend on the other rows."""
        ...


def dense(matrix: Matrix) -> np.ndarray:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def in_batches(score: Callable[[Matrix], np.ndarray], matrix: Matrix, size: int) -> np.ndarray:
    if matrix.shape[0] <= size:
        return score(matrix)
    return np.vstack([score(matrix[start : start + size]) for start in range(0, matrix.shape[0], size)])


def squared_distances(first: Matrix, second: Matrix, second_norms: np.ndarray) -> np.ndarray:
    found = dense(first @ second.T)
    found *= -2
    found += squared_norms(first)[:, None]
    found += second_norms
    return np.asarray(np.maximum(found, 0, out=found))


def squared_norms(matrix: Matrix) -> np.ndarray:
    if sparse.issparse(matrix):
        return np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", matrix, matrix))
