"""Held-out rows and cross-validation folds: stratified, grouped or in time order."""

import heapq

import numpy as np
import pandas as pd

from oyer.data.dataset import Dataset
from oyer.data.labels import split_labels
from oyer.errors import UserError, quote
from oyer.storage import array_digest

Fold = tuple[np.ndarray, np.ndarray]


def make_folds(frame: pd.DataFrame, dataset: Dataset, count: int, seed: int) -> list[Fold]:
    """The training and validation rows of each fold. In time order, each fold trains on all that came before it."""
    if dataset.time:
        part = _periods(frame, dataset, np.ones(count + 1))
        folds = [(np.flatnonzero(part <= k), np.flatnonzero(part == k + 1)) for k in range(count)]
    else:
        part = _deal(frame, dataset, np.ones(count), seed)
        folds = [(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(count)]
    if not all(len(rows) for fold in folds for rows in fold):
        raise UserError(f"{_too_few(frame, dataset)} for {count} folds. Lower tune.folds, or add data.")
    return folds


def folds_digest(folds: list[Fold]) -> str:
    return array_digest(rows for fold in folds for rows in fold)


def hold_out(frame: pd.DataFrame, dataset: Dataset, share: float, seed: int) -> np.ndarray:
    """A flag for each row of the test set: the latest rows, or else a stratified share."""
    shares = np.array([1 - share, share])
    held = (_periods(frame, dataset, shares) if dataset.time else _deal(frame, dataset, shares, seed)) == 1
    if held.all() or not held.any():
        raise UserError(f"{_too_few(frame, dataset)} to hold out a test set. Add data, or give a test file.")
    return np.asarray(held)


def _too_few(frame: pd.DataFrame, dataset: Dataset) -> str:
    if column := dataset.group or dataset.time:
        return f"The {frame[column].nunique()} distinct values of {quote(column)} are too few"
    return f"{len(frame)} rows are too few"


def _periods(frame: pd.DataFrame, dataset: Dataset, shares: np.ndarray) -> np.ndarray:
    """Rows of the same moment share a period. Rows with no time go in the first, which is only trained on."""
    rank = frame[dataset.time].rank(method="min").fillna(1).to_numpy() - 1
    return np.searchsorted(np.cumsum(shares)[:-1] / shares.sum() * len(frame), rank, side="right")


def row_hashes(frame: pd.DataFrame, dataset: Dataset) -> np.ndarray:
    columns = [name for name in dataset.features if name in frame]
    return pd.util.hash_pandas_object(frame[columns], index=False).to_numpy()


def repeats_are_copies(frame: pd.DataFrame, dataset: Dataset) -> bool:
    """With free text or continuous values, two equal rows do not arise by chance."""
    for name, kind in dataset.features.items():
        if kind in ("text", "counts", "vector"):
            return True
        if kind in ("number", "quantity", "date"):
            values = frame[name].dropna()
            many = values.nunique()
            if many > min(1000, len(frame) / 4) or (many > 20 and kind != "date" and (values % 1 != 0).any()):
                return True
    return False


def _groups(frame: pd.DataFrame, dataset: Dataset, largest: float) -> np.ndarray:
    """A number for each row, shared by those that must stay together."""
    from scipy.sparse import coo_array, csgraph

    rows = np.arange(len(frame))
    keys = [pd.factorize(frame[dataset.group])[0]] if dataset.group else []
    if repeats_are_copies(frame, dataset):
        copies = pd.factorize(row_hashes(frame, dataset))[0]
        keys.append(np.where(np.bincount(copies)[copies] > largest, -1, copies))
    links = [rows]
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        links.append(np.where(key < 0, rows, first[inverse]))
    edges = np.tile(rows, len(links)), np.concatenate(links)
    return np.asarray(csgraph.connected_components(coo_array((np.ones(len(edges[0])), edges)), directed=False)[1])


def _strata(labels: pd.Series, dataset: Dataset) -> np.ndarray:
    """The class, the tenth of a continuous target, or the rarest of a row's labels."""
    if dataset.task == "regression":
        labels = (labels.rank(method="first") - 1) * 10 // len(labels)
    elif dataset.task == "multilabel":
        sets = labels.map(split_labels)
        counts = sets.explode().value_counts().to_dict()
        labels = sets.map(lambda names: min(names, key=counts.__getitem__, default=""))
    return np.asarray(pd.factorize(labels)[0])


def _deal(frame: pd.DataFrame, dataset: Dataset, shares: np.ndarray, seed: int) -> np.ndarray:
    """Give each group, largest first, to the part that is shortest of its classes.

    scikit-learn's StratifiedGroupKFold has no unequal shares, refuses rare classes, and takes minutes on a
    million groups.
    """
    random = np.random.default_rng(seed)
    shares = shares / shares.sum()
    strata = _strata(frame[dataset.target], dataset)
    groups = _groups(frame, dataset, largest=max(len(frame) * shares.min(), 2))
    sizes, totals = np.bincount(groups), np.bincount(strata)
    members = np.argsort(groups, kind="stable")
    ends = np.cumsum(sizes)
    part = np.zeros(len(frame), dtype=int)
    load = np.zeros((len(shares), len(totals)))
    shuffled = random.permutation(np.flatnonzero(sizes > 1))
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        rows = members[ends[group] - sizes[group] : ends[group]]
        counts = np.bincount(strata[rows], minlength=len(totals))
        fullness = (load + counts / 2) @ (counts / totals) / shares + 1e-9 * load.sum(axis=1)
        part[rows] = chosen = fullness.argmin()
        load[chosen] += counts
    singles = random.permutation(np.flatnonzero(sizes[groups] == 1))
    steps = (1 / shares).tolist()
    for stratum in range(len(totals)):
        rows = singles[strata[singles] == stratum]
        heap = sorted(((load[k, stratum] + 0.5) * step, load[k].sum(), k) for k, step in enumerate(steps))
        dealt = [heapq.heapreplace(heap, (heap[0][0] + steps[heap[0][2]], *heap[0][1:]))[2] for _ in rows]
        part[rows] = dealt
        load[:, stratum] += np.bincount(part[rows], minlength=len(shares))
    return part
