"""`vector`: ready-made features in libsvm form. The indices that training saw are the columns."""

from typing import Self

import numpy as np
from scipy import sparse

from oyer.features.encoder import Encoder, Matrix
from oyer.features.rows import Rows
from oyer.features.selection import for_trees


class Vector(Encoder):
    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        terms = rows.get("words", *self.part.columns)
        self.keys_ = terms.keys[terms.frequencies() > 0]
        matrix = terms.select(self.keys_)
        self.dense_ = matrix.nnz > np.prod(matrix.shape) / 4
        if self.style == "tree" and not self.dense_:
            kept = for_trees(matrix, y)
            self.keys_, matrix = self.keys_[kept], matrix[:, kept]
        if self.dense_:
            values = matrix.toarray().astype(float)
            self.centre_, spread = values.mean(axis=0), values.std(axis=0)
        else:
            # One scale for all columns keeps the weights that the features came with.
            spread = np.sqrt(np.square(matrix.data, dtype=float).sum() / len(rows))
        self.spread_ = np.where(spread > 0, spread, 1)
        return self

    def transform(self, rows: Rows) -> Matrix:
        matrix = rows.get("words", *self.part.columns).select(self.keys_)
        if self.dense_:
            return ((matrix.toarray() - self.centre_) / self.spread_).astype(np.float32)
        return sparse.csr_matrix(matrix / float(self.spread_), dtype=np.float32)
