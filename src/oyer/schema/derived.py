"""Columns that a plug-in computes from the clean ones."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from oyer.errors import UserError, quote
from oyer.schema import UNUSED
from oyer.schema.column import Spelling
from oyer.schema.schema import Schema, guess_kinds, learn_columns, parse_column

Formula = Callable[[pd.DataFrame], Any]
TRIED_ROWS = 8


def _compute(name: str, formula: Formula, table: pd.DataFrame) -> pd.Series:
    try:
        with np.errstate(all="ignore"):
            return pd.Series(formula(table.copy(deep=False)), table.index, name=name)
    except Exception as error:
        raise UserError(f"The derived column {quote(name)} failed: {type(error).__name__}: {error}") from None


def derive(table: pd.DataFrame, schema: Schema, formulas: Mapping[str, Formula]) -> pd.DataFrame:
    """The clean table with the schema's derived columns. A formula sees only its inputs."""
    for name, column in schema.columns.items():
        if column.inputs is not None:
            values = _compute(name, formulas[name], table[list(column.inputs)])
            table = table.assign(**{name: parse_column(values, column, "The derived rows").values})
    return table


def _same(first: pd.Series, second: pd.Series) -> bool:
    if first.dtype.kind == second.dtype.kind == "f":
        return bool(np.allclose(first, second, rtol=1e-9, atol=0, equal_nan=True))
    return bool(first.astype("str").equals(second.astype("str")))


def with_derived(schema: Schema, train: pd.DataFrame, formulas: Mapping[str, Formula]) -> Schema:
    """Learn each formula's kind and inputs. A formula whose value depends on other rows is refused."""
    table, columns = train[list(schema.inputs)], dict(schema.columns)
    for name, formula in formulas.items():
        if name in train:
            raise UserError(f"The derived column {quote(name)} has the name of a column of the data. Rename it.")
        values = _compute(name, formula, table)
        places = np.unique(np.linspace(0, len(table) - 1, TRIED_ROWS).astype(int))
        if not _same(pd.concat([_compute(name, formula, table.iloc[[i]]) for i in places]), values.iloc[places]):
            raise UserError(
                f"The derived column {quote(name)} gives a row another value alone than among the other rows. "
                "Compute it from that row's cells only."
            )
        if values.astype("str").nunique(dropna=False) < 2:
            raise UserError(
                f"The derived column {quote(name)} is the same in every row. Its formula gets clean values, "
                "in which categories are in lower case."
            )
        kind = guess_kinds(values.to_frame("value"))["value"]
        kind = "number" if values.dtype.kind in "iuf" else "category" if kind in UNUSED else kind
        inputs = tuple(other for other in table if _needs(name, formula, table.iloc[places], other))
        column = learn_columns(values.to_frame(), {name: kind}, Spelling(), "The derived rows")[name]
        columns[name] = column.model_copy(update={"inputs": inputs})
    return replace(schema, columns=columns)


def _needs(name: str, formula: Formula, table: pd.DataFrame, other: str) -> bool:
    try:
        return not _same(_compute(name, formula, table.drop(columns=other)), _compute(name, formula, table))
    except UserError:
        return True
