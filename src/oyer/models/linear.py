"""Weighted sums of the columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from oyer.encoders.encoder import Matrix


@dataclass(frozen=True)
class Linear:
    """`weights` has a row for each column. If `binary`, a column counts as 1 wherever it is positive."""

    weights: np.ndarray
    bias: np.ndarray
    binary: bool = False

    def scores(self, matrix: Matrix) -> np.ndarray:
        matrix = matrix > 0 if self.binary else matrix
        # In float32, BLAS rounds a row differently alone and in a batch. A sparse product goes row by row.
        matrix = matrix.astype(self.weights.dtype if sparse.issparse(matrix) else float, copy=False)
        return np.asarray(matrix @ self.weights + self.bias, dtype=float)
