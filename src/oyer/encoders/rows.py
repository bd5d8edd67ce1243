"""The work that depends on one row alone. It is done once, and every fold and model shares it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oyer.encoders.terms import keys_of

Key = tuple[str, ...]
UNITS = ("units",)


@dataclass(frozen=True)
class Rows:
    """Prepared columns: arrays of numbers, and Terms. Indexing chooses rows, and copies only what is then read.

    A key is a sort of work and the names of its columns. Training rows also have their SplitPlan's UNITS.
    """

    prepared: dict[Key, Any]
    size: int
    chosen: np.ndarray | None = None

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rows: np.ndarray) -> "Rows":
        if np.array_equal(rows, np.arange(self.size)):
            return self
        return Rows(self.prepared, len(rows), rows if self.chosen is None else self.chosen[rows])

    def batches(self, most: int) -> list["Rows"]:
        """No rows are one empty batch."""
        if self.size <= most:
            return [self]
        return [self[some] for some in np.array_split(np.arange(self.size), self.size // most + 1)]

    def get(self, *key: str) -> Any:
        found = self.prepared.get(key)
        return found if found is None or self.chosen is None else found[self.chosen]


@dataclass(frozen=True)
class Vectors:
    """Word vectors, in the order of their words' keys. `places` are their lines in the file, commonest words first."""

    keys: np.ndarray
    matrix: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Vectors":
        keys = keys_of(table.index)
        order = np.argsort(keys)
        return cls(keys[order], table.to_numpy(dtype=np.float32)[order], order)
