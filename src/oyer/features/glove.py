"""`glove`: word vectors, averaged with tf-idf weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from oyer.features.encoder import Encoder, inverse_frequencies, row_sums, weigh
from oyer.features.rows import Rows
from oyer.features.terms import keys_of

MOST_WORDS = 50_000


@dataclass(frozen=True)
class Vectors:
    keys: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Vectors":
        keys = keys_of(table.index)
        order = np.argsort(keys)
        return cls(keys[order], table.to_numpy(dtype=np.float32)[order])


class Glove(Encoder):
    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        words = rows.get("words", *self.part.columns)
        self.keys_, _, known = np.intersect1d(words.commonest(MOST_WORDS, 2), self.vectors.keys, return_indices=True)
        self.matrix_ = self.vectors.matrix[known]
        self.idf_ = inverse_frequencies(words.select(self.keys_))
        means = self._means(rows)
        spread = means.std(axis=0) * np.sqrt(means.shape[1], dtype=np.float32)
        self.centre_, self.spread_ = means.mean(axis=0), np.where(spread > 0, spread, 1)
        return self

    def transform(self, rows: Rows) -> np.ndarray:
        return np.asarray((self._means(rows) - self.centre_) / self.spread_)

    def _means(self, rows: Rows) -> np.ndarray:
        weights = weigh(rows.get("words", *self.part.columns).select(self.keys_), self.idf_)
        return np.asarray(weights @ self.matrix_ / np.maximum(row_sums(weights), 1e-9)[:, None])
