"""Rows of cells, as in a sheet or a delimited file, to tables: finds the header, and passes over empty rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from oyer.data.dataset import Dataset, column_key
from oyer.data.limits import check_limit
from oyer.data.values import number_readings, plain
from oyer.errors import UserError, listing, quote

Line = tuple[int, list[str]]
BATCH_CELLS, BATCH_CHARACTERS = 400_000, 16_000_000
POSITIONS = ("first", "last")


@dataclass(frozen=True)
class Layout:
    """What is known about a table beforehand. `header` names the columns of a file that has no header row."""

    target: str
    known: tuple[str, ...] = ()
    header: tuple[str, ...] | None = None
    vector: str = "features"

    @classmethod
    def of(cls, dataset: Dataset) -> "Layout":
        vector = next((name for name, kind in dataset.columns.items() if kind in ("counts", "vector")), "features")
        return cls(dataset.target, tuple(dataset.columns), dataset.header, vector)

    def matches(self, cells: Iterable[str]) -> int:
        return len({column_key(name) for name in (self.target, *self.known)} & set(map(column_key, cells)))


def numbered_header(width: int, target: str) -> tuple[str, ...]:
    features = [f"x{number}" for number in range(1, width)]
    return ("label", *features) if target == "first" else (*features, "label")


def tabulate(lines: Iterable[Line], layout: Layout, where: object) -> Iterator[pd.DataFrame]:
    filled = (line for line in lines if any(map(str.strip, line[1])))
    head = list(islice(filled, 40))
    if not head:
        raise UserError(f"{where} is empty.")
    check_limit("columns", max(len(cells) for _, cells in head), where, "Wide sparse data can go in libsvm form.")
    names, start = _header(head, layout, where)
    batch: list[list[str]] = []
    size = 0
    for number, cells in chain(head[start:], filled):
        if len(batch) * len(names) >= BATCH_CELLS or size >= BATCH_CHARACTERS:
            yield pd.DataFrame(batch, columns=names, dtype="str")
            batch, size = [], 0
        batch.append(cells if len(cells) == len(names) else _fit(cells, len(names), f"{where}, line {number}"))
        size += len("".join(cells))
    if batch and _is_total(batch):
        raise UserError(f"{where}, line {number}: {quote(batch[-1][0])} starts a row of totals. Remove that row.")
    yield pd.DataFrame(batch, columns=names, dtype="str")


def _header(head: list[Line], layout: Layout, where: object) -> tuple[list[str], int]:
    """The column names, and the place in `head` of the first row of data."""
    rows = [cells for _, cells in head]
    counts = [sum(bool(text.strip()) for text in cells) for cells in rows]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    # A title or a note above the table has a cell or two, where the table has more.
    top = next((i for i, count in enumerate(counts) if count > min(2, max(counts) - 1)), 0)
    named = max(range(len(rows)), key=lambda i: (layout.matches(rows[i]), counts[i] >= counts[top], -i))
    # A name that recurs below it is a value.
    matches = layout.matches(
        t for i, t in enumerate(rows[named]) if named == top or all(r[i : i + 1] != [t] for r in rows[named + 1 :])
    )
    positional = layout.target in POSITIONS and not layout.known
    if matches > (1 if layout.header else 0) and not (positional and named > top):
        top = named
    elif layout.header or (positional and not _looks_like_header(rows[top:])):
        # Here a row of the full width with gaps is data, unless all it has is one leading phrase.
        top = next(i for i, row in enumerate(rows) if i == top or (len(row) == width and not _is_title(row)))
        names = list(layout.header or numbered_header(width, layout.target))
        if width == len(names) - 1:
            names.remove(layout.target)
        elif width < len(names) or counts[top] > len(names):
            raise UserError(f"{where} has {width} columns and no header, but the training data has {len(names)}.")
        return names, top
    names = [text.strip() or f"Unnamed: {position}" for position, text in enumerate(rows[top])]
    check_names(names, where)
    return names, top + 1


def check_names(names: Iterable[str], where: object) -> None:
    if twice := [name for name, count in Counter(map(column_key, names)).items() if count > 1]:
        raise UserError(
            f"{where} has more than one column named {listing(twice)}. Rename one or, if the file has no header, "
            "give the target as `first` or `last`."
        )


def _is_number(text: str) -> bool:
    return bool(number_readings(plain(text) or ""))


def _is_title(cells: list[str]) -> bool:
    return not any(map(str.strip, cells[1:])) and not _is_number(cells[0])


def _looks_like_header(rows: list[list[str]]) -> bool:
    """Words that stand over a column of numbers or, where there is none, over values that all recur."""
    columns = [column for column in zip(*rows, strict=False) if len(column) > 2 and plain(column[0])]
    if numeric := [column for column in columns if all(_is_number(text) or not plain(text) for text in column[1:])]:
        return not any(_is_number(column[0]) for column in numeric)
    coarse = [column for column in columns if len(set(column[1:])) * 5 <= len(column)]
    return bool(coarse) and all(column[0] not in column[1:] for column in columns)


def _fit(cells: list[str], width: int, where: str) -> list[str]:
    """A row that is too long only by trailing or doubled separators."""
    filled = [text for text in cells if text.strip()]
    if len(filled) == width:
        return filled
    if len(cells) > width and not any(map(str.strip, cells[width:])):
        return cells[:width]
    raise UserError(
        f"{where} has {len(cells)} cells where the table has {width}: {listing(cells, 5)}. "
        "Complete or remove the line, and put quotes around any cell that holds the separator."
    )


def _is_total(rows: list[list[str]]) -> bool:
    first = column_key(rows[-1][0]).rstrip(":")
    return first in ("total", "totals", "grand total", "sum") and all(row[0] != rows[-1][0] for row in rows[:-1])
