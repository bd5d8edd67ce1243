"""Models that are made of others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import FLOOR, Scorer, in_batches

MOST_MARGINS = 500_000


@dataclass(frozen=True)
class Logarithm:
    """Probabilities as scores. If `unbounded`, they come from least squares, and are first bent to stay above 0."""

    scorer: Scorer
    unbounded: bool = False

    def scores(self, matrix: Matrix) -> np.ndarray:
        found = self.scorer.scores(matrix)
        return np.asarray(np.log((np.logaddexp(0, 15 * found) / 15 if self.unbounded else found) + FLOOR))


@dataclass(frozen=True)
class Pairs:
    """From a margin for each pair of classes, each class's score: about its least margin over another."""

    scorer: Scorer
    classes: int

    def margins(self, matrix: Matrix) -> np.ndarray:
        """Rows by class by rival."""
        found = np.zeros((matrix.shape[0], self.classes, self.classes))
        found[:, *np.triu_indices(self.classes, 1)] = self.scorer.scores(matrix)
        return np.asarray(found - found.transpose(0, 2, 1))

    def scores(self, matrix: Matrix) -> np.ndarray:
        size = max(1, MOST_MARGINS // self.classes**2)
        return in_batches(lambda rows: np.asarray(-logsumexp(-3 * self.margins(rows), axis=2)), matrix, size)


@dataclass(frozen=True)
class Chain:
    """The last model scores what the first ones, side by side, make of their own columns, or of all."""

    first: tuple[tuple[np.ndarray | None, Scorer], ...]
    last: Scorer

    def scores(self, matrix: Matrix) -> np.ndarray:
        found = [scorer.scores(matrix if columns is None else matrix[:, columns]) for columns, scorer in self.first]
        return self.last.scores(np.hstack(found))


@dataclass(frozen=True)
class Halves:
    """A model for each side of a plane."""

    direction: np.ndarray
    threshold: float
    below: Scorer
    above: Scorer

    def scores(self, matrix: Matrix) -> np.ndarray:
        is_above = matrix @ self.direction > self.threshold
        if is_above.all() or not is_above.any():
            return (self.above if is_above.any() else self.below).scores(matrix)
        below = self.below.scores(matrix[~is_above])
        found = np.empty((len(matrix), below.shape[1]))
        found[~is_above], found[is_above] = below, self.above.scores(matrix[is_above])
        return found
