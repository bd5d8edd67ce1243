"""The work that depends on one row alone. It is done once, and every fold and model shares it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oyer.data.cleaning import NUMERIC, clean_column, unreadable
from oyer.data.dataset import Dataset, Kind, Part, Spelling
from oyer.features.terms import Terms, count_indices, count_items, count_words

Key = tuple[str, ...]


@dataclass(frozen=True)
class Rows:
    """Prepared columns: arrays of numbers, and Terms. Indexing chooses rows, and copies only what is then read."""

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


def prepare(frame: pd.DataFrame, dataset: Dataset, parts: Iterable[Part], spelling: Spelling | None = None) -> Rows:
    """Clean and count what these parts need. The frame may be raw or clean."""
    parts = list(parts)
    cleaned = {}
    for name in dict.fromkeys(name for part in parts for name in part.columns):
        kind = dataset.columns[name]
        cleaned[name], changes = clean_column(frame[name], kind, spelling or dataset.spelling, "The input")
        if changes.unreadable and kind != "quantity":
            raise unreadable(changes.unreadable, name, kind, "The input")
    prepared: dict[Key, Any] = {}
    for part in sorted(parts, key=lambda part: -part.pairs):
        if part.encoder == "misc":
            for name in part.columns:
                if ("attribute", name) not in prepared:
                    prepared["attribute", name] = _attribute(cleaned[name], dataset.columns[name])
        elif ("words", *part.columns) not in prepared:
            columns = [cleaned[name] for name in part.columns]
            words, pairs = _terms(columns, part, dataset)
            prepared["words", *part.columns], prepared["pairs", *part.columns] = words, pairs
    return Rows(prepared, len(frame))


def _terms(columns: list[np.ndarray], part: Part, dataset: Dataset) -> tuple[Terms, Terms | None]:
    if dataset.columns[part.columns[0]] == "text":
        return count_words(map(" ".join, zip(*columns, strict=True)), dataset.dropped_words, part.pairs > 0)
    return count_indices(columns[0].tolist(), dataset.dropped_words, part.columns[0]), None


def _attribute(values: np.ndarray, kind: Kind) -> np.ndarray | Terms:
    if kind in NUMERIC:
        return values[:, None]
    if kind != "date":
        return count_items(values, split=kind == "list")
    days = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    months = values.astype("datetime64[M]")
    day_of_month = np.floor((values - months) / np.timedelta64(1, "D"))
    month = np.where(np.isnat(values), np.nan, months.astype(np.int64) % 12)
    weekday = (np.floor(days) + 3) % 7
    return np.column_stack([days, month, day_of_month, weekday, days % 1])
