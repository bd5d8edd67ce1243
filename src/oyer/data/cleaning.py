"""Raw columns to typed ones. Nothing is learned here, and cleaning clean data changes nothing."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oyer.data import values as cell
from oyer.data.dataset import Kind, Spelling, column_key
from oyer.errors import UserError, listing, quote

NUMERIC: tuple[Kind, ...] = ("number", "quantity")
STRINGS: tuple[Kind, ...] = ("text", "counts", "vector")
READINGS = {
    "decimal": "has a mark that may be for decimals or thousands. Set spelling.decimal to '.' or ','",
    "dates": "may have the day or the month first. Set spelling.dates to day-first or month-first",
}


@dataclass
class Changes:
    """What cleaning did to one column: how often it changed each value, and how often it could not read one."""

    changed: Counter[tuple[str, str]] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)


def select_columns(frame: pd.DataFrame, names: Iterable[str], where: object) -> pd.DataFrame:
    """The named columns under those names, whatever their order, case or padding in the frame."""
    found = {column_key(name): position for position, name in enumerate(frame.columns)}
    wanted = list(dict.fromkeys(names))
    if absent := [name for name in wanted if column_key(name) not in found]:
        raise UserError(f"{where} has no column {listing(absent)}. Its columns are {listing(frame.columns, 30)}.")
    return frame.iloc[:, [found[column_key(name)] for name in wanted]].set_axis(wanted, axis=1)


def distinct(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's code, and the value of each code. Code -1 is a gap."""
    if values.dtype == object:
        # Lists cannot be hashed, and True would hash like 1.
        values = pd.Series([cell.as_typed(v) if np.ndim(v) or isinstance(v, bool | dict) else v for v in values])
    codes, uniques = pd.factorize(values)
    return codes, uniques.tolist()


def find_spelling(frame: pd.DataFrame, kinds: Mapping[str, Kind], declared: Spelling) -> Spelling:
    """The decimal mark and date order that a file's own values show. Where they show none, the declared ones."""
    marks: set[str] = set()
    orders: set[str | None] = set()
    doubts: list[tuple[str, str]] = []
    for name, kind in kinds.items():
        if kind not in (*NUMERIC, "date") or not pd.api.types.is_string_dtype(frame[name].dtype):
            continue
        uniques = distinct(frame[name])[1]
        texts = list(filter(None, map(cell.plain, uniques[:: len(uniques) // 2000 + 1])))
        if kind == "date":
            orders |= set(map(cell.date_order, texts)) - {None}
        else:
            marks.update(*(readings for readings in map(cell.number_readings, texts) if len(readings) == 1))
            doubts += [(name, text) for text in texts if cell.GROUPED.fullmatch(text)][: any(map(str.isdigit, texts))]
    # Among whole numbers, and with no other decimals in the file, 1.234 may well be a thousand.
    if doubts and not marks and declared.decimal is None:
        raise ambiguous(*doubts[0], "decimal", "The file")
    shown: dict[str, set[Any]] = {"decimal": marks, "dates": orders}
    return declared.model_copy(
        update={key: next(iter(found), None) if len(found) == 1 else None for key, found in shown.items() if found}
    )


def clean_column(values: pd.Series, kind: Kind, spelling: Spelling, where: object) -> tuple[np.ndarray, Changes]:
    changes = Changes()
    if kind in STRINGS:
        texts = [cell.as_typed(value) for value in values.tolist()]
        return np.array(["" if len(t) < 10 and cell.plain(t) is None else t for t in texts], dtype=object), changes
    if kind in NUMERIC and (numbers := _plain_numbers(values, spelling)) is not None:
        return numbers, changes
    read, dtype = _reader(kind, spelling)
    codes, uniques = distinct(values)
    cleaned: list[Any] = []
    for value, count in zip(uniques, np.bincount(codes + 1)[1:].tolist(), strict=True):
        try:
            cleaned.append(read(value))
        except cell.AmbiguousError as error:
            raise ambiguous(values.name, value, error.setting, where) from None
        except ValueError:
            cleaned.append(None)
            changes.unreadable[str(value)] = count
        else:
            if isinstance(value, str) and value != (result := cell.as_typed(cleaned[-1])):
                changes.changed[value, result or "missing"] = count
    return np.array([*cleaned, None], dtype=dtype)[codes], changes


def _plain_numbers(values: pd.Series, spelling: Spelling) -> np.ndarray | None:
    """The column in one cast, if it holds nothing but finite numbers and gaps."""
    if isinstance(values.dtype, pd.StringDtype) and spelling.decimal != ",":
        with contextlib.suppress(ValueError):
            values = values.mask(values == "").astype("float64[pyarrow]")
    if not pd.api.types.is_numeric_dtype(values.dtype):
        return None
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    return None if np.isinf(numbers).any() else numbers


def _reader(kind: Kind, spelling: Spelling) -> tuple[Callable[[Any], Any], Any]:
    if kind in NUMERIC:
        return partial(cell.read_number if kind == "number" else cell.read_quantity, decimal=spelling.decimal), float
    if kind == "date":
        return partial(cell.read_date, order=spelling.dates), "datetime64[us]"
    return cell.read_list if kind == "list" else cell.read_category, object


def clean_table(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], spelling: Spelling, where: object
) -> tuple[pd.DataFrame, dict[str, Changes]]:
    """Clean a file's columns. A few unreadable values become gaps; many mean that the column is something else."""
    columns, changes = {}, {}
    for name, kind in kinds.items():
        columns[name], changes[name] = clean_column(frame[name], kind, spelling, where)
        lost = changes[name].unreadable
        if kind != "quantity" and lost and lost.total() > 0.25 * (pd.notna(columns[name]).sum() + lost.total()):
            raise unreadable(lost, name, kind, where)
    return pd.DataFrame(columns, index=frame.index), changes


def ambiguous(name: object, value: object, setting: str, where: object) -> UserError:
    advice = f"{READINGS[setting]} in the dataset YAML (--{setting} for `oyer run`)."
    return UserError(f"{where}, column {quote(name)}: {quote(value)} {advice}")


def unreadable(found: Iterable[str], name: str, kind: Kind, where: object) -> UserError:
    return UserError(
        f"{where}, column {quote(name)}: cannot read {listing(found, 3)} as a {kind}. "
        "Correct the values or leave them empty, or change the column's kind in the dataset YAML."
    )
