"""Ready-made features. The indices that training saw are the columns."""

from typing import Self

import numpy as np
from scipy import sparse

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import Encoder, Matrix, inverse_spread
from oyer.encoders.rows import Rows, Vectors
from oyer.encoders.selection import TREE_TERMS, for_trees


class Vector(Encoder):
    about = "the ready-made features"
    takes = ("vector", "counts")
    by_name_only = ("counts",)
    default = "common"
    has_margins = True

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        return min(sum(TREE_TERMS), len(rows.get("words", *part.columns).keys))

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        terms = rows.get("words", *self.part.columns)
        self.keys_ = terms.keys[terms.frequencies() > 0]
        matrix = terms.select(self.keys_)
        self.dense_ = matrix.nnz > np.prod(matrix.shape) / 4
        if self.style == "tree" and not self.dense_:
            kept = for_trees(matrix, y)
            self.keys_, matrix = self.keys_[kept], matrix[:, kept]
        if self.dense_:
            values = matrix.toarray()
            self.centre_, self.scale_ = values.mean(axis=0, dtype=float), inverse_spread(values)
        else:
            # One scale for all columns keeps the weights that the features came with.
            self.scale_ = np.array(1 / (np.sqrt(np.square(matrix.data, dtype=float).sum() / len(rows)) or 1))
        return self

    def transform(self, rows: Rows) -> Matrix:
        matrix = rows.get("words", *self.part.columns).select(self.keys_)
        if not matrix.shape[1]:
            return np.zeros((len(rows), 1), dtype=np.float32)
        if self.dense_:
            return ((matrix.toarray() - self.centre_) * self.scale_).astype(np.float32)
        return sparse.csr_matrix(matrix * float(self.scale_), dtype=np.float32)


ENCODER = Vector
