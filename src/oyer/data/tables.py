"""Raw files to the clean train, test and eval tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from oyer.data.cleaning import Changes, clean_table, find_spelling, select_columns
from oyer.data.dataset import ID, SPLITS, Dataset, File, Kind, Split, column_key
from oyer.data.labels import check_test_labels, find_classes, read_labels, respell, typed
from oyer.data.readers import read_files
from oyer.data.splits import hold_out
from oyer.data.task import Task
from oyer.errors import UserError, choices, quote


@dataclass(frozen=True)
class Tables:
    """`dataset` is the declaration as the training data bears it out. `log` is what cleaning did, by split."""

    dataset: Dataset
    splits: dict[Split, pd.DataFrame]
    log: dict[Split, Any]


def without(dataset: Dataset, columns: tuple[str, ...], words: tuple[str, ...]) -> Dataset:
    known = {column_key(name): name for name in dataset.columns}
    for name in columns:
        if column_key(name) not in known:
            raise UserError(f"drop.columns has {quote(name)}, which is no column. {choices(name, dataset.columns)}")
    kinds = dataset.columns | {known[column_key(name)]: "ignored" for name in columns}
    return dataset.model_copy(update={"columns": kinds, "dropped_words": (*dataset.dropped_words, *words)})


def example_ids(frame: pd.DataFrame, dataset: Dataset) -> pd.Series:
    """The id column as typed or, where there is none, each row's number from 0."""
    found = {column_key(name): name for name in frame}
    name = found.get(column_key(dataset.id or ID), found.get(ID))
    return typed(pd.Series(frame.index, index=frame.index) if name is None else frame[name])


def build_tables(dataset: Dataset, folder: Path, files: list[File], seed: int) -> Tables:
    return clean_splits(dataset, read_files(dataset, folder, files), files, seed)


def clean_splits(dataset: Dataset, raw: dict[Split, pd.DataFrame], files: list[File], seed: int) -> Tables:
    names = {split: [file.path for file in files if file.split == split] for split in SPLITS}
    where = {split: paths[0] if len(paths) == 1 else f"The {split} data" for split, paths in names.items()}
    if "train" not in raw or raw["train"].empty:
        raise UserError(f"{where['train']} has no rows to train on.")
    present = {column_key(name) for name in raw["train"]}
    columns = {n: kind for n, kind in dataset.columns.items() if n not in dataset.optional or column_key(n) in present}
    dataset = dataset.model_copy(update={"columns": columns})
    if not dataset.features:
        raise UserError("No column is left to learn from. Give one a kind other than identifier or ignored.")
    splits, log = {}, {}
    for split, frame in raw.items():
        splits[split], log[split] = _clean(frame, dataset, split, where[split])
    train, target = splits["train"], dataset.target
    if Task.of(dataset).has_one_label:
        train[target] = respell(train[target])
    find_classes(train[target], dataset, where["train"])
    if "test" not in splits:
        held = hold_out(train, dataset, dataset.test_share, seed)
        splits["train"], splits["test"] = train[~held], train[held]
    classes = find_classes(splits["train"][target], dataset, where["train"])
    if Task.of(dataset).has_one_label:
        dataset = dataset.model_copy(update={"task": "binary" if len(classes) == 2 else "multiclass"})
        if "test" in raw:
            splits["test"][target] = respell(splits["test"][target], classes)
            check_test_labels(splits["test"][target], classes, where["test"])
    splits.setdefault("eval", train.iloc[:0].drop(columns=target))
    # The list of files stays behind: it holds the test files' checksums, on which the search must not depend.
    dataset = dataset.model_copy(update={"classes": classes, "files": ()})
    return Tables(dataset, {split: splits[split].reset_index(drop=True) for split in SPLITS}, log)


def _clean(raw: pd.DataFrame, dataset: Dataset, split: Split, where: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    kinds: dict[str, Kind] = dataset.features
    if split == "train" and dataset.group:
        kinds[dataset.group] = "category"
    if split == "train" and dataset.time and kinds.get(dataset.time) not in ("date", "number", "quantity"):
        raise UserError(f"time is {quote(dataset.time)}. Name a column whose kind is date or number.")
    labelled = split != "eval"
    frame = select_columns(raw, [*kinds, dataset.target] if labelled else kinds, where)
    spelt: dict[str, Kind] = {dataset.target: "number"} if labelled and dataset.task == "regression" else {}
    spelling = find_spelling(frame, kinds | spelt, dataset.spelling)
    labels = read_labels(frame[dataset.target], dataset, spelling, where) if labelled else None
    if labels is not None:
        frame = frame[labels.notna()]
        if frame.empty:
            raise UserError(f"{where} has no row with a label in {quote(dataset.target)}.")
    table, changes = clean_table(frame, kinds, spelling, where)
    table.insert(0, ID, example_ids(raw, dataset))
    if labels is not None:
        table[dataset.target] = labels
    columns = {name: _summary(found) for name, found in changes.items() if found.changed or found.unreadable}
    return table, {"rows": len(table), "rows_without_label": len(raw) - len(table), "columns": columns}


def _summary(changes: Changes) -> dict[str, Any]:
    return {
        "changed": changes.changed.total(),
        "unreadable": changes.unreadable.total(),
        "changes": [{"from": old, "to": new, "rows": n} for (old, new), n in changes.changed.most_common(100)],
        "unreadable_values": dict(changes.unreadable.most_common(100)),
    }
