"""Single cells, of any type, as text."""

import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "not known"}
    | {"#n/a", "#n/a n/a", "#na", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


def brief(value: float, digits: int = 4) -> str:
    """With that many digits that count, and an exponent only beyond a dozen zeros."""
    if not 1e-12 < abs(value) < 1e15:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def as_typed(value: Any) -> str:
    """A cell as the text that its user saw. A gap is ""."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, COLLECTIONS):
        return ";".join(map(as_typed, value))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    is_whole = isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16
    return str(int(value)) if is_whole else str(value)


def folded(value: Any) -> str:
    """The cell as lower-case text with single spaces."""
    text = value if isinstance(value, str) else as_typed(value)
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def plain(value: Any) -> str | None:
    """The folded cell, or None if it is a gap or a word for one."""
    return None if (text := folded(value)) in MISSING else text


def is_long_arrow(values: pd.Series) -> bool:
    """Whether Arrow holds these strings, and they are enough to repay its calls. A served model has no Arrow."""
    return len(values) > 50 and isinstance(values.dtype, pd.StringDtype) and values.dtype.storage == "pyarrow"


def distinct(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's code, and the value of each code. Code -1 is a gap."""
    if len(values) == 1 and isinstance(cell := values.array[0], str):
        return np.zeros(1, dtype=int), [cell]
    if values.dtype == object:
        # Collections cannot be hashed, and True would hash like 1.
        cells = [as_typed(v) if isinstance(v, (*COLLECTIONS, bool, dict)) else v for v in values.array]
        values = pd.Series(cells, dtype=object)
    codes, uniques = pd.factorize(values)
    return codes, uniques.tolist()


def typed(values: pd.Series) -> pd.Series:
    """The cells as the text that was typed, with "" for a gap."""
    if is_long_arrow(values):
        return values.astype("str").fillna("").str.strip()
    codes, uniques = distinct(values)
    return pd.Series(pd.array([*map(as_typed, uniques), ""], dtype="str").take(codes), index=values.index)


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """A number for each row of a clean table, which equal rows share."""
    arrays = {
        name: [np.asarray(cell).tobytes() for cell in frame[name]] for name in frame if frame[name].dtype == object
    }
    columns = frame.assign(**arrays) if frame.shape[1] else frame.assign(nothing=0)
    return np.asarray(pd.util.hash_pandas_object(columns, index=False))
