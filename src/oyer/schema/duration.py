"""Lengths of time: `2 days 03:00:00`, `37:30`, `1h 30m`, `PT90M`."""

import re
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from oyer.schema.cells import brief, plain
from oyer.schema.column import Column
from oyer.schema.kind import Kind, Parsed, Sample, parse_distinct

UNIT = r"\d+(?:\.\d+)? ?(?:days?|d|hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s)"
TWO_PARTS = re.compile(r"\d+:[0-5]\d")
SPELT = re.compile(rf"(?:-?\d+ days?,? \+?)?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?|-?p[\d.dthms]{{2,}}|-?(?:{UNIT},? ?)+")


def read_duration(value: Any, column: Column) -> np.timedelta64 | None:
    if not isinstance(value, timedelta):
        if (text := plain(value)) is None:
            return None
        if not SPELT.fullmatch(text):
            raise ValueError(value)
        if TWO_PARTS.fullmatch(text):
            text = f"0:{text}" if column.unit == "minute" else f"{text}:00"
        value = text.upper() if "p" in text else re.sub(r"(?<=[\d ])d\b", "D", re.sub(r"(hr|min|sec)s", r"\1", text))
    return np.timedelta64(pd.Timedelta(value).as_unit("us").to_timedelta64(), "us")


def parse(values: pd.Series, column: Column) -> Parsed:
    if values.dtype.kind == "m":
        return Parsed(pd.TimedeltaIndex(values).as_unit("us").to_numpy())
    return parse_distinct(values, lambda value: read_duration(value, column), "timedelta64[us]")


def learn(sample: Sample, column: Column) -> Column:
    """Beside `1:02:10`, `59:30` starts with minutes. By itself it starts with hours."""
    colons = {text.count(":") for text in sample.counts}
    return column.model_copy(update={"unit": "minute"}) if {1, 2} <= colons else column


def recognise(sample: Sample) -> bool:
    """Numbers that each have a single unit are quantities: `5 m` may be a length."""
    if sample.column.dtype.kind == "m":
        return True
    is_spelt = sample.is_text and sample.mostly(SPELT.fullmatch)
    return is_spelt and not all(
        re.fullmatch(rf"-?{UNIT}|p\d+", text) or not SPELT.fullmatch(text) for text in sample.counts
    )


def numbers(values: np.ndarray) -> np.ndarray:
    return values[:, None] / np.timedelta64(1, "s")


KIND = Kind(22, recognise, parse, learn, "numbers", numbers, "1:30:00", (("", lambda seconds: f"{brief(seconds)} s"),))
