"""Rows that are not independent: a group's rows, the rows of a stretch of time, and copies."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from oyer.datasets.declaration import Splitting
from oyer.schema.cells import row_hashes
from oyer.schema.schema import Schema


def repeats_are_copies(frame: pd.DataFrame, schema: Schema) -> bool:
    """With free text or continuous values, two equal rows do not arise by chance."""
    for name in schema.inputs:
        if schema.form(name) == "terms":
            return True
        if schema.form(name) == "numbers":
            values = frame[name].dropna()
            many = values.nunique()
            if many > min(1000, len(frame) / 4) or (many > 20 and values.dtype == float and (values % 1 > 0).any()):
                return True
    return False


def find_units(frame: pd.DataFrame, schema: Schema, splitting: Splitting, share: float = 0.2) -> np.ndarray:
    """A number from 0 for each row, in order of appearance, which rows that must stay together share.

    Copies, and the rows with no group, stay together unless they are more than `share` of all.
    """
    if splitting.time:
        # Blocks of about the square root of the rows, which end only between moments.
        rank = frame[splitting.time].rank(method="min").fillna(0).to_numpy()
        return np.asarray(pd.factorize(np.ceil(rank / np.sqrt(len(frame))))[0])
    keys, largest = [], max(len(frame) * share, 2)
    if splitting.group in frame:
        groups = pd.factorize(frame[splitting.group])[0]
        keys += [groups, at_most(np.where(groups < 0, 0, -1), largest)]
    if repeats_are_copies(frame, schema):
        keys.append(at_most(pd.factorize(row_hashes(frame[list(schema.inputs)]))[0], largest))
    return link(len(frame), keys)


def at_most(key: np.ndarray, largest: float) -> np.ndarray:
    """The key, with -1 for each value that more rows than that have."""
    return np.where(np.bincount(key + 1)[key + 1] > largest, -1, key)


def link(count: int, keys: list[np.ndarray]) -> np.ndarray:
    """A number for each row, shared by rows that are joined through any of the keys. A key of -1 joins nothing."""
    rows = np.arange(count)
    links = [rows]
    for key in keys:
        _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
        links.append(np.where(key < 0, rows, first[inverse]))
    edges = np.tile(rows, len(links)), np.concatenate(links)
    return np.asarray(csgraph.connected_components(coo_array((np.ones(len(edges[0])), edges)), directed=False)[1])
