"""A number with a unit, or in a phrase: `5 kg`, `36 months`, `about forty`."""

import re
from collections import Counter
from typing import Any

import pandas as pd
from text_to_num import alpha2digit

from oyer.schema import number
from oyer.schema.cells import plain
from oyer.schema.column import Column
from oyer.schema.kind import Kind, Parsed, Sample, parse_distinct

MEASURED = re.compile(r"[<>~≈]? ?(-?\d[\d.,]*)\+? ?([^\W\d_]{1,7}[23]?|°[cf]?)\.?")
IN_A_PHRASE = re.compile(r"((?:^-)?\d+(?:[.,]\d+)*)\+? ?([^\W\d_]+[23]?|°[cf]?)?")
SCORES = {"threescore": "60", "fourscore": "80"}
CALENDAR = {"year": 1, "yr": 1, "month": 1 / 12, "mo": 1 / 12, "week": 1 / 52, "wk": 1 / 52, "day": 1 / 365}
SCALES: tuple[dict[str, float], ...] = (
    CALENDAR,
    {"day": 86_400, "hour": 3600, "hr": 3600, "h": 3600, "minute": 60, "min": 60, "second": 1, "sec": 1, "s": 1},
    {"kg": 1000, "g": 1, "mg": 1e-3, "lb": 453.59237, "oz": 28.349523125},
    {"km": 1000, "m": 1, "cm": 0.01, "mm": 1e-3, "mile": 1609.344, "mi": 1609.344, "ft": 0.3048, "in": 0.0254},
    {"tb": 1e12, "gb": 1e9, "mb": 1e6, "kb": 1e3},
    {"l": 1, "ml": 1e-3},
)


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _factor(unit: str, wanted: str) -> float | None:
    same = 1.0 if unit == wanted else None
    return next((scale[unit] / scale[wanted] for scale in SCALES if unit in scale and wanted in scale), same)


def read_quantity(value: Any, column: Column) -> float | None:
    """In the column's unit, which a bare number has too. With none, as for ages, months and weeks become years."""
    text = plain(value)
    if not isinstance(value, str) or text is None or (not text.startswith("(") and number.readings(text)):
        return number.read_number(value, column)
    text = alpha2digit(re.sub("|".join(SCORES), lambda word: SCORES[word[0]], text), "en", 0)
    text = re.sub(r"\b(60|80) and (\d+)", lambda sum_: str(int(sum_[1]) + int(sum_[2])), text)
    if not (match := IN_A_PHRASE.search(text)):
        raise ValueError(value)
    unit = _singular(match[2] or "")
    if column.unit is None:
        factor: float | None = CALENDAR[unit] if unit in ("month", "week") else 1
    elif (factor := _factor(unit or column.unit, column.unit)) is None:
        raise ValueError(value)
    return (number.read_number(match[1], column) or 0.0) * (factor or 1)


def parse(values: pd.Series, column: Column) -> Parsed:
    if pd.api.types.is_numeric_dtype(values.dtype):
        return number.parse(values, column)
    return parse_distinct(values, lambda value: read_quantity(value, column), "float64")


def _usual_unit(sample: Sample) -> str | None:
    units = Counter[str]()
    for text, count in sample.counts.items():
        units[_singular(match[2]) if (match := MEASURED.fullmatch(text)) else ""] += count
    return (units.most_common(1)[0][0] or None) if units else None


def learn(sample: Sample, column: Column) -> Column:
    digits = (match[1] for match in map(IN_A_PHRASE.search, number.spelt_cells(sample)) if match)
    decimal = column.decimal or number.decimal_mark(digits)
    return column.model_copy(update={"unit": _usual_unit(sample), "decimal": decimal})


def recognise(sample: Sample) -> bool:
    def fits(text: str) -> bool:
        return bool((match := MEASURED.fullmatch(text)) and _factor(_singular(match[2]), unit or ""))

    unit = _usual_unit(sample) if sample.is_text and len(sample.counts) > 1 else None
    # Ordinals and the like, such as 1st or 2b, have endings that only look like units.
    return bool(unit) and sample.mostly(fits) and (sample.share(fits) == 1 or len(sample.counts) > 20)


KIND = Kind(60, recognise, parse, learn, "numbers", example=40, lenient=True)
