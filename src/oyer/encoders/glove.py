"""Word vectors, averaged with tf-idf weights. The vectors' commonest words count even if training never saw them."""

from typing import Self

import numpy as np

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import Encoder, inverse_frequencies, inverse_spread, row_sums, weigh
from oyer.encoders.rows import Rows, Vectors

MOST_WORDS = 50_000


class Glove(Encoder):
    about = "the mean of the words' vectors"
    takes = ("text",)
    needs_vectors = is_dense = True

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        return int(vectors.matrix.shape[1]) if vectors else 0

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        assert self.vectors
        words = rows.get("words", *self.part.columns)
        is_kept = np.isin(self.vectors.keys, words.commonest(MOST_WORDS)) | (self.vectors.places < MOST_WORDS)
        # A model keeps them all, so each number is stored in one byte.
        self.keys_, matrix = self.vectors.keys[is_kept], self.vectors.matrix[is_kept]
        self.sizes_ = np.abs(matrix).max(axis=1, initial=1e-30) / np.float32(127)
        self.matrix_ = np.round(matrix / self.sizes_[:, None]).astype(np.int8)
        self.idf_ = inverse_frequencies(words.select(self.keys_))
        means = self._means(rows)
        self.centre_ = means.mean(axis=0)
        self.scale_ = (inverse_spread(means) / np.sqrt(means.shape[1])).astype(np.float32)
        return self

    def transform(self, rows: Rows) -> np.ndarray:
        return np.asarray((self._means(rows) - self.centre_) * self.scale_)

    def _means(self, rows: Rows) -> np.ndarray:
        weights = weigh(rows.get("words", *self.part.columns).select(self.keys_), self.idf_)
        used = np.unique(weights.indices)
        sums = weights[:, used] @ (self.matrix_[used] * self.sizes_[used, None])
        return np.asarray(sums / np.maximum(row_sums(weights), 1e-9)[:, None])


ENCODER = Glove
