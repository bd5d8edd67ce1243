"""Where the table is among the rows of a sheet or a delimited file."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oyer.errors import UserError, quote
from oyer.readers.limits import check_limit
from oyer.readers.names import check_names, column_key

POSITIONS = ("first", "last")
HEAD_ROWS = 40
NUMBER = re.compile(r"\W*\d[\d.,' ]*(e[-+]?\d+)?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """What is known about a table beforehand. `header` names the columns of a file that has no header row."""

    target: str
    known: tuple[str, ...] = ()
    header: tuple[str, ...] | None = None
    vector: str = "features"
    sheet: str | None = None
    encoding: str | None = None
    likely_encoding: str | None = None

    def matches(self, cells: Iterable[str]) -> int:
        return len({column_key(name) for name in (self.target, *self.known)} & set(map(column_key, cells)))


def numbered_header(width: int, target: str) -> tuple[str, ...]:
    features = [f"x{number}" for number in range(1, width)]
    return ("label", *features) if target == "first" else (*features, "label")


def find_header(rows: list[list[str]], layout: Layout, where: object) -> tuple[list[str], int]:
    """The column names, and the place of the first row of data, from the first rows that are not empty."""
    if not rows:
        raise UserError(f"{where} is empty.")
    check_limit("columns", max(map(len, rows)), where, "Wide sparse data can go in libsvm form.")
    counts = [sum(bool(text.strip()) for text in cells) for cells in rows]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    # A title or a note above the table has a cell or two, where the table has more.
    top = next((i for i, count in enumerate(counts) if count > min(2, max(counts) - 1)), 0)
    named = max(range(len(rows)), key=lambda i: (layout.matches(rows[i]), counts[i] >= counts[top], -i))
    # A name that recurs below it, but for in a repeated header, is a value.
    below = [row for row in rows[named + 1 :] if row != rows[named] and named != top]
    matches = layout.matches(text for i, text in enumerate(rows[named]) if all(r[i : i + 1] != [text] for r in below))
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
        return names + [f"Unnamed: {position}" for position in range(len(names), width)], top
    names = [text.strip() or f"Unnamed: {position}" for position, text in enumerate(rows[top])]
    check_names(names, where, " or, if the file has no header, give the target as `first` or `last`")
    return names, top + 1 + _are_units(rows[top + 1 :])


def _are_units(rows: list[list[str]]) -> bool:
    """Whether the first of these rows has no digit, and a unit or a dash over every column of numbers."""
    columns = zip(*rows, strict=False) if len(rows) > 5 else ()
    over = [
        column[0].strip()
        for column in columns
        if all(map(NUMBER.fullmatch, filter(None, column[1:]))) and any(column[1:])
    ]
    units = {text.lower() for text in over} - {"", "-", "?", "na", "n/a", "nan", "null", "none"}
    is_marked = any(re.search(r"[(\[%°$€£]", text) for text in units)
    return not any(map(NUMBER.fullmatch, over)) and (len(units) > 1 or is_marked)


def _is_title(cells: list[str]) -> bool:
    return not any(map(str.strip, cells[1:])) and not NUMBER.fullmatch(cells[0])


def _looks_like_header(rows: list[list[str]]) -> bool:
    """Words that stand over a column of numbers or, where there is none, over values that all recur."""
    columns = [c for c in zip(*rows, strict=False) if len(c) > 2 and re.search(r"\w", c[0]) and c[0] != "NA"]
    if numeric := [c for c in columns if sum(bool(NUMBER.fullmatch(text)) for text in c[1:]) >= 0.75 * len(c[1:])]:
        return not any(NUMBER.fullmatch(column[0]) for column in numeric)
    coarse = [column for column in columns if len(set(column[1:])) * 5 <= len(column)]
    return bool(coarse) and all(column[0] not in column[1:] for column in columns)


def data_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows that are neither empty nor the header again."""
    others = np.arange(len(frame))
    # The last column is most often the label, which has the fewest gaps.
    for name in reversed(frame.columns):
        cells = frame[name] if len(others) == len(frame) else frame[name].iloc[others]
        texts = cells.astype("str").fillna("").str.strip(" \t\N{BYTE ORDER MARK}")
        if not len(others := others[texts.isin(["", name, name.lower(), name.upper()]).to_numpy()]):
            return frame
    return frame.drop(index=frame.index[others])


def check_totals(frame: pd.DataFrame, last_line: str) -> None:
    first = frame.iloc[:, 0]
    is_total = len(first) and column_key(first.iloc[-1]).rstrip(":") in ("total", "totals", "grand total", "sum")
    if is_total and (first == first.iloc[-1]).sum() == 1:
        raise UserError(f"{last_line}: {quote(first.iloc[-1])} starts a row of totals. Remove that row.")
