"""What a column kind declares, and what the kinds share."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from oyer.readers.names import column_key
from oyer.schema.cells import COLLECTIONS, as_typed, brief, distinct, plain
from oyer.schema.column import Column

SAMPLED_ROWS = 3000


class AmbiguousError(Exception):
    """The value has two readings. `setting` is the key under `spelling` that chooses between them."""

    def __init__(self, setting: str, value: object) -> None:
        self.setting, self.value = setting, value


@dataclass
class Parsed:
    """A column's values, and how often a cell was rewritten, could not be read, or was read against the spelling."""

    values: Any
    changed: Counter[tuple[str, str]] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)
    odd: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Sample:
    """A training column, and some of its cells that are not empty. Kinds are guessed from those."""

    column: pd.Series
    values: pd.Series

    @classmethod
    def of(cls, column: pd.Series) -> "Sample":
        filled = column
        if (step := len(column) // SAMPLED_ROWS) > 1:
            # Arrow would join all of a column's chunks to take rows by number.
            drawn = np.zeros(len(column), dtype=bool)
            drawn[np.random.default_rng(0).choice(len(column), SAMPLED_ROWS, replace=False)] = True
            filled = column[drawn]
        if step > 1 and (filled.isna() | (filled.astype("str") == "")).mean() > 0.9:
            filled = column[column.notna() & (column.astype("str") != "")][:SAMPLED_ROWS]
        return cls(column, filled.dropna())

    @cached_property
    def counts(self) -> Counter[str]:
        """The folded cells, but for gaps."""
        codes, uniques = distinct(self.values)
        found = Counter[str]()
        for text, count in zip(map(plain, uniques), np.bincount(codes + 1)[1:].tolist(), strict=True):
            if text:
                found[text] += count
        return found

    @property
    def name(self) -> str:
        """The column's name as lower-case words."""
        return column_key(re.sub("(?<=[a-z])(?=[A-Z])|_", " ", str(self.column.name)))

    @property
    def is_text(self) -> bool:
        """Whether only the cells' spelling can tell what they are."""
        return isinstance(self.column.dtype, pd.StringDtype) or self.column.dtype == object

    @cached_property
    def collections(self) -> list[Any]:
        return (
            [cell for cell in self.values.array if isinstance(cell, COLLECTIONS)] if self.values.dtype == object else []
        )

    @cached_property
    def words(self) -> float:
        """The mean number of words in a cell. Each Chinese or Japanese character is one."""
        return self.share(lambda text: text.count(" ") + 1 + len(re.findall("[\u3040-\u9fff]", text)), int)

    def share(self, fits: Callable[[str], Any], weigh: Callable[[Any], int] = bool) -> float:
        return sum(weigh(fits(text)) * count for text, count in self.counts.items()) / max(self.counts.total(), 1)

    def mostly(self, fits: Callable[[str], Any]) -> bool:
        """Whether nine cells in ten fit or, of a few, all but one."""
        total = self.counts.total()
        room = max(0.1 * total, total > 3)
        for text, count in self.counts.items():
            if not fits(text) and (room := room - count) < 0:
                return False
        return total > 0


@dataclass(frozen=True)
class Kind:
    """A column gets the kind of lowest `rank` that recognises it, and `learn` then fills in its settings.

    `parse` reads each cell by itself, and leaves clean values as they are. `form` is what encoders make of them:
    the columns that `numbers` gives, counts of levels, or counts of terms. `example` is a made-up cell.
    `pieces` has, for each of those columns, the end of its name and how one of its values is written.
    """

    rank: int
    recognise: Callable[[Sample], bool]
    parse: Callable[[pd.Series, Column], Parsed] = lambda values, column: Parsed(values)
    learn: Callable[[Sample, Column], Column] = lambda sample, column: column
    form: Literal["numbers", "levels", "terms"] | None = None
    numbers: Callable[[np.ndarray], np.ndarray] = lambda values: values[:, None]
    example: Any = "a"
    pieces: tuple[tuple[str, Callable[[float], str]], ...] = (("", brief),)
    # Whether any share of unreadable cells may count as gaps.
    lenient: bool = False


def parse_distinct(values: pd.Series, read: Callable[[Any], Any], dtype: str) -> Parsed:
    """Call `read` once for each distinct cell. It returns None for a gap, and raises ValueError if it cannot read."""
    codes, uniques = distinct(values)
    parsed, found = Parsed(None), []
    for value, count in zip(uniques, np.bincount(codes + 1)[1:].tolist(), strict=True):
        try:
            found.append(read(value))
        except ValueError:
            found.append(None)
            parsed.unreadable[as_typed(value)] += count
        else:
            if isinstance(value, str) and value != (result := as_typed(found[-1])):
                parsed.changed[value, result or "missing"] += count
    parsed.values = (pd.array if dtype == "str" else np.array)([*found, None], dtype=dtype).take(codes)
    return parsed


def settled(votes: Counter[Any], doubtful: int) -> Any:
    """The reading that the cells show, if enough of them do. One odd cell does not decide for a whole column."""
    choice, count = (votes.most_common(1) or [(None, 0)])[0]
    return choice if count >= 0.9 * votes.total() and count >= min(3, doubtful / 20) else None
