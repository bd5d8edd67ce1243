"""Numbers, dates, categories and lists, in the form that suits the model.

This works on Terms and plain arrays: scikit-learn's ColumnTransformer would hash every string again for each
fold, and costs milliseconds for each served row.
"""

from itertools import accumulate
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import CELL_BYTES, Encoder, Matrix, Style, inverse_spread, join
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.scales import GRID, Scale
from oyer.encoders.terms import Terms, count_items
from oyer.encoders.text_model import TextModel
from oyer.schema import get_kind, kind_names
from oyer.schema.schema import Schema

BINS, BIN_STEP = 10, 0.5
MOST_BINNED_COLUMNS = 50
MOST_LEVELS, MOST_TREE_LEVELS = 1000, 32
MOST_DENSE_LEVELS = 300
NARROW = ("tree", "dense")


class Misc(Encoder):
    about = "the columns of numbers, dates and categories"
    takes = tuple(name for name in kind_names() if get_kind(name).form in ("numbers", "levels"))
    default = "common"
    tabular = True

    @classmethod
    def prepare(
        cls, part: Part, table: pd.DataFrame, schema: Schema, done: set[Key], model: TextModel | None
    ) -> dict[Key, Any]:
        def attribute(name: str, kind: str) -> np.ndarray | Terms:
            if get_kind(kind).form == "numbers":
                return get_kind(kind).numbers(table[name].to_numpy())
            return count_items(table[name], split=kind == "list")

        names = [name for name in part.columns if ("attribute", name) not in done]
        return {("attribute", name): attribute(name, schema.columns[name].kind) for name in names}

    @classmethod
    def is_signed(cls, part: Part) -> bool:
        return False

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        numbers, categories = attributes(part, rows)
        return len(numbers) + sum(min(len(terms.keys), MOST_TREE_LEVELS) for terms in categories)

    @classmethod
    def fit_bytes(cls, part: Part, rows: Rows, vectors: Vectors | None, style: Style) -> int:
        numbers, categories = attributes(part, rows)
        levels = [min(len(terms.keys), _most_levels(part, style)) for terms in categories]
        hot = sum(levels) if sum(levels) <= MOST_DENSE_LEVELS or style == "dense" else len(levels)
        return CELL_BYTES * len(rows) * (len(numbers) * (2 * BINS if _is_binned(len(numbers), style) else 1) + hot)

    @classmethod
    def effective_style(cls, style: Style) -> Style:
        return style

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        numbers, categories = attributes(self.part, rows)
        gaps = [np.isnan(column) for column in numbers]
        self.gapped_ = [i for i, found in enumerate(gaps) if found.any() and not found.all()]
        self.scales_ = [Scale.fit(column) for column in numbers]
        if self.style in ("linear", "distance"):
            linear = self._linear(numbers, len(rows))
            self.mean_, self.factor_ = linear.mean(axis=0), inverse_spread(linear)
        if self.style == "dense":
            linear = self._linear(numbers, len(rows))
            quartiles = np.quantile(linear, [0.25, 0.75], axis=0) if numbers else np.zeros((2, 0))
            self.stretch_ = np.maximum(2 * inverse_spread(linear), inverse_spread(quartiles) / 4)
            squashed = np.arcsinh(linear * self.stretch_)
            self.mean_, self.factor_ = squashed.mean(axis=0), inverse_spread(squashed)
        self.edges_ = []
        if _is_binned(len(numbers), self.style):
            self.edges_ = [_edges(s.ranks(c[~gap])) for s, c, gap in zip(self.scales_, numbers, gaps, strict=True)]
        self.levels_ = [self._levels(terms) for terms in categories]
        self.sparse_ = self.style != "dense" and sum(len(hot) for hot, _, _ in self.levels_) > MOST_DENSE_LEVELS
        return self

    def _levels(self, terms: Terms) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The levels that get a column each; and, for an ordinal column, all levels with their rank by frequency."""
        levels = terms.commonest(len(terms.keys))
        levels = levels if len(levels) > 1 or np.ptp(terms.counts.data) else levels[:0]
        hot = levels[: _most_levels(self.part, self.style)]
        is_ranked = self.part.categories == "ordinal" or (self.style in NARROW and len(hot) < len(levels))
        ranked = levels if is_ranked else levels[:0]
        ranks = 1 - np.argsort(ranked) / max(len(ranked), 1)
        return np.sort(hot), np.sort(ranked), ranks.astype(np.float32)

    def places(self, rows: Rows) -> dict[str, int]:
        """Where each column of numbers begins in a tree's matrix."""
        columns = {name: rows.prepared["attribute", name] for name in self.part.columns}
        widths = {name: found.shape[1] for name, found in columns.items() if not isinstance(found, Terms)}
        return dict(zip(widths, accumulate(widths.values(), initial=len(self.gapped_)), strict=False))

    def names(self, rows: Rows, schema: Schema) -> list[tuple[str | None, float]]:
        columns = {name: rows.get("attribute", name) for name in self.part.columns}
        categories = {name: found for name, found in columns.items() if isinstance(found, Terms)}
        numbers = {
            name + end: (values, write)
            for name, found in columns.items()
            if name not in categories
            for (end, write), values in zip(get_kind(schema.kinds[name]).pieces, found.T, strict=True)
        }
        plain = [*(f"{list(numbers)[i]} is missing" for i in self.gapped_), *numbers]
        found: list[tuple[str | None, float]] = [(name, 1.0) for name in plain]
        for (name, (values, write)), scale, edges in zip(numbers.items(), self.scales_, self.edges_, strict=False):
            ranks = scale.ranks(values).astype(np.float32)
            tops = [np.nanmax(values[ranks <= np.float32(edge)], initial=-np.inf) for edge in edges if len(edges) > 1]
            found += [(f"{name} above {write(top)}" if np.isfinite(top) else None, BIN_STEP) for top in tops]
        for (name, terms), (hot, ranked, _) in zip(categories.items(), self.levels_, strict=True):
            found += [(None if n is None else f"{name} is {n or 'missing'}", 1.0) for n in terms.shown(hot)]
            found += [(f"{name} (by frequency)", 1.0)] * bool(len(ranked))
        return found

    def _linear(self, numbers: list[np.ndarray], count: int) -> np.ndarray:
        return side_by_side([scale.linear(column) for scale, column in zip(self.scales_, numbers, strict=True)], count)

    def transform(self, rows: Rows) -> Matrix:
        numbers, categories = attributes(self.part, rows)
        blocks: list[Matrix] = [side_by_side([np.isnan(numbers[i]) for i in self.gapped_], len(rows))]
        ranks = []
        if self.style == "tree" or self.edges_:
            ranks = [
                scale.ranks(column).astype(np.float32) for scale, column in zip(self.scales_, numbers, strict=True)
            ]
        if self.style == "tree":
            blocks.append(side_by_side(ranks, len(rows)))
        elif self.style != "counts":
            values = self._linear(numbers, len(rows))
            standard = (
                (np.arcsinh(values * self.stretch_) if self.style == "dense" else values) - self.mean_
            ) * self.factor_
            blocks.append(np.round(standard.clip(-100, 100) * GRID) / GRID)
        for column, edges in zip(ranks, self.edges_, strict=False):
            if self.style == "counts":
                blocks.append(np.searchsorted(edges, column)[:, None] == np.arange(len(edges) + 1))
            elif len(edges) > 1:
                blocks.append((column[:, None] > edges) * np.float32(BIN_STEP))
        for terms, (hot, ranked, places) in zip(categories, self.levels_, strict=True):
            blocks.append(terms.select(hot) if self.sparse_ else terms.dense(hot))
            if len(ranked):
                blocks.append((terms.select(ranked) @ places)[:, None])
        matrix = join([block for block in blocks if block.shape[1]] or [np.zeros((len(rows), 1))])
        return matrix if sparse.issparse(matrix) else np.ascontiguousarray(matrix, dtype=np.float32)


def attributes(part: Part, rows: Rows) -> tuple[list[np.ndarray], list[Terms]]:
    """The columns of numbers, and the counts of levels."""
    columns = [rows.get("attribute", name) for name in part.columns]
    numbers = [column for found in columns if not isinstance(found, Terms) for column in found.T]
    return numbers, [found for found in columns if isinstance(found, Terms)]


def side_by_side(columns: list[np.ndarray], rows: int) -> np.ndarray:
    return np.array(columns).T if columns else np.zeros((rows, 0))


def _most_levels(part: Part, style: Style) -> int:
    if part.categories == "ordinal":
        return 0
    return MOST_TREE_LEVELS if style in NARROW and part.categories == "auto" else MOST_LEVELS


def _is_binned(numbers: int, style: Style) -> bool:
    return style == "counts" or (style == "linear" and numbers <= MOST_BINNED_COLUMNS)


def _edges(values: np.ndarray) -> np.ndarray:
    """Quantiles of the rows and of the distinct values: the first alone would lump a long tail in one bin."""
    if not len(values):
        return values
    cuts = np.arange(1, BINS) / BINS
    edges = [np.quantile(values, cuts, method="lower"), np.quantile(np.unique(values), cuts, method="lower")]
    bins = np.unique(edges if len(values) > 2000 else edges[0])
    return np.asarray(bins[bins < values.max()])


ENCODER = Misc
