"""Numbers with some of what they share taken out, so that a small difference between correlated ones counts."""

from typing import Self

import numpy as np

from oyer.encoders.encoder import Encoder, inverse_spread
from oyer.encoders.misc import attributes, side_by_side
from oyer.encoders.rows import Rows
from oyer.encoders.scales import GRID, Scale

MOST_ROWS, MOST_COLUMNS, LEAST_VALUES = 10_000, 24, 8
# Whole whitening has a power of 1, and would magnify noise.
POWER, FLOOR = 0.8, 0.01
# The share of a column's variance that the others must explain.
LEAST_SHARED = 0.5


class Contrasts(Encoder):
    """A partial ZCA whitening, for the columns that the others explain best."""

    tabular = True

    @property
    def key(self) -> tuple[object, ...]:
        return type(self).__name__, self.part

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        rows = rows[np.random.default_rng(self.seed).permutation(len(rows))[:MOST_ROWS]]
        numbers = enumerate(attributes(self.part, rows)[0])
        self.scales_ = [(i, Scale.fit(v)) for i, v in numbers if len(np.unique(v[np.isfinite(v)])) >= LEAST_VALUES]
        values = self._values(rows)
        self.ends_ = np.quantile(values, [0.002, 0.998], axis=0) if self.scales_ else np.zeros((2, 0))
        values = values.clip(*self.ends_)
        self.mean_, factors = values.mean(axis=0), inverse_spread(values)
        standard = (values - self.mean_) * factors
        sizes, directions = np.linalg.eigh(standard.T @ standard / len(rows))
        sizes = sizes.clip(min=0) + FLOOR
        shared = (1 - 1 / (np.square(directions) @ (1 / sizes))) * (factors > 0)
        kept = [i for i in np.argsort(-shared, kind="stable")[:MOST_COLUMNS] if shared[i] > LEAST_SHARED]
        self.axes_ = factors[:, None] * (directions * sizes ** (-POWER / 2)) @ directions[kept].T
        return self

    def _values(self, rows: Rows) -> np.ndarray:
        numbers = attributes(self.part, rows)[0]
        return side_by_side([scale.linear(numbers[i]) for i, scale in self.scales_], len(rows))

    def transform(self, rows: Rows) -> np.ndarray:
        found = (self._values(rows).clip(*self.ends_) - self.mean_) @ self.axes_
        return (np.round(found * GRID) / GRID).astype(np.float32)
