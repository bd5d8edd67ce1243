"""One cell at a time: numbers, dates and categories as people write them.

Each reader returns None for a missing value, and raises ValueError for one that it cannot read.
"""

import math
import re
import unicodedata
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser as date_parser
from text_to_num import alpha2digit

# This holds every word that pandas turns into a gap, so a CSV request reads like a JSON one.
MISSING = frozenset(
    {"", "?", "-", "--", ".", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "not known"}
    | {"#n/a", "#n/a n/a", "#na", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"}
)
NUMBER = re.compile(r"([-+]?)[$€£¥]? ?([-+]?)(\d[\d.,' ]*|[.,]\d+)(e[-+]?\d+)? ?[$€£¥%]?(-?)")
NOTATIONS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?![\d.])")
OTHER_DATE = re.compile(
    r"\d{4}[/.-]\d{1,2}[/.-]\d{1,2}|(?=.*\d)(?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
)
SCORES = {"threescore": "60", "fourscore": "80"}
UNITS_PER_YEAR = {"month": 12, "week": 52}


class AmbiguousError(ValueError):
    """The value has two readings. `setting` is the key under `spelling` that chooses between them."""

    def __init__(self, setting: str) -> None:
        self.setting = setting


def plain(value: Any) -> str | None:
    """The value as lower-case text, or None if it is missing."""
    if not isinstance(value, str) and pd.isna(value):
        return None
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return None if text in MISSING else text


def as_typed(value: Any) -> str:
    """A cell of a typed format as the text that its user saw."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(as_typed, value))
    if pd.isna(value):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() and abs(value) < 1e16 else str(value)


def number_readings(text: str) -> dict[str, float]:
    """The number that `plain` text spells, under each decimal mark that fits it."""
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    if not (match := NUMBER.fullmatch(text)):
        return {}
    sign = "-" if "-" in (match[1], match[2], match[5]) else ""
    digits = match[3].strip()
    return {
        mark: float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + (match[4] or ""))
        for mark, notation in NOTATIONS.items()
        if notation.fullmatch(digits)
    }


def read_number(value: Any, decimal: str | None = None) -> float | None:
    if isinstance(value, int | float | np.number) and math.isfinite(value):
        return float(value)
    if (text := plain(value)) is None:
        return None
    readings = number_readings(text)
    if len(readings) == 2 and "," in text and decimal is None:
        raise AmbiguousError("decimal")
    number = readings.get(decimal or ".", next(iter(readings.values()), math.nan))
    if not math.isfinite(number):
        raise ValueError(value)
    return number


def read_quantity(value: Any, decimal: str | None = None) -> float | None:
    """The first number in a phrase, in digits or English words. Months and weeks count as parts of a year."""
    if not isinstance(value, str):
        return read_number(value)
    if (text := plain(value)) is None:
        return None
    if not text.startswith("(") and number_readings(text):
        return read_number(text, decimal)
    text = alpha2digit(re.sub("|".join(SCORES), lambda word: SCORES[word[0]], text), "en", 0)
    text = re.sub(r"\b(60|80) and (\d+)", lambda sum_: str(int(sum_[1]) + int(sum_[2])), text)
    if not (match := re.search(r"((?:^-)?\d+(?:[.,]\d+)*) ?(month|week)?", text)):
        raise ValueError(value)
    return (read_number(match[1], decimal) or 0.0) / UNITS_PER_YEAR.get(match[2], 1)


def date_order(text: str) -> str | None:
    """The order of day and month, if this date shows it."""
    if not (match := NUMERIC_DATE.match(text)):
        return None
    if int(match[3]) > 12:
        return "month-first"
    return "day-first" if int(match[1]) > 12 or match[2] == "." else None


def read_date(value: Any, order: str | None = None) -> datetime | None:
    """A moment with no zone. One that has a zone is converted to UTC."""
    if (text := plain(value)) is None:
        return None
    if isinstance(value, date) or re.match(r"\d{4}-\d\d-\d\d($|[t ]\d\d:[\d:.+z-]+$)", text):
        moment = datetime.fromisoformat(text.upper())
    else:
        numeric = NUMERIC_DATE.match(text)
        if not numeric and not (OTHER_DATE.match(text) and len(text) < 50):
            raise ValueError(value)
        order = date_order(text) or order
        if numeric and order is None and int(numeric[1]) != int(numeric[3]):
            raise AmbiguousError("dates")
        try:
            dayfirst = bool(numeric) and order == "day-first"
            moment = date_parser.parse(text.upper(), default=datetime(2000, 1, 1), dayfirst=dayfirst)
        except OverflowError:
            raise ValueError(value) from None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def read_category(value: Any) -> str | None:
    """Case and spacing do not count, and 7, 7.0 and "07" are one category: requests do not keep them apart."""
    text = plain(value)
    if text and re.fullmatch(r"[-+]?(\d{1,15}\.?\d*|\.\d+)(e[-+]?\d{1,2})?", text):
        return as_typed(float(text))
    return text


def read_list(value: Any) -> str | None:
    items = (read_category(item) for item in re.split("[;|]", as_typed(value)))
    return ";".join(sorted(item for item in items if item)) or None
