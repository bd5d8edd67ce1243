"""`misc`: numbers, dates, categories and lists, in the form that suits the model.

This works on Terms and plain arrays: scikit-learn's ColumnTransformer would hash every string again for each
fold, and costs milliseconds for each served row.
"""

from typing import Self

import numpy as np
from scipy import sparse

from oyer.features.encoder import Encoder, Matrix, Style, join
from oyer.features.rows import Rows
from oyer.features.terms import Terms

BINS = 10
MOST_BINNED_COLUMNS = 50
MOST_LEVELS, MOST_TREE_LEVELS = 1000, 32
MOST_DENSE_LEVELS = 300


class Misc(Encoder):
    @classmethod
    def effective_style(cls, style: Style) -> Style:
        return style

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        numbers, categories = self._columns(rows)
        gaps = np.isnan(numbers)
        self.gapped_ = np.flatnonzero(gaps.any(axis=0))
        self.median_ = np.nanmedian(np.where(gaps.all(axis=0), 0, numbers), axis=0) if numbers.size else np.zeros(0)
        self.step_ = np.array([_step(column) for column in (numbers - self.median_).T])
        centred = self._centred(numbers)
        self.mean_ = centred.mean(axis=0)
        self.spread_ = np.where(centred.std(axis=0) > 1e-12, centred.std(axis=0), 1)
        self.edges_ = []
        if _is_binned(numbers.shape[1], self.style):
            self.edges_ = [_edges(column[~gap]) for column, gap in zip(centred.T, gaps.T, strict=True)]
        self.levels_ = [self._levels(terms) for terms in categories]
        self.sparse_ = sum(len(hot) for hot, _, _ in self.levels_) > MOST_DENSE_LEVELS
        return self

    def _levels(self, terms: Terms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The levels that get a column each; and, for an ordinal column, all levels with their rank by frequency."""
        levels = terms.commonest(len(terms.keys))
        choice = self.part.categories
        most = MOST_TREE_LEVELS if self.style == "tree" and choice == "auto" else MOST_LEVELS
        hot = levels[: 0 if choice == "ordinal" else most]
        ranked = levels if choice == "ordinal" or (self.style == "tree" and len(hot) < len(levels)) else levels[:0]
        ranks = 1 - np.argsort(ranked) / max(len(ranked), 1)
        return np.sort(hot), np.sort(ranked), ranks.astype(np.float32)

    def transform(self, rows: Rows) -> Matrix:
        numbers, categories = self._columns(rows)
        centred = self._centred(numbers)
        blocks: list[Matrix] = [np.isnan(numbers[:, self.gapped_])]
        if self.style == "tree":
            blocks.append(centred)
        elif self.style != "counts":
            blocks.append(((centred - self.mean_) / self.spread_).clip(-100, 100))
        for column, edges in zip(centred.T, self.edges_, strict=False):
            if self.style == "counts":
                blocks.append(np.searchsorted(edges, column)[:, None] == np.arange(len(edges) + 1))
            elif len(edges) > 1:
                blocks.append((column[:, None] > edges) * np.float32(0.5))
        for terms, (hot, ranked, ranks) in zip(categories, self.levels_, strict=True):
            counts = terms.select(hot)
            blocks.append(counts if self.sparse_ else counts.toarray())
            if len(ranked):
                blocks.append((terms.select(ranked) @ ranks)[:, None])
        matrix = join(blocks)
        return matrix if sparse.issparse(matrix) else matrix.astype(np.float32, copy=False)

    def _columns(self, rows: Rows) -> tuple[np.ndarray, list[Terms]]:
        columns = [rows.get("attribute", name) for name in self.part.columns]
        numbers = [column for column in columns if not isinstance(column, Terms)]
        return np.hstack([np.zeros((len(rows), 0)), *numbers]), [c for c in columns if isinstance(c, Terms)]

    def _centred(self, numbers: np.ndarray) -> np.ndarray:
        """A gap becomes the median. Centring keeps float32 from losing the small digits of large numbers."""
        return np.asarray(np.round(np.nan_to_num(numbers - self.median_).clip(-1e30, 1e30) / self.step_) * self.step_)


def most_cells(columns: list[np.ndarray | Terms], style: Style) -> int:
    """About the most values that these prepared columns become in one row."""
    numbers = sum(column.shape[1] for column in columns if not isinstance(column, Terms))
    most = MOST_TREE_LEVELS if style == "tree" else MOST_LEVELS
    levels = [min(len(column.keys), most) for column in columns if isinstance(column, Terms)]
    hot = sum(levels) if sum(levels) <= MOST_DENSE_LEVELS else len(levels)
    return numbers * (2 * BINS if _is_binned(numbers, style) else 1) + hot


def _is_binned(numbers: int, style: Style) -> bool:
    return style == "counts" or (style == "linear" and numbers <= MOST_BINNED_COLUMNS)


def _step(centred: np.ndarray) -> float:
    """A millionth of a typical deviation. Splits and bins end at training values, and without rounding to a grid,
    a number that lost its last digits in JSON or CSV would fall on the other side."""
    deviations = np.abs(centred[np.abs(centred) > 1e-30])
    return float(2 ** (np.floor(np.log2(min(np.median(deviations), 1e30))) - 20)) if len(deviations) else 1.0


def _edges(values: np.ndarray) -> np.ndarray:
    """Quantiles of the rows and of the distinct values: the first alone would lump a long tail in one bin."""
    if not len(values):
        return values
    cuts = np.arange(1, BINS) / BINS
    edges = [np.quantile(values, cuts, method="lower"), np.quantile(np.unique(values), cuts, method="lower")]
    bins = np.unique(edges if len(values) > 2000 else edges[0])
    return np.asarray(bins[bins < values.max()])
