"""CSV files that are safe to open in a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from oyer.storage import replacing

# A spreadsheet calculates what starts with one of = + - @. Only a number, a lone sign, or a sign before a plain word
# that is no cell's address calculates nothing, and stays as typed: -1, -1e-05, +ve, =50K.
STARTS_A_FORMULA = r"[\s\x00-\x1f]*[=+@-]"
HARMLESS = r"[-+=]*|[-+]?[\d.,]+([eE][-+]?\d+)?%?|[-+=]\d+[A-Za-z]{1,2}|[-+][a-z]+"


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each cell that a spreadsheet would run."""
    frame = frame.copy()
    for name in frame.select_dtypes(["str", "object"]):
        cells = frame[name].astype("str")
        frame[name] = _defused(cells)
    return frame.set_axis(_defused(pd.Series(frame.columns, dtype="str")), axis=1)


def _defused(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.match(STARTS_A_FORMULA) & ~cells.str.fullmatch(HARMLESS), "'" + cells)


def write_csv(path: Path, batches: Iterable[pd.DataFrame]) -> int:
    """Return the number of rows. The file appears only when the last batch is written."""
    rows = 0
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        for number, batch in enumerate(batches):
            as_text(batch).to_csv(file, header=number == 0, index=False, lineterminator="\n")
            rows += len(batch)
    return rows
