"""CSV files that are safe to open in a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from oyer.storage import replacing

# A sign or `=` followed by an operation. Labels such as -1, +ve and =50K calculate nothing, and stay as typed.
FORMULA = r"(?s)^\s*[=+@-].*(?:\w\s*[(|!*/&^]|[\d)]\s*[-+]\s*\d.*[(=])|^\s*=.*[\w)]\s*[-+]|^\s*=[A-Za-z]+\d+$"


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each cell that a spreadsheet would run."""
    frame = frame.copy()
    for name in frame.select_dtypes(["str", "object"]):
        cells = frame[name].astype("str")
        frame[name] = cells.mask(cells.str.contains(FORMULA), "'" + cells)
    return frame


def write_csv(path: Path, batches: Iterable[pd.DataFrame]) -> int:
    """Return the number of rows. The file appears only when the last batch is written."""
    rows = 0
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        for number, batch in enumerate(batches):
            as_text(batch).to_csv(file, header=number == 0, index=False, lineterminator="\n")
            rows += len(batch)
    return rows
