"""Which columns of a wide sparse matrix a model gets."""

import numpy as np
from scipy import sparse

from oyer.encoders.encoder import presence
from oyer.encoders.terms import column_entries

# Trees get this many of the commonest terms, and of those that go most with the label.
# Their time grows with the terms in a row, so for long texts they get only the latter.
TREE_TERMS, LONG_TREE_TERMS = (2500, 500), (0, 1500)
LONG_TEXT = 120


def for_trees(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    return chosen(counts, y, *(TREE_TERMS if counts.nnz < LONG_TEXT * counts.shape[0] else LONG_TREE_TERMS))


def chosen(counts: sparse.csr_matrix, y: np.ndarray, common: int, relevant: int) -> np.ndarray:
    """A flag for each column that is among the commonest, or among those that go most with the label."""
    kept = np.full(counts.shape[1], common + relevant >= counts.shape[1])
    if not kept.all():
        kept[np.argsort(-column_entries(counts), kind="stable")[:common]] = True
        kept[np.argsort(-relevance(counts, y), kind="stable")[:relevant]] = True
    return kept


def relevance(counts: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """Chi-squared between having each term and the class. Values count as two classes, split at the median."""
    from sklearn.feature_selection import chi2

    classes = y > np.median(y) if y.dtype != bool else y[:, y.any(axis=0)]
    if classes.shape[1] < 2:
        classes = classes.any(axis=1)
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(chi2(presence(counts), classes)[0]))
