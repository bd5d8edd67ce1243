"""Target and count encoding of categories, of numbers with few values, and of the pairs of those that pay."""

from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from oyer.encoders.crossfit import inner_folds, targets_of
from oyer.encoders.encoder import Encoder
from oyer.encoders.misc import MOST_TREE_LEVELS, attributes
from oyer.encoders.rows import Rows
from oyer.encoders.scales import GRID, Scale
from oyer.encoders.terms import MIXER

INNER_FOLDS = 5
MOST_CLASSES, MOST_CROSSED, MOST_CROSSES, MOST_WIDTH = 10, 10, 16, 100
MOST_JUDGED_ROWS = 30_000
# How many rows of the overall mean a level's own mean is blended with.
SMOOTHINGS = (1.0, 4.0, 16.0, 64.0)
# A level of one row gives that row's label away. It is kept only where such levels predict, by so many standard errors.
LEAST_ROWS, LEAST_EVIDENCE = 2, 3.0


class Levels:
    """The rows of one column or cross, by level, with what the other inner folds know of each row's level."""

    def __init__(self, keys: np.ndarray, folds: np.ndarray, targets: np.ndarray) -> None:
        codes, self.keys = pd.factorize(keys)
        cells, size = codes * INNER_FOLDS + folds, len(self.keys) * INNER_FOLDS
        sums = np.column_stack([np.bincount(cells, column, size) for column in (None, *targets.T)])
        self.totals = sums.reshape(len(self.keys), INNER_FOLDS, -1).sum(axis=1)
        self.others = self.totals[codes] - sums[cells]
        alone = self.others[:, 0] == 1
        self.least = 1 if _agree(self.others[alone, 1:], targets[alone]) else LEAST_ROWS
        errors = {m: np.square(targets - self._means(self.others, m)).sum() for m in SMOOTHINGS}
        self.smoothing = min(errors, key=errors.__getitem__)
        self.means = self._means(self.others, self.smoothing)
        self.gain = float(1 - errors[self.smoothing] / (np.square(targets).sum() or np.inf))

    def encoded(self, sums: np.ndarray, share: float = 1.0) -> np.ndarray:
        """The means and, where there are many levels, the counts. `share` of the rows were counted."""
        counts = np.log1p(sums[:, :1] * (sums[:, :1] >= self.least) / share) / 3
        blocks = [self._means(sums, self.smoothing), counts]
        return np.hstack(blocks[: 1 + (len(self.keys) > MOST_TREE_LEVELS)], dtype="f")

    def _means(self, sums: np.ndarray, smoothing: float) -> np.ndarray:
        return np.asarray(sums[:, 1:] * ((sums[:, :1] >= self.least) / (sums[:, :1] + smoothing)))


def _agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether the rows' two sets of targets go together beyond chance."""
    if len(first) < 2:
        return False
    products = ((first - first.mean(axis=0)) * (second - second.mean(axis=0))).sum(axis=1)
    return bool(products.sum() > LEAST_EVIDENCE * np.sqrt(np.square(products).sum()))


class Targets(Encoder):
    """`fit_transform` gives each row the figures of rows outside its unit. A level that is new gets zeros."""

    cross_fitted = tabular = True

    @property
    def key(self) -> tuple[object, ...]:
        return type(self).__name__, self.part

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        self.fit_transform(rows, y)
        return self

    def fit_transform(self, rows: Rows, y: np.ndarray) -> np.ndarray:
        numbers = attributes(self.part, rows)[0]
        self.scales_ = {i: Scale.fit(v) for i, v in enumerate(numbers) if 1 < len(pd.unique(v)) <= len(v) / 8}
        keys, folds, targets = self._keys(rows), inner_folds(rows, INNER_FOLDS, self.seed), targets_of(y, MOST_CLASSES)
        targets = (targets - targets.mean(axis=0)) / (targets.std() or 1)
        judged = np.random.default_rng(self.seed).permutation(len(rows))[:MOST_JUDGED_ROWS]
        chosen = _worthwhile([key[judged] for key in keys], len(self.scales_), folds[judged], targets[judged])
        self.tables_, blocks = [], [np.zeros((len(rows), 0), dtype=np.float32)]
        for columns in chosen[: MOST_WIDTH // (targets.shape[1] + 1)]:
            levels = Levels(_crossed(keys, columns), folds, targets)
            kept = np.flatnonzero(levels.totals[:, 0] >= levels.least)
            if len(kept := kept[np.argsort(levels.keys[kept])]):
                self.tables_.append((columns, levels.keys[kept], levels.encoded(levels.totals[kept])))
                blocks.append(levels.encoded(levels.others, 1 - 1 / INNER_FOLDS))
        return np.hstack(blocks)

    def transform(self, rows: Rows) -> np.ndarray:
        keys, blocks = self._keys(rows), [np.zeros((len(rows), 0), dtype=np.float32)]
        for columns, known, values in self.tables_:
            places = np.minimum(known.searchsorted(own := _crossed(keys, columns)), len(known) - 1)
            blocks.append(values[places] * (known[places] == own)[:, None])
        return np.hstack(blocks)

    def _keys(self, rows: Rows) -> list[np.ndarray]:
        """A number for each row's level in each column."""
        numbers, categories = attributes(self.part, rows)
        ranks = [(scale.ranks(numbers[i]) * GRID).astype(np.int64).view(np.uint64) for i, scale in self.scales_.items()]
        return ranks + [terms.row_keys() for terms in categories]


def _crossed(keys: list[np.ndarray], columns: tuple[int, ...]) -> np.ndarray:
    return np.asarray(keys[columns[0]] if len(columns) == 1 else keys[columns[0]] * MIXER + keys[columns[1]])


def _worthwhile(keys: list[np.ndarray], numbers: int, folds: np.ndarray, targets: np.ndarray) -> list[tuple[int, ...]]:
    """The columns with many levels, then the pairs that explain what their two columns leave, then the rest.

    The first `numbers` columns are in order already, so they are taken alone only if they have many levels.
    """
    alone = [Levels(key, folds, targets) for key in keys]
    ranked = sorted((i for i, levels in enumerate(alone) if len(levels.keys) > 1), key=lambda i: -alone[i].gain)
    gains = {}
    for i, j in combinations(ranked[:MOST_CROSSED], 2):
        both = np.column_stack([alone[i].means.ravel(), alone[j].means.ravel()])
        weights = np.linalg.lstsq(both.T @ both, both.T @ targets.ravel())[0]
        gains[i, j] = Levels(_crossed(keys, (i, j)), folds, targets - (both @ weights).reshape(targets.shape)).gain
    pairs = sorted((pair for pair, gain in gains.items() if gain > 3 / len(folds)), key=lambda pair: -gains[pair])
    many = [i for i in ranked if len(alone[i].keys) > MOST_TREE_LEVELS and (i >= numbers or alone[i].gain > 0)]
    few = [i for i in ranked if i not in many and i >= numbers and len(alone[i].keys) > 2 and alone[i].gain > 0]
    return [*zip(many), *pairs[:MOST_CROSSES], *zip(few)]
