"""Ready-made features: libsvm strings (`12:1 40:3`), or an array of numbers in each cell."""

import re
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from oyer.readers.libsvm import VECTOR
from oyer.schema.cells import COLLECTIONS, as_typed, plain
from oyer.schema.column import Column
from oyer.schema.kind import Kind, Parsed, Sample

# A row of a sparse matrix is an array of this type.
ENTRIES = np.dtype([("index", np.int64), ("value", np.float32)])
PRINTED = re.compile(r"\[\s*-?\.?\d[-+\de.,\s]*\]")


def read_vector(value: Any) -> str | np.ndarray:
    """An array counts from 1, as libsvm does."""
    if isinstance(value, np.ndarray) and value.dtype == ENTRIES:
        return value
    if not isinstance(value, COLLECTIONS):
        if VECTOR.fullmatch(text := as_typed(value)):
            return text
        if plain(text) in (None, "[]"):
            return ""
        if not PRINTED.fullmatch(text):
            raise ValueError(value)
        value = text.strip("[]").replace(",", " ").split()
    return np.nan_to_num(np.asarray(value, dtype=float).ravel()).clip(-1e30, 1e30).astype(np.float32)


def entries(cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (cell["index"], cell["value"]) if cell.dtype == ENTRIES else (np.arange(1, len(cell) + 1), cell)


def parse(values: pd.Series, column: Column) -> Parsed:
    """All strings or, if no cell has a string's entries, all arrays."""
    parsed, cells = Parsed(None), []
    for value in values.tolist():
        try:
            cells.append(read_vector(value))
        except (ValueError, TypeError):
            cells.append("")
            parsed.unreadable[as_typed(value)[:80]] += 1
    if any(isinstance(cell, str) and cell for cell in cells) or all(isinstance(cell, str) for cell in cells):
        spelt = (c if isinstance(c, str) else " ".join(map("{}:{:.9g}".format, *entries(c))) for c in cells)
        parsed.values = pd.array(list(spelt), dtype="str")
    else:
        parsed.values = np.fromiter((np.zeros(0, np.float32) if isinstance(c, str) else c for c in cells), object)
    return parsed


def is_libsvm(sample: Sample) -> bool:
    is_spelt = sample.is_text and not sample.collections and sample.mostly(VECTOR.fullmatch)
    return is_spelt and sample.share(lambda text: " " in text) > 0.5


def recognise(sample: Sample) -> bool:
    if filled := [cell for cell in sample.collections if len(cell)]:
        return len(set(map(len, filled))) == 1 and all(isinstance(item, Number) for item in filled[0])
    return is_libsvm(sample) or (sample.is_text and sample.mostly(PRINTED.fullmatch) and sample.words > 2)


KIND = Kind(11, recognise, parse, form="terms", example="1:0.5")
