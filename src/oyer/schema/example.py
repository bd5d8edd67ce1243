"""A made-up record that looks like the training rows and gives none of them away."""

from typing import Any

import numpy as np
import pandas as pd

from oyer.schema import get_kind
from oyer.schema.schema import Schema

LEAST_ROWS = 5


def example_of(train: pd.DataFrame, schema: Schema) -> dict[str, Any]:
    """A number's median to two digits, a date's median month, and a category that many rows hold."""
    found = {}
    for name, column in schema.inputs.items():
        values, found[name] = train[name][:: len(train) // 10_000 + 1].dropna(), get_kind(column.kind).example
        if len(values) < LEAST_ROWS:
            continue
        if column.kind == "date":
            found[name] = f"{values.median():%Y-%m}-15"
        elif column.kind in ("number", "quantity") and np.isfinite(middle := values.quantile(interpolation="lower")):
            found[name] = float(f"{middle:.{4 if middle % 1 == 0 and abs(middle) < 2200 else 2}g}")
        elif schema.form(name) == "levels" and (counts := values.value_counts()).iloc[0] >= LEAST_ROWS:
            found[name] = counts.index[0]
    return found
