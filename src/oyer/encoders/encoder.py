"""What an encoder declares, and what the encoders share."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from oyer.datasets.declaration import Part
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.terms import column_entries, count_terms
from oyer.encoders.text_model import TextModel
from oyer.schema.schema import Schema

# What a model needs of its input. linear: scaled, with binned copies of numbers. distance: scaled.
# dense: scaled, narrow, and with the tails of numbers drawn in. tree: in order, and narrow. counts: not negative.
# tokens: a text model's own.
Style = Literal["linear", "distance", "dense", "tree", "counts", "tokens"]
Matrix = Any
Role = Literal["rival", "common", "extra"] | None
# Bytes for each dense cell and sparse entry in the hungriest families: the matrix, its 64-bit copy, and the solver's.
CELL_BYTES, ENTRY_BYTES = 16, 32
BESIDE_SPARSE = 0.3


class Encoder:
    """Turns Rows into a float32 matrix. `y` has a column per class, or one of values.

    The class methods describe it before it is fitted. As written here, they suit an encoder of counted terms.
    """

    # What it makes of its columns, for the report.
    about: ClassVar[str]
    # The column kinds that it can encode, and those of them that it takes only by name.
    takes: ClassVar[tuple[str, ...]]
    by_name_only: ClassVar[tuple[str, ...]] = ()
    # In the default feature sets, each `rival` is tried with the `common` encoders, and the last with any `extra` too.
    default: ClassVar[Role] = None
    # Whether its columns stand for themselves, as attributes do, and not for the terms of one document.
    tabular: ClassVar[bool] = False
    needs_vectors: ClassVar[bool] = False
    needs_model: ClassVar[bool] = False
    # Whether its columns are dense, however many; and the one style that can read them, if only one can.
    is_dense: ClassVar[bool] = False
    only_style: ClassVar[Style | None] = None
    # Whether trees also get a linear model's margins on it, and whether they get nothing else.
    has_margins: ClassVar[bool] = False
    margins_only: ClassVar[bool] = False
    # Whether `fit_transform` gives the training rows something other than `transform` does.
    cross_fitted: ClassVar[bool] = False

    def __init__(self, part: Part, style: Style, seed: int = 0, vectors: Vectors | None = None) -> None:
        self.part, self.style, self.seed, self.vectors = part, style, seed, vectors

    def __getstate__(self) -> dict[str, Any]:
        """A fitted encoder has copied the few word vectors that it needs."""
        return self.__dict__ | {"vectors": None}

    @property
    def key(self) -> tuple[object, ...]:
        """Encoders with one key, fitted to the same rows, give the same matrix."""
        return type(self).__name__, self.part, self.style

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return self.part.columns

    def names(self, rows: Rows, schema: Schema) -> list[tuple[str | None, float]]:
        """What a linear model's first columns stand for, given the training rows; and the height of a step in each.

        None is a name that may not be shown.
        """
        return []

    @classmethod
    def completed(cls, part: Part) -> Part:
        """The part with this encoder's own defaults."""
        return part

    @classmethod
    def prepare(
        cls, part: Part, table: pd.DataFrame, schema: Schema, done: set[Key], model: TextModel | None
    ) -> dict[Key, Any]:
        """The row-wise work on the clean table that is not `done` yet, for `Rows.get`."""
        words, pairs = ("words", *part.columns), ("pairs", *part.columns)
        if words in done:
            return {}
        columns = [table[name].tolist() for name in part.columns]
        is_text = schema.columns[part.columns[0]].kind == "text"
        return dict(
            zip((words, pairs), count_terms(columns, is_text, schema.dropped_words, bool(part.pairs)), strict=True)
        )

    @classmethod
    def is_signed(cls, part: Part) -> bool:
        """Whether it gives negative values even in the style `counts`."""
        return True

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        """About how many columns a tree gets."""
        raise NotImplementedError

    @classmethod
    def fit_bytes(cls, part: Part, rows: Rows, vectors: Vectors | None, style: Style) -> int:
        counted = [rows.get("words", *part.columns), rows.get("pairs", *part.columns) if part.pairs else None]
        dense = cls.width(part, rows, vectors) if cls.needs_vectors else part.svd or 0
        return int(ENTRY_BYTES * sum(terms.counts.nnz for terms in counted if terms) + CELL_BYTES * len(rows) * dense)

    @classmethod
    def effective_style(cls, style: Style) -> Style:
        """Styles that this encoder treats alike share one matrix."""
        return "linear" if style in ("distance", "dense") else style

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        raise NotImplementedError

    def transform(self, rows: Rows) -> Matrix:
        raise NotImplementedError

    def fit_transform(self, rows: Rows, y: np.ndarray) -> Matrix:
        return self.fit(rows, y).transform(rows)


def inverse_spread(values: np.ndarray) -> np.ndarray:
    """What scales each column to a deviation of 1; and 0 for one that varies only by rounding, which stays idle."""
    spread, size = values.std(axis=0, dtype=float), np.abs(values).max(axis=0, initial=0)
    return np.asarray(np.divide(1, spread, np.zeros_like(spread), where=spread > 8 * np.finfo(values.dtype).eps * size))


def join(blocks: list[Matrix]) -> Matrix:
    """Blocks side by side: sparse if any is."""
    if len(blocks := [block for block in blocks if block.shape[1]] or blocks[:1]) == 1:
        return blocks[0]
    if not any(map(sparse.issparse, blocks)):
        return np.hstack(blocks, dtype=np.float32)
    return sparse.hstack([b if sparse.issparse(b) else _compressed(b) for b in blocks], format="csr", dtype=np.float32)


def _compressed(block: np.ndarray) -> sparse.csr_matrix:
    """scipy goes through coordinates, which for one served row takes three times as long."""
    rows, columns = np.nonzero(block)
    starts = np.searchsorted(rows, np.arange(len(block) + 1))
    return sparse.csr_matrix((block[rows, columns], columns, starts), shape=block.shape, dtype=np.float32)


def model_input(blocks: list[Matrix], style: Style, rows: int) -> Matrix:
    """The joined blocks. The baseline has none, and gets a column of zeros."""
    return join(scaled(blocks, style)) if blocks else np.zeros((rows, 1), dtype=np.float32)


def scaled(blocks: list[Matrix], style: Style) -> list[Matrix]:
    """Beside sparse text, whose values are small, dense columns are scaled down: linear solvers need fewer steps."""
    if style in ("linear", "distance") and any(map(sparse.issparse, blocks)):
        return [block if sparse.issparse(block) else block * np.float32(BESIDE_SPARSE) for block in blocks]
    return blocks


def row_sums(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.asarray(matrix @ np.ones(matrix.shape[1], dtype=np.float32))


def presence(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    """A 1 for each stored entry. The indices are shared, not copied."""
    return sparse.csr_matrix((np.ones_like(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)


def inverse_frequencies(counts: sparse.csr_matrix) -> np.ndarray:
    """Smoothed idf, as in scikit-learn."""
    frequencies = column_entries(counts)
    return (np.log((1 + counts.shape[0]) / (1 + frequencies)) + 1).astype(np.float32)


def weigh(counts: sparse.csr_matrix, weights: np.ndarray | None) -> sparse.csr_matrix:
    """Damped counts times each column's weight, in rows of length 1."""
    values = np.log1p(np.abs(counts.data))
    if weights is not None:
        values *= weights[counts.indices]
    matrix = sparse.csr_matrix((values**2, counts.indices, counts.indptr), shape=counts.shape)
    matrix.data = values / np.repeat(np.sqrt(row_sums(matrix)), np.diff(counts.indptr))
    return matrix
