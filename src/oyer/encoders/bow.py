"""A bag of the commonest words and word pairs, and the document's length."""

from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import (
    Encoder,
    Matrix,
    Role,
    inverse_frequencies,
    inverse_spread,
    join,
    row_sums,
    weigh,
)
from oyer.encoders.rows import Rows, Vectors
from oyer.encoders.selection import TREE_TERMS, chosen, for_trees
from oyer.encoders.terms import Terms, column_entries, keys_of
from oyer.schema.schema import Schema

BATCH = 3000


class Bag(Encoder):
    about = "counts of words"
    takes: ClassVar[tuple[str, ...]] = ("text", "counts")
    default: ClassVar[Role] = "rival"
    uses_idf = False
    # Whether each sort of term has a length of its own, so that a short title counts as much as a long body.
    is_apart = False

    @classmethod
    def is_signed(cls, part: Part) -> bool:
        return bool(part.svd)

    @classmethod
    def counted(cls, part: Part, rows: Rows) -> list[tuple[Terms, int]]:
        """Each sort of term, and how many of it are kept."""
        pairs = rows.get("pairs", *part.columns) if part.pairs else None
        return [(rows.get("words", *part.columns), part.words), *([(pairs, part.pairs or 0)] if pairs else [])]

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        return min(part.svd or part.chi2 or sum(TREE_TERMS), sum(len(t.keys) for t, _ in cls.counted(part, rows)))

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        counted, stop_words = (
            self.counted(self.part, rows),
            keys_of(ENGLISH_STOP_WORDS) if self.part.stop_words else None,
        )
        self.keys_ = [np.sort(found.commonest(most, 2, stop_words)) for found, most in counted]
        terms = [found for found, _ in counted]
        counts = self._counts(terms)
        counts = self._keep(counts, _varies(counts))
        if self.part.chi2 or (self.style == "tree" and not self.part.svd):
            counts = self._keep(
                counts, chosen(counts, y, 0, self.part.chi2) if self.part.chi2 else for_trees(counts, y)
            )
        # Trees do as well on counts, and faster. They get tf-idf through their margins.
        as_counts = self.style == "tree" and not self.part.svd
        self.idf_ = inverse_frequencies(counts) if self.uses_idf and not as_counts else None
        lengths = _lengths(terms[0])
        self.length_scale_ = float(lengths.mean()), float(inverse_spread(lengths[:, None])[0]) / 4
        # A text that is far shorter or longer than any in training must not decide the answer by that alone.
        self.length_range_ = float(lengths.min()), float(lengths.max())
        self.axes_ = None
        if self.part.svd and min(counts.shape) > 1:
            svd = TruncatedSVD(min(self.part.svd, min(counts.shape) - 1), random_state=self.seed)
            self.axes_ = np.ascontiguousarray(svd.fit(weigh(counts, self.idf_)).components_.T)
        return self

    def _keep(self, counts: sparse.csr_matrix, kept: np.ndarray) -> sparse.csr_matrix:
        masks = np.split(kept, np.cumsum([len(keys) for keys in self.keys_]))
        self.keys_ = [keys[mask] for keys, mask in zip(self.keys_, masks, strict=False)]
        return counts if kept.all() else counts[:, kept]

    def transform(self, rows: Rows) -> Matrix:
        if len(rows) > BATCH:
            # Each step below makes a copy, which for many long texts is large.
            batches = [self.transform(batch) for batch in rows.batches(BATCH)]
            return sparse.vstack(batches, format="csr") if sparse.issparse(batches[0]) else np.vstack(batches)
        terms = [found for found, _ in self.counted(self.part, rows)]
        matrix = self._counts(terms)
        if self.is_apart and len(terms) > 1 and self.idf_ is not None:
            ends = np.cumsum([0, *map(len, self.keys_)])
            matrix = join([weigh(matrix[:, a:b], self.idf_[a:b]) * len(terms) ** -0.5 for a, b in pairwise(ends)])
        elif self.style == "linear" or self.idf_ is not None or self.axes_ is not None:
            matrix = weigh(matrix, self.idf_)
        if self.style == "counts":
            return abs(matrix) if matrix.shape[1] else np.ones((len(rows), 1), dtype=np.float32)
        centre, scale = self.length_scale_
        length = (_lengths(terms[0]).clip(*self.length_range_)[:, None] - centre) * scale
        return join([matrix if self.axes_ is None else matrix @ self.axes_, length])

    def names(self, rows: Rows, schema: Schema) -> list[tuple[str | None, float]]:
        """Those of the words. A pair of words is known only by its hash."""
        words = self.counted(self.part, rows)[0][0].shown(self.keys_[0])
        return [(word and f"“{word}”", 1.0) for word in words] if self.axes_ is None else []

    def _counts(self, terms: list[Terms]) -> sparse.csr_matrix:
        return join([found.select(keys) for found, keys in zip(terms, self.keys_, strict=True)])


def _varies(counts: sparse.csr_matrix) -> np.ndarray:
    """A term that every row has equally often, as in a signature, would stand in for the intercept."""
    varies = column_entries(counts) < counts.shape[0]
    if not varies.all():
        varies[~varies] = np.ptp(counts[:, ~varies].toarray(), axis=0) > 0
    return np.asarray(varies)


def _lengths(words: Terms) -> np.ndarray:
    return np.asarray(np.log1p(np.abs(row_sums(words.counts))))


ENCODER = Bag
