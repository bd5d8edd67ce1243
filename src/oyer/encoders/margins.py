"""What a linear model makes of all the words, as a few columns for trees.

A tree asks about one word at a time, so it cannot add up thousands of weak hints. Ridge regression can, cheaply.
"""

from typing import Self

import numpy as np
from scipy import sparse

from oyer.encoders.crossfit import inner_folds, targets_of
from oyer.encoders.encoder import Encoder, Matrix, join, presence, scaled
from oyer.encoders.rows import Rows

INNER_FOLDS, ITERATIONS, PENALTY = 4, 12, 2.0


class Margins(Encoder):
    """A score per class from the words alone and, if there are `attributes`, another from both.

    As in target encoding, `fit_transform` gives each row the scores of models that did not see its unit.
    """

    cross_fitted = True

    def __init__(self, words: Encoder, attributes: Encoder | None, is_text: bool = True) -> None:
        super().__init__(words.part, "tree", words.seed)
        self.encoders_ = [words, attributes] if attributes else [words]
        self.is_text = is_text

    @property
    def key(self) -> tuple[object, ...]:
        return type(self).__name__, *(encoder.key for encoder in self.encoders_)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for encoder in self.encoders_ for name in encoder.columns)

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        self.fit_transform(rows, y)
        return self

    def fit_transform(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        for encoder in self.encoders_:
            encoder.fit(rows, y)
        inputs = [join(blocks) for blocks in self._inputs(rows)]
        targets = targets_of(y)
        # A regression's values may differ by less than float32 holds at their size.
        if not np.isin(targets, (0, 1)).all():
            targets = (targets - targets.mean(axis=0)) / (targets.std() or 1)
        targets = targets.astype(np.float32)
        # Copies of a text get the same number. A category, unlike a text, is met again in new rows.
        copies = inputs[0] @ np.random.default_rng(self.seed).random(inputs[0].shape[1]) if self.is_text else None
        folds = inner_folds(rows, INNER_FOLDS, self.seed, copies)
        self.weights_ = [np.zeros((matrix.shape[1] + 1, targets.shape[1]), np.float32) for matrix in inputs]
        scores = np.zeros((len(rows), len(inputs), targets.shape[1]), dtype=np.float32)
        for held in (folds == fold for fold in range(INNER_FOLDS)):
            for i, matrix in enumerate(inputs if not held.all() else ()):
                weights = _ridge(matrix[~held], targets[~held], stressed=i == 0)
                scores[held, i] = matrix[held] @ weights[:-1] + weights[-1]
                self.weights_[i] += weights / INNER_FOLDS
        return scores.reshape(len(rows), -1)

    def transform(self, rows: Rows) -> np.ndarray:
        scores = []
        for blocks, weights in zip(self._inputs(rows), self.weights_, strict=True):
            *own, intercept = np.split(weights, np.cumsum([block.shape[1] for block in blocks]))
            scores.append(sum(block @ found for block, found in zip(blocks, own, strict=True)) + intercept)
        return np.hstack(scores, dtype=np.float32)

    def _inputs(self, rows: Rows) -> list[list[Matrix]]:
        blocks = [encoder.transform(rows) for encoder in self.encoders_]
        return [blocks[:1], scaled(blocks, "linear")][: len(blocks)]


def _ridge(matrix: Matrix, targets: np.ndarray, stressed: bool) -> np.ndarray:
    """The weights, and last the intercept, by conjugate gradients for all the targets at once.

    Stressing scales each word, for each target, by its naive Bayes log ratio.
    """
    scales, means = np.ones((1, targets.shape[1]), dtype=np.float32), np.asarray(matrix.mean(axis=0)).ravel()
    if stressed and sparse.issparse(matrix):
        high, present = (targets > targets.mean(axis=0)).astype(np.float32), presence(matrix)
        above, below = (present.T @ side + 5 * side.mean(axis=0) + 1e-6 for side in (high, 1 - high))
        scales = np.sqrt(np.abs(np.log(above / above.sum(axis=0) / (below / below.sum(axis=0)))))
        sizes = np.bincount(matrix.indices, np.square(matrix.data), matrix.shape[1]).astype(np.float32)
        scales /= np.sqrt(sizes @ np.square(scales) / len(targets)) + 1e-12
    left = scales * (matrix.T @ (targets - targets.mean(axis=0)))
    weights, direction, size = np.zeros_like(left), left.copy(), np.einsum("ij,ij->j", left, left)
    for _ in range(ITERATIONS):
        fitted = matrix @ (scales * direction)
        bent = scales * (matrix.T @ (fitted - fitted.mean(axis=0))) + PENALTY * direction
        step = size / (np.einsum("ij,ij->j", direction, bent) + 1e-20)
        weights += step * direction
        left -= step * bent
        size, before = np.einsum("ij,ij->j", left, left), size
        direction = left + size / (before + 1e-20) * direction
    weights *= scales
    return np.vstack([weights, targets.mean(axis=0) - means @ weights])
