"""Rows that are already in memory: a DataFrame, or records."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from oyer.errors import UserError, quote
from oyer.readers.limits import CELL, LIMITS, check_limit
from oyer.readers.names import check_names, column_key

MOST_GAPS = 50_000_000


def from_frame(frame: Any, where: object) -> pd.DataFrame:
    """The frame with text for names, dense columns and its rows numbered from 0."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"{where} is a {type(frame).__name__}. Give a pandas DataFrame.")
    check_limit("columns", frame.shape[1], where)
    names = [str(name).strip() for name in frame.columns]
    check_names(names, where)
    frame = frame.set_axis(names, axis=1).reset_index(drop=True)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.SparseDtype):
            frame[name] = frame[name].sparse.to_dense()
        elif isinstance(dtype, pd.PeriodDtype):
            frame[name] = frame[name].dt.to_timestamp()
        elif isinstance(dtype, pd.IntervalDtype):
            frame[name] = frame[name].astype("category")
        elif dtype.kind == "c":
            raise UserError(f"{where}, column {quote(name)}: complex data is not supported. Give its real parts.")
    return frame


def as_parquet(frame: pd.DataFrame) -> bytes:
    """A file that reads as the frame does. Parquet needs one type in each column, so a mixed one becomes text."""
    import pyarrow as pa
    from pyarrow import parquet

    def storable(values: pd.Series) -> Any:
        if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(
            values.dtype.categories.dtype, pd.IntervalDtype
        ):
            values = values.cat.rename_categories(str)
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return pa.array([None if pd.isna(cell) is True else _spelt(cell) for cell in values], pa.string())

    sink = pa.BufferOutputStream()
    parquet.write_table(pa.table({name: storable(values) for name, values in frame.items()}), sink)
    return bytes(sink.getvalue())


def _spelt(cell: Any) -> str:
    """A typed 1.234 becomes 1.2340, so that no decimal comma elsewhere can make thousands of it."""
    text = str(cell.tolist() if hasattr(cell, "tolist") else cell)
    return re.sub(r"^(-?\d+\.\d{3})$", r"\g<1>0", text.removesuffix(".0")) if isinstance(cell, float) else text


def check_cells(values: pd.Series, where: object) -> None:
    if values.dtype == object or getattr(values.dtype, "storage", None) == "python":
        longest = max((len(value) for value in values.array if isinstance(value, str)), default=0)
    else:
        is_text = isinstance(values.dtype, pd.StringDtype) and values.nbytes > LIMITS[CELL]
        longest = int(values.str.len().fillna(0).max()) if is_text else 0
    if longest > LIMITS[CELL]:
        check_limit(CELL, longest, f"{where}, column {quote(values.name)},")


def from_records(records: Sequence[dict[str, Any]], known: Sequence[str], where: object) -> pd.DataFrame:
    """A key that a record leaves out is a gap. A key in another case is the column as `known`, or as first spelt."""
    exact, spelt = set(known), {column_key(name): name for name in known}
    names: dict[tuple[str, ...], list[str]] = {}
    for keys in dict.fromkeys(map(tuple, records)):
        usual = [key if key in exact else spelt.setdefault(column_key(key), key.strip()) for key in keys]
        names[keys] = usual if len(set(usual)) == len(usual) else list(keys)
        exact.update(names[keys])
        check_limit("columns", len(exact), where)
    if len(records) * len(exact) - sum(map(len, records)) > MOST_GAPS:
        raise UserError(f"{where} has {len(exact):,} keys, and each record has few. Give sparse data in libsvm form.")
    rows = [dict(zip(names[tuple(record)], map(_exact, record.values()), strict=True)) for record in records]
    return pd.DataFrame(rows)


def _exact(value: Any) -> Any:
    """Beside a gap, a long whole number would become a float and lose its last digits."""
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value
