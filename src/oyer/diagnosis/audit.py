"""What a reader of the scores should know about the data: shared rows, idle columns, imbalance and drift."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import SPLITS, Meaning
from oyer.diagnosis.drift import find_drift
from oyer.diagnosis.finding import Finding
from oyer.diagnosis.tested import Tested
from oyer.errors import listing, quote
from oyer.evaluation.units import repeats_are_copies
from oyer.evaluation.wording import metric_title, score_text
from oyer.schema.cells import row_hashes
from oyer.search.records import SearchResult


def audit(tables: Tables, meaning: Meaning, result: SearchResult, tested: Tested) -> list[Finding]:
    findings = [*_idle_columns(tables, meaning), *_classes(tables, result.folds), *_cleaning(tables)]
    findings += _shared_rows(tables, result.metric, tested)
    for split in SPLITS[1:]:
        findings += find_drift(tables.splits["train"], tables.splits[split], split, tables.schema, tables.task, meaning)
    return findings


def _shared_rows(tables: Tables, metric: str, tested: Tested) -> Iterator[Finding]:
    train, columns = tables.splits["train"], list(tables.schema.inputs)
    hashes, are_copies = row_hashes(train[columns]), repeats_are_copies(train, tables.schema)
    for split in SPLITS[1:]:
        other = tables.splits[split]
        if not len(other) or not (shared := int((is_shared := np.isin(row_hashes(other[columns]), hashes)).sum())):
            continue
        message = f"{shared:,} of the {len(other):,} {split} rows have the same features as a training row."
        message += "" if are_copies else " In a table this coarse, that can be chance."
        is_serious = are_copies and split == "test" and shared >= len(other) / 50
        if split == "test" and shared < len(other):
            every, without = tested.score(), (new := tested[~is_shared]).score()
            message += f" The test {metric_title(metric)} is {score_text(metric, every)} with them,"
            message += f" and {score_text(metric, without)} without."
            # Copies that raise the score by less than its noise mislead nobody.
            is_serious = is_serious and not every - without <= new.resampler().standard_error(new.answers, 50)
        yield Finding("shared_rows", None, message, is_serious)


def _idle_columns(tables: Tables, meaning: Meaning) -> Iterator[Finding]:
    train = tables.splits["train"]
    for name, kind in meaning.columns.items():
        different = len(pd.unique(row_hashes(train[[name]]))) if name in tables.schema.columns else None
        if kind == "identifier":
            yield Finding("identifier", name, f"{quote(name)} is an identifier, and no model sees it.")
        elif different == 1:
            yield Finding("constant", name, f"{quote(name)} has the same value in every training row.")
        elif different and kind == "category" and different > max(20, 0.95 * len(train)):
            message = f"{quote(name)} differs in nearly every row. If it only names the row, make its kind identifier."
            yield Finding("identifier", name, message)


def _classes(tables: Tables, folds: int) -> Iterator[Finding]:
    splits, task, target = tables.splits, tables.task, tables.task.target
    if not task.classes:
        return
    counts = pd.Series(task.flags(task.encode(splits["train"][target])).sum(axis=0), task.classes)
    if counts.max() >= 3 * counts.min():
        shares = counts / len(splits["train"])
        message = f"The class {quote(counts.idxmax())} has {shares.max():.1%} of the training rows, and "
        yield Finding("imbalance", target, f"{message}{quote(counts.idxmin())} has {shares.min():.1%}.")
    if rare := counts.index[counts < folds].tolist():
        message = f"Some classes have fewer training rows than the {folds} folds: {listing(rare)}. "
        message += "No row is dropped, but the scores say little about them."
        yield Finding("rare_class", target, message, serious=True)
    if task.has_one_label and (lost := int((~splits["test"][target].isin(task.classes)).sum())):
        message = f"{lost:,} of the test rows have a class that training lacks, and count as mistakes."
        yield Finding("unseen_class", target, message, serious=True)


def _cleaning(tables: Tables) -> Iterator[Finding]:
    for split, entry in tables.log.items():
        if dropped := entry["rows_without_label"]:
            yield Finding(
                "unlabelled",
                tables.task.target,
                f"{dropped:,} rows of the {split} file have no label, and were dropped.",
            )
        for name, changes in entry["columns"].items():
            if count := changes["unreadable"]:
                message = f"{quote(name)} could not be read, and counts as missing, in {count:,} of the {split} rows."
                yield Finding(
                    "unreadable", name, f"{message} data/clean/cleaning.json lists them.", count > entry["rows"] / 50
                )
