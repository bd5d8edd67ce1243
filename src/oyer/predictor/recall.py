"""The labels of training rows, for a table in which rows recur.

Folds keep a row's copies together, so their score is for new rows and never shows that remembering pays.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from oyer.datasets.declaration import Part
from oyer.encoders.rows import Key, Rows
from oyer.encoders.terms import MIXER, Terms

# How many training rows the model's own answer counts for.
TRUSTS = (0.02, 0.1, 0.3, 1.0, 3.0, 10.0)
LEAST_COPIES, LEAST_SHARE = 20, 0.01


@dataclass(frozen=True)
class Recall:
    """For each of the ascending `known` rows, its total weight and its weighted labels."""

    sources: tuple[Key, ...]
    known: np.ndarray
    counts: np.ndarray
    sums: sparse.csr_matrix
    trust: float

    @property
    def parts(self) -> list[Part]:
        return [Part(encoder="misc" if key[0] == "attribute" else "bow", columns=key[1:]) for key in self.sources]

    @classmethod
    def fit(
        cls, rows: Rows, sources: tuple[Key, ...], flags: np.ndarray, weights: np.ndarray, values: np.ndarray
    ) -> "Recall | None":
        """None, unless a row's copies tell its label better than the out-of-fold `values` do, beyond chance."""
        known, codes, copies = np.unique(_keys(rows, sources), return_inverse=True, return_counts=True)
        copied = np.flatnonzero(copies[codes] > 1)
        if not sources or len(copied) < max(LEAST_COPIES, LEAST_SHARE * len(rows)):
            return None
        weights, truth = weights / weights.mean(), flags[copied].astype(float)
        members = sparse.csr_matrix((weights, (codes, np.arange(len(codes)))))
        counts, sums = np.bincount(codes, weights), members @ sparse.csr_matrix(flags.astype(float))
        others = sums[codes[copied]].toarray() - truth * weights[copied, None]
        sizes, own = (counts[codes] - weights)[copied, None], values[copied]
        gains = {}
        for trust in TRUSTS:
            change = _losses(own, truth, flags) - _losses((others + trust * own) / (sizes + trust), truth, flags)
            gains[trust] = np.bincount(codes[copied], change)[copies[: codes[copied].max() + 1] > 1]
        trust = max(gains, key=lambda trust: gains[trust].sum())
        if gains[trust].mean() <= 2 * gains[trust].std() / np.sqrt(len(gains[trust])):
            return None
        return cls(sources, known, counts.astype(np.float32), sums, trust)

    def blended(self, rows: Rows, values: np.ndarray) -> np.ndarray:
        places = np.minimum(self.known.searchsorted(keys := _keys(rows, self.sources)), len(self.known) - 1)
        if len(met := np.flatnonzero(self.known[places] == keys)):
            sums, counts = self.sums[places[met]].toarray(), self.counts[places[met], None]
            values[met] = (sums + self.trust * values[met]) / (counts.astype(float) + self.trust)
        return values


def _losses(values: np.ndarray, truth: np.ndarray, flags: np.ndarray) -> np.ndarray:
    if flags.dtype != bool:
        return np.asarray(np.square((values - truth) / (np.abs(flags).max() or 1)).sum(axis=1))
    return np.asarray(-np.log(np.where(truth, values, 1 - values).clip(1e-6)).sum(axis=1))


def _keys(rows: Rows, sources: tuple[Key, ...]) -> np.ndarray:
    """Numbers count to twelve digits, so that one which went through JSON or CSV is still known."""
    keys = np.zeros(len(rows), dtype=np.uint64)
    for found in (rows.get(*key) for key in sources):
        if isinstance(found, Terms):
            columns = found.row_keys()[None]
        else:
            columns = (np.where(np.isnan(found), -1.5e300, found + 0.0).view(np.uint64).T + 2**11) >> 12
        for column in columns:
            keys = (keys ^ (keys >> 29)) * MIXER + column
    return keys
