"""What the encoders that learn from the label share."""

import numpy as np

from oyer.encoders.rows import UNITS, Rows
from oyer.evaluation.units import at_most, link


def inner_folds(rows: Rows, count: int, seed: int, copies: np.ndarray | None = None) -> np.ndarray:
    """Each row's fold. The rows of a unit share one and so, where they can, do those with equal `copies`."""
    joined = units = link(len(rows), [rows.get(*UNITS)])
    if copies is not None:
        joined = link(len(rows), [at_most(np.unique(copies, return_inverse=True)[1], len(rows) / count), units])
        # Common short texts can chain the groups into one.
        joined = joined if np.bincount(joined).max() <= len(rows) / 2 else units
    return np.asarray(np.random.default_rng(seed).permutation(joined.max() + 1)[joined] % count)


def targets_of(y: np.ndarray, most: int | None = None) -> np.ndarray:
    """One column for two classes or a regression, and otherwise one for each of the commonest classes."""
    targets = (y[:, 1:] if y.shape[1] == 2 and (y.sum(axis=1) == 1).all() else y).astype(float)
    targets = targets[:, np.sort(np.argsort(-targets.sum(axis=0), kind="stable")[:most])]
    return np.asarray(targets / (np.abs(targets).max() or 1))
