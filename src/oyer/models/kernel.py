"""Weighted sums of a row's likeness to some training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import in_batches, squared_distances, squared_norms

CELLS = 200_000
# Below this, a squared distance is only rounding, which its root would magnify.
NEAREST = 1e-10


@dataclass(frozen=True)
class Kernel:
    """The likeness is exp(-gamma d^2) for a distance of d or, if `laplace`, exp(-gamma d)."""

    points: Matrix
    weights: Matrix
    bias: np.ndarray
    gamma: float
    laplace: bool = False

    @cached_property
    def _exact(self) -> tuple[Matrix, np.ndarray, Matrix]:
        points = self.points.astype(float)
        return points, squared_norms(points), self.weights.astype(float)

    def scores(self, matrix: Matrix) -> np.ndarray:
        return in_batches(self._scores, matrix, max(16, CELLS // max(self.points.shape[0], 1)))

    def _scores(self, matrix: Matrix) -> np.ndarray:
        points, norms, weights = self._exact
        found = squared_distances(matrix.astype(float), points, norms)
        if self.laplace:
            np.sqrt(np.maximum(found, NEAREST, out=found), out=found)
        found *= -self.gamma
        return np.asarray(np.exp(found, out=found) @ weights + self.bias)
