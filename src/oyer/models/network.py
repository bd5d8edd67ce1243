"""Fully connected layers with ReLU between them, over the columns and any embeddings of their numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import dense, in_batches


@dataclass(frozen=True)
class Ramps:
    """The columns, and then a ramp from 0 to 1 over each bin of a number (Gorishniy et al. 2022). All are centred."""

    columns: np.ndarray
    starts: np.ndarray
    slopes: np.ndarray
    means: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        ramps = values.take(self.columns, axis=1)
        ramps -= self.starts
        ramps *= self.slopes
        return np.asarray(np.concatenate([values, np.clip(ramps, 0, 1, out=ramps)], axis=1) - self.means)


@dataclass(frozen=True)
class Waves:
    """Cosines of some columns, at learned frequencies."""

    columns: np.ndarray
    frequencies: np.ndarray
    phases: np.ndarray

    def angles(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(values.take(self.columns, axis=1) * self.frequencies + self.phases)


@dataclass(frozen=True)
class Network:
    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    embeddings: tuple[Ramps, Waves] | None = None

    def scores(self, matrix: Matrix, dtype: type = float) -> np.ndarray:
        """In float32 it is quicker, but BLAS rounds a row differently alone and in a batch."""
        return in_batches(lambda rows: self._scores(rows, dtype), matrix, 512)

    def _scores(self, matrix: Matrix, dtype: type) -> np.ndarray:
        if self.embeddings:
            (ramps, waves), values = self.embeddings, dense(matrix).astype(np.float32, copy=False)
            matrix = np.concatenate([ramps(values), np.cos(waves.angles(values))], axis=1)
        found = matrix if sparse.issparse(matrix) else matrix.astype(dtype, copy=False)
        for depth, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            found = ((np.maximum(found, 0) if depth else found) @ weights + bias).astype(dtype, copy=False)
        return np.asarray(found, dtype=float)
