"""Dates, with or without a time. One that has a zone is converted to UTC."""

import calendar
import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from oyer.schema.cells import is_long_arrow, plain, typed
from oyer.schema.column import Column
from oyer.schema.kind import AmbiguousError, Kind, Parsed, Sample, settled
from oyer.schema.time import clock

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY, YEAR, CLOCK = r"\d\d?(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)", r"(?P<clock>(?:t|,? |,? at )\d\d?:\d\d.{0,25})?"
NUMERIC = re.compile(rf"(?P<a>\d\d?)(?P<mark>[/.-]) ?(?P<b>\d\d?)(?P=mark) ?{YEAR}{CLOCK}")
YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})[/.年-] ?(?P<month>\d\d?)[/.月-] ?(?P<day>\d\d?)日?{CLOCK}")
MONTH_ONLY = re.compile(r"(?P<year>[12]\d{3})[/-](?P<month>0[1-9]|1[0-2])|(?P<of>0?[1-9]|1[0-2])/(?P<in>[12]\d{3})")
WORDED = re.compile(rf"(?:[a-z]{{3,9}},? )?(?P<day>{DAY}[ ./-]*{MONTH}|{MONTH}(?:[ /-]{DAY})??),?[ /-]{YEAR}{CLOCK}")
# A spreadsheet's count of days, for 1927 to 2064. A column of them is a date only if its name says so.
SERIAL, DATE_NAME = re.compile(r"[1-5]\d{4}(\.\d+)?"), re.compile(r"\b(date|datum|day|dob|birthday|timestamp)\b")
# What comes before a time's minutes, if the cell has a time.
BEGINNING = r"(?si)^(?P<day>.*?)(?:(?:t|,?\s+|,? at )(?P<hour>\d\d?:))?$"
USUAL_CENTURY, SOME_DAY = 1950, "2000-01-01"


def _order(match: re.Match[str]) -> str | None:
    """The order of day and month, if this date shows it."""
    if int(match["b"]) > 12:
        return "month-first"
    return "day-first" if int(match["a"]) > 12 else None


def _spelt_out(text: str, column: Column) -> str:
    """The day with its order and century made plain, so that the parser has nothing to guess; or "" if it is none."""
    if SERIAL.fullmatch(text):
        return str(np.datetime64("1899-12-30") + np.timedelta64(round(float(text) * 86_400), "s"))
    if month := MONTH_ONLY.fullmatch(text):
        return f"{month['year'] or month['in']}-{month['month'] or month['of']}-1"
    if not (match := YEAR_FIRST.fullmatch(text) or NUMERIC.fullmatch(text) or WORDED.fullmatch(text)):
        return ""
    year, first = int(match["year"]), column.century or USUAL_CENTURY
    year = year if len(match["year"]) == 4 else first + (year - first) % 100
    if match.re is WORDED:
        return f"{'' if re.search('[0-9]', match['day']) else '1 '}{match['day']} {year:04}"
    if match.re is YEAR_FIRST:
        number, day = match["month"], match["day"]
    else:
        order = column.dates or _order(match) or ("day-first" if match["mark"] == "." else None)
        if order is None and int(match["a"]) != int(match["b"]):
            raise AmbiguousError("dates", text)
        number, day = (match["a"], match["b"]) if order == "month-first" else (match["b"], match["a"])
    return f"{year:04}-{int(number):02}-{int(day):02}" if int(number) <= 12 else ""


def _days_and_clocks(cells: pd.Series) -> list[tuple[np.ndarray, list[str]]]:
    """Codes and their texts, for each cell's day and for its time or "". A million moments have few of either."""
    if not is_long_arrow(cells):
        cut = [
            (re.match(BEGINNING, start + colon), end)
            for start, colon, end in (c.partition(":") for c in cells.tolist())
        ]
        pairs = [(match["day"], (match["hour"] or "") + end) for match, end in cut if match]
        return [(np.arange(len(cells)), [pair[side] for pair in pairs]) for side in (0, 1)]
    import pyarrow as pa
    from pyarrow import compute

    def joined(*texts: Any) -> Any:
        parts = (pa.scalar(text, pa.large_string()) if isinstance(text, str) else text for text in [*texts, ""])
        return compute.binary_join_element_wise(*parts)

    def coded(texts: Any) -> tuple[np.ndarray, list[str]]:
        found = pa.chunked_array([texts] if isinstance(texts, pa.Array) else texts).dictionary_encode().combine_chunks()
        return found.indices.to_numpy(), found.dictionary.to_pylist()

    if not compute.any(compute.match_substring(texts := pa.chunked_array(cells), ":")).as_py():
        return [coded(texts), (np.zeros(len(cells), dtype=int), [""])]
    # The cells are cut after their first colon, so that the slow pattern meets only their distinct beginnings.
    parts = compute.split_pattern(
        joined(compute.replace_substring(texts, ":", ":\0", max_replacements=1), "\0"), "\0", max_splits=2
    )
    starts, ends = compute.list_element(parts, 0).dictionary_encode().combine_chunks(), compute.list_element(parts, 1)
    found = compute.extract_regex(starts.dictionary, BEGINNING)
    days = found.field("day").dictionary_encode().take(starts.indices)
    return [coded(days), coded(joined(found.field("hour").take(starts.indices), ends))]


def parse(values: pd.Series, column: Column) -> Parsed:
    if values.dtype.kind == "M":
        moments = pd.DatetimeIndex(values)
        return Parsed((moments.tz_convert(None) if moments.tz else moments).as_unit("us").to_numpy())
    cells = typed(values)
    (days, written), (clocks, times) = _days_and_clocks(cells)
    texts = list(map(plain, written))
    # Nanoseconds would narrow the range of years for every other cell.
    times = [re.sub(r"(\.\d{6})\d+", r"\1", time) if "." in time else time for time in times]
    spelt = [*(_spelt_out(text or "", column) for text in texts), *(f"{SOME_DAY} {t.upper()}".strip() for t in times)]
    found = (
        pd.to_datetime(spelt, format="mixed", utc=True, errors="coerce", cache=False)
        .tz_convert(None)
        .as_unit("us")
        .to_numpy()
    )
    offsets = found[len(texts) :] - np.datetime64(SOME_DAY)
    offsets[abs(offsets) > np.timedelta64(2, "D")] = np.timedelta64("NaT", "us")
    moments = found[days] + offsets[clocks]
    lost = np.isnat(moments) & np.array([text is not None for text in texts], dtype=bool)[days]
    return Parsed(moments, unreadable=Counter(cells[lost].tolist() if lost.any() else ()))


def _century(years: set[int]) -> int:
    """The hundred years in which these lie closest together, around a middle from 1940 to 2039."""
    ordered = sorted(years)
    gaps = np.diff([*ordered, ordered[0] + 100])
    start, span = ordered[(gaps.argmax() + 1) % len(ordered)], 100 - gaps.max()
    middle = 1940 + (start + span // 2 - 1940) % 100
    return int(middle - span // 2 - (99 - span) // 2)


def learn(sample: Sample, column: Column) -> Column:
    numeric = [match for match in map(NUMERIC.fullmatch, sample.counts) if match]
    orders = Counter(map(_order, numeric))
    doubtful = orders.pop(None, 0)
    dated = [*numeric, *filter(None, map(WORDED.fullmatch, sample.counts))]
    years = {int(match["year"]) for match in dated if len(match["year"]) == 2}
    if not column.dates and orders and not settled(orders, doubtful * 5):
        raise AmbiguousError("dates", next((match for match in numeric if not _order(match)), numeric[0])[0])
    learned: dict[str, Any] = {"dates": settled(orders, 0), "century": _century(years) if years else None}
    return column.model_copy(update=learned | column.stated)


def _is_date(text: str) -> bool:
    if match := NUMERIC.fullmatch(text):
        # 1.2.10 is more likely a version.
        return min(int(match["a"]), int(match["b"])) in range(1, 13) and (match["mark"] != "." or len(text) >= 8)
    return bool(YEAR_FIRST.fullmatch(text) or WORDED.fullmatch(text) or MONTH_ONLY.fullmatch(text))


def numbers(values: np.ndarray) -> np.ndarray:
    """The time itself, its month, day, weekday and hour."""
    days = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    months = values.astype("datetime64[M]")
    day_of_month = np.floor((values - months) / np.timedelta64(1, "D"))
    month = np.where(np.isnat(values), np.nan, months.astype(np.int64) % 12)
    return np.column_stack([days, month, day_of_month, (np.floor(days) + 3) % 7, days % 1])


def recognise(sample: Sample) -> bool:
    if DATE_NAME.search(sample.name) and sample.column.dtype != "category" and sample.mostly(SERIAL.fullmatch):
        return True
    return sample.column.dtype.kind == "M" or (sample.column.dtype.kind == "O" and sample.mostly(_is_date))


PIECES = (
    ("", lambda days: str(np.datetime64(int(days // 1), "D"))),
    (" (month)", lambda month: calendar.month_name[int(month) + 1]),
    (" (day)", lambda day: str(int(day) + 1)),
    (" (weekday)", lambda day: calendar.day_name[int(day)]),
    (" (hour)", clock),
)
KIND = Kind(20, recognise, parse, learn, "numbers", numbers, "2024-01-31", PIECES)
