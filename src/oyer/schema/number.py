"""Numbers as people write them: `1,234.5`, `1.234,5`, `USD 12`, `12%`, `(3)`, `inf`."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from oyer.schema.cells import is_long_arrow, plain
from oyer.schema.column import Column
from oyer.schema.kind import AmbiguousError, Kind, Parsed, Sample, parse_distinct, settled

CURRENCY = (
    r"(?:[a-z]{0,2}[$¢-¥฿\u20a0-\u20cf]|usd|eur|gbp|jpy|cny|rmb|inr|chf|cad|aud|nzd|hkd|sgd|sek|nok|dkk|pln|czk|huf|"
    r"ron|rub|uah|try|brl|mxn|ars|clp|zar|ngn|kes|egp|aed|sar|ils|krw|idr|myr|thb|vnd|pkr|rs\.?|rp|kr\.?|zł|kč|円|元)"
)
NUMBER = re.compile(rf"([-+]?){CURRENCY}? ?([-+]?)(\d[\d.,' ]*|[.,]\d+)(e[-+]?\d+)? ?(?:{CURRENCY}|%)?(-?)")
NOTATIONS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
PLAIN = re.compile(r"-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})")
INFINITY = re.compile(r"([-+]?)(inf|infinity|∞)")
# A name that says that its numbers only label things.
CODE_NAME = re.compile(r"\b(id|zip|zipcode|postcode|plz|code)$")


@lru_cache(maxsize=20_000)
def readings(text: str) -> dict[str, float]:
    """The number that folded text spells, under each decimal mark that fits it."""
    if PLAIN.fullmatch(text):
        return {".": float(text)}
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if not (match := NUMBER.fullmatch(text)):
        return dict.fromkeys(NOTATIONS, float(f"{match[1]}inf")) if (match := INFINITY.fullmatch(text)) else {}
    sign = "-" if "-" in (match[1], match[2], match[5]) else ""
    digits = match[3].strip()
    return {
        mark: float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + (match[4] or ""))
        for mark, notation in NOTATIONS.items()
        if notation.fullmatch(digits)
    }


def read_number(value: Any, column: Column) -> float | None:
    if isinstance(value, Number):
        return float(value)  # type: ignore[arg-type]
    if (text := plain(value)) is None:
        return None
    found = readings(text) or ({".": float(text == "true")} if text in ("true", "false") else {})
    if len(numbers := set(found.values())) < 2:
        return numbers.pop() if numbers else float(f"not {text}")
    # The cell is like 1.234 or 1,234.
    if not column.thousands:
        return min(numbers, key=abs)
    if column.decimal is None and "," in text:
        raise AmbiguousError("decimal", value)
    return found[column.decimal or "."]


def parse(values: pd.Series, column: Column) -> Parsed:
    if pd.api.types.is_numeric_dtype(values.dtype):
        return Parsed(values.to_numpy(dtype=float, na_value=np.nan))
    if is_long_arrow(values):
        numbers, rest = _plain_numbers(values, column.decimal or ".")
    else:
        numbers, rest = np.full(len(values), np.nan), np.ones(len(values), dtype=bool)
    if not rest.any():
        return Parsed(numbers)
    parsed = parse_distinct(values if rest.all() else values[rest], lambda value: read_number(value, column), "float64")
    numbers[rest], parsed.values = parsed.values, numbers
    parsed.changed = Counter({pair: n for pair, n in parsed.changed.items() if not _is_bare(pair[0], column)})
    for (cell, _), count in parsed.changed.items() if column.decimal else ():
        if (found := readings(plain(cell) or "")) and column.decimal not in found:
            parsed.odd[cell] = count
    # Where the other mark is usual, a cell with two readings is probably spelt that way too.
    if column.thousands and parsed.odd.total() > max(2, len(values) / 20):
        for cell in values.dropna().unique():
            if isinstance(cell, str) and len(set(readings(plain(cell) or "").values())) == 2:
                raise AmbiguousError("decimal", cell)
    return parsed


def _is_bare(cell: str, column: Column) -> bool:
    """Whether reading it changes nothing worth a note."""
    return bool(re.fullmatch(rf"-?[0-9]+([{column.decimal or '.'}][0-9]+)?", cell))


def _plain_numbers(values: pd.Series, mark: str) -> tuple[np.ndarray, np.ndarray]:
    """The cells that are bare digits and a decimal mark, cast by Arrow; and a flag for each of the others."""
    import pyarrow as pa
    from pyarrow import compute

    cells = pa.chunked_array(values)
    numbers, rest, end = np.empty(len(cells)), np.zeros(len(cells), dtype=bool), 0
    for chunk in cells.chunks:
        rows, found = slice(end, end := end + len(chunk)), None
        with contextlib.suppress(pa.ArrowInvalid):
            empty = compute.equal(chunk, "")
            filled = compute.if_else(empty, None, chunk) if empty.true_count else chunk
            found = filled.cast(pa.float64()) if mark == "." else None
        if found is None:
            is_plain = compute.match_substring_regex(chunk, rf"^-?[0-9]+([{mark}][0-9]+)?$").fill_null(False)
            found = compute.replace_substring(compute.if_else(is_plain, chunk, None), ",", ".").cast(pa.float64())
            rest[rows] = ~np.array(is_plain)
        numbers[rows] = found.to_numpy(zero_copy_only=False)
    return numbers, rest


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that these folded cells show. Raises AmbiguousError if some need it, and they do not agree on one."""
    votes, doubtful, whole = Counter[str](), [], False
    for text in texts:
        found = readings(text)
        if len(found) == 1:
            votes.update(found.keys())
        elif len(set(found.values())) == 2:
            doubtful.append(text)
        whole |= text.isdigit() and len(text) > 1
    mark = settled(votes, len(doubtful))
    # By itself 1.234 is a decimal. Among whole numbers it may well be a thousand.
    if doubtful and mark is None and (whole or "," in votes):
        raise AmbiguousError("decimal", doubtful[0])
    return str(mark) if mark else None


def spelt_cells(sample: Sample) -> list[str]:
    """The distinct cells that are text. A typed number says nothing about spelling."""
    if sample.values.dtype != object:
        return list(sample.counts) if sample.is_text else []
    return list({text for cell in sample.values.array if isinstance(cell, str) and (text := plain(cell))})


def learn(sample: Sample, column: Column) -> Column:
    return column if column.decimal else column.model_copy(update={"decimal": decimal_mark(spelt_cells(sample))})


def is_numeric(sample: Sample) -> bool:
    return sample.column.dtype.kind in "iuf" or (sample.is_text and sample.mostly(readings))


def is_whole(sample: Sample) -> bool:
    return sample.mostly(lambda text: text.lstrip("-").removesuffix(".0").isdigit())


def recognise(sample: Sample) -> bool:
    """Whole numbers are codes if their name says so, if they keep leading zeros, or if they recur as codes do."""
    if not is_numeric(sample) or not is_whole(sample):
        return is_numeric(sample)
    padded = sample.share(lambda text: re.fullmatch(r"0\d\d+", text)) > 0.02
    return not (padded or CODE_NAME.search(sample.name) or _are_serial_codes(sample))


def _are_serial_codes(sample: Sample) -> bool:
    """Long numbers that were handed out in runs, of which a few are common, whatever their neighbours are.

    Amounts that recur lie far apart, and the counts of a measurement's values rise and fall together.
    """
    if sample.share(lambda text: len(text) >= 5) < 0.75 or len(sample.counts) < 20:
        return False
    values, counts = np.unique(pd.to_numeric(sample.column[:50_000], errors="coerce").dropna(), return_counts=True)
    if len(values) < 20 or len(values) > counts.sum() / 3 or (np.diff(values) < 10).mean() < 0.15:
        return False
    is_skewed = np.sort(counts)[-len(counts) // 10 :].sum() > 0.4 * counts.sum()
    return bool(is_skewed and np.corrcoef(np.log(counts[1:]), np.log(counts[:-1]))[0, 1] < 0.5)


def runs_high(values: np.ndarray) -> bool:
    """Whether a cell with a thousands mark would be at home among these values."""
    return bool(np.isnan(values).all() or (((values >= 100) | (values <= -100)) & np.isfinite(values)).any())


KIND = Kind(40, recognise, parse, learn, "numbers", example=1)
