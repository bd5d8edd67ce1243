"""What a linear model makes of all the words, as a few columns for trees.

A tree asks about one word at a time, so it cannot add up thousands of weak hints. Ridge regression can, cheaply.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from oyer.data.dataset import Part
from oyer.features.bag import Bag
from oyer.features.encoder import Encoder, Matrix, Style, join, presence, scaled
from oyer.features.misc import Misc
from oyer.features.rows import Rows
from oyer.features.vector import Vector

INNER_FOLDS = 4


class Margins(Encoder):
    """A score per class from the words alone and, if there are `attributes`, another from both.

    As in target encoding, `fit_transform` gives each row the scores of models that did not see it.
    """

    cross_fitted = True

    def __init__(
        self, part: Part, style: Style, seed: int = 0, vectors: Any = None, attributes: Part | None = None
    ) -> None:
        super().__init__(part, style, seed, vectors)
        self.attributes = attributes

    @property
    def key(self) -> tuple[object, ...]:
        return *super().key, self.attributes

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        self.fit_transform(rows, y)
        return self

    def fit_transform(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        words = Vector if self.part.encoder == "vector" else Bag
        self.encoders_: list[Encoder] = [words(self.part, "linear", self.seed).fit(rows, y)]
        self.encoders_ += [Misc(self.attributes, "linear").fit(rows, y)] if self.attributes else []
        inputs = [join(blocks) for blocks in self._inputs(rows)]
        targets = (y[:, 1:] if y.shape[1] == 2 and (y.sum(axis=1) == 1).all() else y).astype(np.float32)
        # Copies of a text get the same number, and so the same inner fold.
        numbers = inputs[0] @ np.random.default_rng(self.seed).random(inputs[0].shape[1])
        folds = np.unique(numbers, return_inverse=True)[1] % INNER_FOLDS
        self.weights_ = [np.zeros((matrix.shape[1] + 1, targets.shape[1])) for matrix in inputs]
        scores = np.zeros((len(rows), len(inputs), targets.shape[1]), dtype=np.float32)
        for held in (folds == fold for fold in range(INNER_FOLDS)):
            for i, matrix in enumerate(inputs if not held.all() else ()):
                known = matrix[~held]
                weights = np.column_stack([_ridge(known, target, stressed=i == 0) for target in targets[~held].T])
                scores[held, i] = matrix[held] @ weights[:-1] + weights[-1]
                self.weights_[i] += weights / INNER_FOLDS
                del known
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


def _ridge(matrix: Matrix, target: np.ndarray, stressed: bool) -> np.ndarray:
    """The weights, and last the intercept. Stressing scales each word by its naive Bayes log ratio."""
    scale = np.ones(matrix.shape[1], dtype=np.float32)
    high = (target > target.mean()).astype(np.float32)
    if stressed and high.any() and sparse.issparse(matrix):
        present = presence(matrix)
        above, below = (present.T @ side + 5 * side.mean() for side in (high, 1 - high))
        scale = np.sqrt(np.abs(np.log(above / above.sum() / (below / below.sum()))))
        np.multiply(matrix.data, scale[matrix.indices], out=present.data)
        norm = np.sqrt(present.data @ present.data / len(target)) or 1
        present.data /= norm
        matrix, scale = present, scale / norm
    model = Ridge(alpha=2, solver="lsqr", max_iter=12, copy_X=not sparse.issparse(matrix)).fit(matrix, target)
    return np.append(model.coef_ * scale, model.intercept_)
