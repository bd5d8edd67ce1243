"""Raw cells as clean tables, by a Schema that is learned from the training file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from oyer.datasets.declaration import ID, Meaning, Split
from oyer.datasets.reading import Raw
from oyer.errors import UserError, choices, quote
from oyer.readers.names import match_names, select_columns
from oyer.schema import get_kind
from oyer.schema.cells import MISSING, as_typed, typed
from oyer.schema.column import Column
from oyer.schema.derived import Formula, derive, with_derived
from oyer.schema.kind import Parsed
from oyer.schema.labels import find_classes, read_labels, read_targets, respell
from oyer.schema.schema import Schema, guess_kinds, learn_columns, parse_column
from oyer.schema.task import Task

GROUP = Column(kind="category", kept=tuple(MISSING - {""}))


@dataclass(frozen=True)
class Tables:
    """A table for each split, with its ids, the schema's columns, any group, weight and subgroups, and the labels.

    `log` is what cleaning did, by split.
    """

    schema: Schema
    task: Task
    splits: dict[Split, pd.DataFrame]
    log: dict[Split, Any]


def example_ids(cells: pd.DataFrame, name: str | None) -> pd.Series:
    """The id column as typed or, where there is none, each row's number from 0."""
    found = match_names([name or ID, ID], cells)
    spelt = found.get(name or ID, found.get(ID))
    if spelt is None:
        return pd.Series(pa.array(cells.index).cast(pa.large_string()), cells.index, dtype="str")
    return typed(cells[spelt])


def clean_tables(
    meaning: Meaning, raw: Mapping[Split, Raw], formulas: Mapping[str, Formula] | None = None, respelt: bool = True
) -> Tables:
    """Nothing is held out or dropped yet. If `respelt`, labels that differ only in case are one class."""
    if "train" not in raw or raw["train"].cells.empty:
        raise UserError(f"{raw['train'].where if 'train' in raw else 'The dataset'} has no rows to train on.")
    train, target = raw["train"], meaning.target
    present = match_names(meaning.optional, train.cells)
    kinds = {name: kind for name, kind in meaning.features.items() if name in present or name not in meaning.optional}
    spelt = kinds | ({target: "number"} if meaning.task == "regression" else {})
    columns = learn_columns(select_columns(train.cells, spelt, train.where), spelt, meaning.spelling, train.where)
    target_column = columns.pop(target, None)
    schema, splits, log = Schema(columns, meaning.dropped_words), {}, {}
    for split in sorted(raw, key=lambda split: split != "train"):
        splits[split], log[split] = _clean(raw[split], meaning, schema, target_column, labelled=split != "eval")
        if split == "train":
            sized = schema if meaning.spelling.decimal else schema.measured(splits[split])
            schema = with_derived(sized, splits[split], formulas or {})
        splits[split] = derive(splits[split], schema, formulas or {})
    if meaning.time and (meaning.time not in schema.columns or schema.form(meaning.time) != "numbers"):
        raise UserError(f"time is {quote(meaning.time)}. Name a column whose kind is date or number.")
    task = Task(meaning.task, (), target, _label_type(select_columns(train.cells, [target], train.where)[target]))
    if task.has_one_label and respelt:
        splits["train"][target] = respell(splits["train"][target])
    classes = find_classes(splits["train"][target], task.kind, train.where, meaning.positive)
    return Tables(schema, replace(task, classes=classes), splits, log)


def _label_type(values: pd.Series) -> str:
    found = pd.api.types.infer_dtype(values.dtype.categories if values.dtype == "category" else values.dropna())
    return {"integer": "int", "floating": "float", "boolean": "bool"}.get(found, "str")


def _clean(
    raw: Raw, meaning: Meaning, schema: Schema, target_column: Column | None, labelled: bool
) -> tuple[pd.DataFrame, dict[str, Any]]:
    cells, others = raw.cells, {}
    if labelled:
        values = select_columns(cells, [*schema.inputs, meaning.target], raw.where)[meaning.target]
        if target_column:
            labels = read_targets(values, target_column, raw.where)
        else:
            labels = read_labels(values, meaning.task, meaning.labels)
        cells, others[meaning.target] = cells if labels.notna().all() else cells[labels.notna()], labels
        if not len(cells):
            raise UserError(f"{raw.where} has no row with a label in {quote(meaning.target)}.")
    if meaning.group and labelled and match_names([meaning.group], cells):
        groups = select_columns(cells, [meaning.group], raw.where)[meaning.group]
        others[meaning.group] = parse_column(groups, GROUP, raw.where).values
    if labelled:
        others |= _subgroups(cells, meaning, schema, raw.where)
    if meaning.weight and labelled:
        others[meaning.weight] = read_weights(cells, meaning, raw.where)
    table, parsed = schema.read(cells, raw.where)
    table = pd.concat([example_ids(cells, meaning.id).rename(ID), table.assign(**others)], axis=1)
    if meaning.weight in table and not table[meaning.weight].all():
        table = table[table[meaning.weight] > 0]
    columns = {name: _summary(found) for name, found in parsed.items() if found.changed or found.unreadable}
    entry = {"rows": len(table), "rows_without_label": len(raw.cells) - len(cells), "columns": columns}
    return table.reset_index(drop=True), entry | {"file": raw.where, "encoding": raw.encoding, "sheet": raw.sheet}


def read_weights(cells: pd.DataFrame, meaning: Meaning, where: object) -> np.ndarray:
    name = str(meaning.weight)
    given = select_columns(cells, [name], where)
    column = learn_columns(given, {name: "number"}, meaning.spelling, where)[name]
    weights = np.asarray(parse_column(given[name], column, where, strict=True).values)
    if len(wrong := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        found = quote(as_typed(given[name].iloc[wrong[0]]))
        raise UserError(
            f"{where}: the weight {quote(name)} is {found} in row {cells.index[wrong[0]] + 1:,}. Give 0 or more."
        )
    if not weights.any():
        raise UserError(f"{where}: the weight {quote(name)} is 0 in every row.")
    return weights


def weights_of(table: pd.DataFrame, meaning: Meaning) -> np.ndarray:
    return table[meaning.weight].to_numpy(dtype=float) if meaning.weight else np.ones(len(table))


def _subgroups(cells: pd.DataFrame, meaning: Meaning, schema: Schema, where: object) -> dict[str, Any]:
    """Those that are in no model, read by the kind that they seem to have."""
    found = match_names(meaning.subgroups, cells)
    absent = [name for name in meaning.subgroups if name not in found and name not in meaning.optional]
    if wrong := next((name for name in absent if name not in schema.columns), None):
        raise UserError(f"subgroups has {quote(wrong)}, which is no column of {where}. {choices(wrong, cells.columns)}")
    own = match_names(found, [*schema.columns, meaning.target, meaning.group or ID, meaning.weight or ID])
    given = select_columns(cells, [name for name in found if name not in own], where)
    kinds = {
        name: "category" if get_kind(kind).form != "numbers" else kind for name, kind in guess_kinds(given).items()
    }
    return dict(Schema(learn_columns(given, kinds, meaning.spelling, where)).read(given, where)[0].items())


def _summary(parsed: Parsed) -> dict[str, Any]:
    return {
        "changed": parsed.changed.total(),
        "unreadable": parsed.unreadable.total(),
        "changes": [{"from": old, "to": new, "rows": n} for (old, new), n in parsed.changed.most_common(100)],
        "unreadable_values": dict(parsed.unreadable.most_common(100)),
        "odd_values": dict(parsed.odd.most_common(100)),
    }


def without(tables: Tables, meaning: Meaning, columns: tuple[str, ...], words: tuple[str, ...]) -> Tables:
    """The tables less what no model may see, and less the columns that are derived from that."""
    known = dict.fromkeys([*meaning.columns, *tables.schema.columns])
    found = match_names(columns, known)
    if wrong := next((name for name in columns if name not in found), None):
        raise UserError(f"drop.columns has {quote(wrong)}, which is no column. {choices(wrong, known)}")
    gone = set(found.values())
    kept = {name: c for name, c in tables.schema.columns.items() if gone.isdisjoint([name, *(c.inputs or ())])}
    if not kept:
        raise UserError("No column is left to learn from. Give one a kind other than identifier or ignored.")
    shown = match_names(meaning.subgroups, known).values()
    idle = [name for name in tables.schema.columns if name not in {*kept, meaning.time, *shown}]
    splits = {split: table.drop(columns=idle) for split, table in tables.splits.items()}
    return replace(tables, schema=Schema(kept, (*tables.schema.dropped_words, *words)), splits=splits)
