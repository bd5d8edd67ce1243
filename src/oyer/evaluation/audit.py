"""What a reader of the scores should know about the data: shared rows, idle columns, imbalance and drift."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from oyer.data.cleaning import STRINGS
from oyer.data.dataset import ID, Dataset, Kind, Split
from oyer.data.splits import repeats_are_copies, row_hashes
from oyer.data.task import Task
from oyer.errors import listing, quote
from oyer.features.terms import Terms, count_indices, count_words

LEAST_DRIFT_ROWS, MOST_DRIFT_ROWS = 30, 2000
DRIFT_P, DRIFT, SERIOUS_DRIFT = 1e-3, 0.15, 0.4


@dataclass(frozen=True)
class Finding:
    kind: str
    column: str | None
    message: str
    serious: bool = False
    score_without: float | None = None


def audit(
    splits: Mapping[Split, pd.DataFrame], dataset: Dataset, folds: int, cleaning: dict[str, Any]
) -> list[Finding]:
    train = splits["train"]
    findings = [*_idle_columns(train, dataset), *_classes(splits, dataset, folds), *_cleaning(cleaning, dataset)]
    hashes, copies = row_hashes(train, dataset), repeats_are_copies(train, dataset)
    for split in ("test", "eval"):
        other = splits[split]
        if len(other) and (shared := int(np.isin(row_hashes(other, dataset), hashes).sum())):
            meaning = "Copies flatter its scores." if copies else "In a table this coarse, that can be chance."
            message = (
                f"{shared:,} of the {len(other):,} {split} rows have the same features as a training row. {meaning}"
            )
            findings.append(
                Finding("shared_rows", None, message, copies and split == "test" and shared >= len(other) / 50)
            )
        findings += _drift(train, other, split, dataset)
    return findings


def _idle_columns(train: pd.DataFrame, dataset: Dataset) -> Iterator[Finding]:
    for name, kind in dataset.columns.items():
        if kind == "identifier":
            yield Finding("identifier", name, f"{quote(name)} is an identifier, and no model sees it.")
        elif name in dataset.features and train[name].nunique(dropna=False) == 1:
            yield Finding("constant", name, f"{quote(name)} has the same value in every training row.")
        elif name in dataset.features and kind == "category" and train[name].nunique() > max(20, 0.95 * len(train)):
            message = f"{quote(name)} differs in nearly every row. If it only names the row, make its kind identifier."
            yield Finding("identifier", name, message)


def _classes(splits: Mapping[Split, pd.DataFrame], dataset: Dataset, folds: int) -> Iterator[Finding]:
    task, target = Task.of(dataset), dataset.target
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
    if task.has_one_label and (unseen := sorted(set(splits["test"][target]) - set(task.classes))):
        message = f"The test rows have classes that training lacks, which count as mistakes: {listing(unseen)}."
        yield Finding("unseen_class", target, message, serious=True)


def _cleaning(log: dict[str, Any], dataset: Dataset) -> Iterator[Finding]:
    for split, entry in log.items():
        if dropped := entry["rows_without_label"]:
            yield Finding(
                "unlabelled", dataset.target, f"{dropped:,} rows of the {split} file have no label, and were dropped."
            )
        for name, changes in entry["columns"].items():
            if count := changes["unreadable"]:
                message = f"{quote(name)} could not be read, and counts as missing, in {count:,} of the {split} rows."
                yield Finding(
                    "unreadable", name, f"{message} data/clean/cleaning.json lists them.", count > entry["rows"] / 50
                )


def _drift(train: pd.DataFrame, other: pd.DataFrame, split: str, dataset: Dataset) -> Iterator[Finding]:
    if min(len(train), len(other)) < LEAST_DRIFT_ROWS:
        return
    samples = [
        frame.drop(columns=ID).sample(min(len(frame), MOST_DRIFT_ROWS), random_state=0) for frame in (train, other)
    ]
    kinds: dict[str, Kind] = dataset.features
    if dataset.target in other and dataset.task != "multilabel":
        kinds[dataset.target] = "number" if dataset.task == "regression" else "category"
    for name, kind in kinds.items():
        distance, p = _distance(samples[0][name], samples[1][name], kind)
        if distance >= DRIFT and p < DRIFT_P / len(kinds):
            message = f"{quote(name)} differs between the train and {split} rows (distance {distance:.2f} of 1)."
            yield Finding("drift", name, message, distance >= SERIOUS_DRIFT)


def _distance(first: pd.Series, second: pd.Series, kind: Kind) -> tuple[float, float]:
    """Kolmogorov-Smirnov for ordered values; total variation over the commonest levels or words for the rest."""
    both = pd.concat([first, second], ignore_index=True)
    in_first = np.arange(len(both)) < len(first)
    if kind in ("number", "quantity", "date"):
        ranks = both.rank(na_option="top").to_numpy()
        test = stats.ks_2samp(ranks[in_first], ranks[~in_first], method="asymp")
        return float(test.statistic), float(test.pvalue)
    if kind in STRINGS:
        starts = both.str.slice(stop=2000) if kind == "text" else both
        terms: Terms = count_words(starts, (), False)[0] if kind == "text" else count_indices(starts.tolist(), (), "")
        present = terms.select(np.sort(terms.commonest(100))) != 0
        table = np.vstack([np.asarray(present[side].sum(axis=0)) for side in (in_first, ~in_first)])
    else:
        levels = both.where(both.isin(both.value_counts().index[:20]), "")
        table = pd.crosstab(in_first, levels.to_numpy()).to_numpy()
    if table.shape[1] < 2 or not table.sum(axis=1).all():
        return 0.0, 1.0
    shares = table / table.sum(axis=1, keepdims=True)
    return float(np.abs(shares[0] - shares[1]).sum() / 2), float(stats.chi2_contingency(table).pvalue)
