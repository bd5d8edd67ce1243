"""What every encoder shares."""

from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from oyer.data.dataset import Part
from oyer.features.rows import Rows
from oyer.features.terms import column_entries

# What a model needs of its input. linear: scaled, with binned copies of numbers. distance: scaled.
# tree: unscaled and narrow. counts: not negative.
Style = Literal["linear", "distance", "tree", "counts"]
Matrix = Any


class Encoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A scikit-learn transformer from Rows to a float32 matrix. `y` has a column per class, or one of values."""

    # Whether `fit_transform` gives the training rows something other than `transform` does.
    cross_fitted = False

    def __init__(self, part: Part, style: Style, seed: int = 0, vectors: Any = None) -> None:
        self.part = part
        self.style = style
        self.seed = seed
        self.vectors = vectors

    def __getstate__(self) -> dict[str, Any]:
        """A fitted encoder has copied the few word vectors that it needs."""
        return self.__dict__ | {"vectors": None}

    @property
    def key(self) -> tuple[object, ...]:
        """Encoders with one key, fitted to the same rows, give the same matrix."""
        return type(self).__name__, self.part, self.style

    @classmethod
    def effective_style(cls, style: Style) -> Style:
        """Styles that this encoder treats alike share one matrix."""
        return "linear" if style == "distance" else style

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        raise NotImplementedError

    def transform(self, rows: Rows) -> Matrix:
        raise NotImplementedError


def join(blocks: list[Matrix]) -> Matrix:
    """Blocks side by side: sparse if any is, and then with no stored zero, which XGBoost would tell from a gap."""
    if len(blocks) == 1:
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
        return [block if sparse.issparse(block) else block * np.float32(0.3) for block in blocks]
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
