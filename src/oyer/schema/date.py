"""Dates, with or without a time. One that has a zone is converted to UTC."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from oyer.schema.cells import distinct, plain
from oyer.schema.column import Column
from oyer.schema.kind import AmbiguousError, Kind, Parsed, Sample, settled

ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d:?\d\d)?)?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
DAY, YEAR, CLOCK = r"\d\d?(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)", r"(?P<clock>(?:t|,? |,? at )\d\d?:\d\d.{0,25})?"
NUMERIC = re.compile(rf"(?P<a>\d\d?)(?P<mark>[/.-]) ?(?P<b>\d\d?)(?P=mark) ?{YEAR}{CLOCK}")
YEAR_FIRST = re.compile(rf"(?P<year>\d{{4}})[/.年-] ?(?P<month>\d\d?)[/.月-] ?(?P<day>\d\d?)日?{CLOCK}")
MONTH_ONLY = re.compile(r"(?P<year>[12]\d{3})[/-](?P<month>0[1-9]|1[0-2])|(?P<of>0?[1-9]|1[0-2])/(?P<in>[12]\d{3})")
WORDED = re.compile(rf"(?:[a-z]{{3,9}},? )?(?P<day>{DAY}[ ./-]*{MONTH}|{MONTH}(?:[ /-]{DAY})??),?[ /-]{YEAR}{CLOCK}")
USUAL_CENTURY = 1950


def _order(match: re.Match[str]) -> str | None:
    """The order of day and month, if this date shows it."""
    if int(match["b"]) > 12:
        return "month-first"
    return "day-first" if int(match["a"]) > 12 else None


def _spelt_out(text: str, column: Column) -> str:
    """The date with its order and century made plain, so that the parser has nothing to guess; or "" if it is none."""
    if month := MONTH_ONLY.fullmatch(text):
        return f"{month['year'] or month['in']}-{month['month'] or month['of']}-1"
    if not (match := YEAR_FIRST.fullmatch(text) or NUMERIC.fullmatch(text) or WORDED.fullmatch(text)):
        return ""
    year, first = int(match["year"]), column.century or USUAL_CENTURY
    year = year if len(match["year"]) == 4 else first + (year - first) % 100
    # Nanoseconds would narrow the range of years for every other cell.
    clock = re.sub(r"(\.\d{6})\d+", r"\1", re.sub(r"^\D+", " ", match["clock"] or "")).upper()
    if match.re is WORDED:
        return f"{'' if re.search('[0-9]', match['day']) else '1 '}{match['day']} {year:04}{clock}"
    if match.re is YEAR_FIRST:
        number, day = match["month"], match["day"]
    else:
        order = column.dates or _order(match) or ("day-first" if match["mark"] == "." else None)
        if order is None and int(match["a"]) != int(match["b"]):
            raise AmbiguousError("dates", text)
        number, day = (match["a"], match["b"]) if order == "month-first" else (match["b"], match["a"])
    return f"{year:04}-{int(number):02}-{int(day):02}{clock}" if int(number) <= 12 else ""


def parse(values: pd.Series, column: Column) -> Parsed:
    if values.dtype.kind == "M":
        moments = pd.DatetimeIndex(values)
        return Parsed((moments.tz_convert(None) if moments.tz else moments).as_unit("us").to_numpy())
    if isinstance(values.dtype, pd.StringDtype):
        codes, cells = pd.factorize(values)
        texts, odd = cells.to_numpy(dtype=object), np.flatnonzero(~cells.str.fullmatch(ISO))
    else:
        codes, uniques = distinct(values)
        texts, odd = np.array([*uniques, None], dtype=object)[:-1], np.arange(len(uniques))
    originals, gaps = texts.copy(), np.zeros(len(texts), dtype=bool)
    for place in odd:
        text = plain(texts[place])
        gaps[place], texts[place] = text is None, _spelt_out(text or "", column)
    found = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce").tz_convert(None).as_unit("us").to_numpy()
    lost, counts = np.flatnonzero(np.isnat(found) & ~gaps), np.bincount(codes + 1)[1:]
    unreadable = Counter({str(originals[place]): int(counts[place]) for place in lost})
    return Parsed(np.append(found, np.datetime64("NaT", "us"))[codes], unreadable=unreadable)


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
    return sample.column.dtype.kind == "M" or (sample.column.dtype.kind == "O" and sample.mostly(_is_date))


KIND = Kind(20, recognise, parse, learn, "numbers", numbers, example="2024-01-31")
