"""One of a set of levels. Any column that is nothing else is a category."""

import re
from typing import Any

import pandas as pd

from oyer.schema.cells import MISSING, as_typed, distinct, folded
from oyer.schema.column import Column
from oyer.schema.kind import Kind, Parsed, Sample, parse_distinct

NUMERAL = re.compile(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)(e[-+]\d\d)?")
JOINT = re.compile(r"(?<=[^\W\d_])[ _\-\u2010-\u2015]+(?=[^\W_])|(?<=\d)[ _\-\u2010-\u2015]+(?=[^\W\d_])")


def read_category(value: Any, kept: tuple[str, ...] = ()) -> str | None:
    """Case and spacing do not count, and 7, 7.0 and "07" are one category: spreadsheets do not keep them apart."""
    text = folded(value)
    if text in MISSING and text not in kept:
        return None
    return as_typed(float(text)) if NUMERAL.fullmatch(text) else text


def level(category: str) -> str:
    """What a model knows a category by. A hyphen or underscore between words is a space."""
    return JOINT.sub(" ", category)


def parse(values: pd.Series, column: Column) -> Parsed:
    return parse_distinct(values, lambda value: read_category(value, column.kept), "str")


def learn(sample: Sample, column: Column) -> Column:
    """A column has one way to say that a value is absent. Where it seems to have several, they are different things."""
    codes, uniques = distinct(sample.column)
    short = (value for value in uniques if isinstance(value, str) and len(value) < 12)
    gaps = ({*map(folded, short)} & MISSING) | ({""} if (codes < 0).any() else set())
    return column.model_copy(update={"kept": tuple(sorted(gaps - {""}))}) if len(gaps) > 1 else column


KIND = Kind(100, lambda sample: True, parse, learn, "levels")
