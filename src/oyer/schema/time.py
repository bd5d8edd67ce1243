"""Times of day: `15:17`, `3:17:05 pm`. The value is the time since midnight."""

import re
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from oyer.schema.cells import brief, plain
from oyer.schema.kind import Kind, Sample, parse_distinct

CLOCK = re.compile(r"(?:0 days )?(\d\d?)(?=:| ?[ap])(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?")


def read_time(value: Any) -> timedelta | None:
    if (text := plain(value.time() if isinstance(value, datetime) else value)) is None:
        return None
    if not (match := CLOCK.fullmatch(text)) or int(match[1]) > (12 if match[4] else 24):
        raise ValueError(value)
    hours = int(match[1]) % 12 + 12 * (match[4] == "p") if match[4] else int(match[1])
    return timedelta(hours=hours, minutes=int(match[2] or 0), seconds=float(match[3] or 0))


def recognise(sample: Sample) -> bool:
    def hour(text: str) -> int | None:
        return int(match[1]) if (match := CLOCK.fullmatch(text)) and "days" not in text else None

    is_clock = sample.is_text and sample.mostly(lambda text: hour(text) is not None)
    return is_clock and all((hour(text) or 0) < 24 for text in sample.counts)


def numbers(values: np.ndarray) -> np.ndarray:
    """The hour, and its place on the dial, where midnight is no break."""
    days = values / np.timedelta64(1, "D")
    return np.column_stack([days, np.sin(2 * np.pi * days).round(12), np.cos(2 * np.pi * days).round(12)])


def clock(days: float) -> str:
    return "{}:{:02}".format(*divmod(round(days * 24 * 60), 60))


KIND = Kind(
    21,
    recognise,
    lambda values, column: parse_distinct(values, read_time, "timedelta64[us]"),
    form="numbers",
    numbers=numbers,
    example="15:30",
    pieces=(("", clock), (" (sine)", brief), (" (cosine)", brief)),
)
