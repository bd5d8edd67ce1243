"""The mean of the nearest training rows' targets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import in_batches, squared_distances, squared_norms

CELLS = 2_000_000
# In more dimensions, a k-d tree is slower than comparing every pair.
MOST_INDEXED_COLUMNS = 15


@dataclass(frozen=True)
class Neighbours:
    """If `weighted`, a neighbour counts by the inverse of its distance, so an equal row decides alone."""

    points: Matrix
    targets: np.ndarray
    count: int
    weighted: bool

    @cached_property
    def _index(self) -> Any:
        from scipy.spatial import KDTree

        points = self.points.astype(float)
        is_narrow = not sparse.issparse(points) and points.shape[1] <= MOST_INDEXED_COLUMNS
        return KDTree(points) if is_narrow else (points, squared_norms(points))

    def scores(self, matrix: Matrix) -> np.ndarray:
        size = max(1, CELLS // self.points.shape[0]) if isinstance(self._index, tuple) else 4000
        return in_batches(self._scores, matrix.astype(float), size)

    def _scores(self, matrix: Matrix) -> np.ndarray:
        count = min(self.count, self.points.shape[0])
        if isinstance(self._index, tuple):
            # Rounding makes equal distances equal, in any batch.
            squared = squared_distances(matrix, *self._index).round(9)
            nearest = np.argpartition(squared, count - 1, axis=1)[:, :count]
            distances = np.sqrt(np.take_along_axis(squared, nearest, axis=1))
        else:
            distances, nearest = self._index.query(matrix, range(1, count + 1))
        shares = 1 / np.maximum(distances, 1e-30) if self.weighted else np.ones_like(distances)
        return np.asarray(np.einsum("rn,rnk->rk", shares / shares.sum(axis=1, keepdims=True), self.targets[nearest]))
