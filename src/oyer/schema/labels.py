"""The target column: which rows have a label, how it is spelt, and what the classes are."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from oyer.errors import UserError, choices, listing, quote
from oyer.readers.limits import check_limit
from oyer.readers.names import column_key
from oyer.schema.cells import plain, typed
from oyer.schema.column import Column, TaskKind
from oyer.schema.number import readings
from oyer.schema.schema import parse_column
from oyer.schema.task import SEPARATOR

CONVENTIONAL_POSITIVES = {("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("false", "true")}


def split_labels(label: str) -> list[str]:
    parts = (part.strip(" '\"") for part in re.split("[;|,]", label.strip("[]")))
    return [part for part in parts if part]


def read_targets(values: pd.Series, column: Column, where: object) -> pd.Series:
    """A regression's values, null where a row has none."""
    numbers = pd.Series(parse_column(values, column, where, strict=True).values, index=values.index)
    if np.isinf(numbers).any():
        row = int(np.isinf(numbers).argmax()) + 1
        raise UserError(f"{where}: {quote(values.name)} is infinite in row {row:,}. Correct it, or leave it empty.")
    return numbers


def read_labels(values: pd.Series, task: TaskKind, relabelled: dict[str, str]) -> pd.Series:
    """Labels as typed, null where a row has none. In a multilabel task an empty cell is an empty set."""
    labels = typed(values).replace(relabelled)
    if task == "multilabel":
        return labels.map(lambda label: SEPARATOR.join(sorted(set(split_labels(label))))).astype("str")
    return labels.mask(labels == "")


def _key(label: str, many: bool) -> str:
    """Spellings with one key are one class. Among many classes, `a` and `A` are two."""
    if many and len(label) == 1:
        return label
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", column_key(label).removeprefix("+") or label)


def spellings(labels: Iterable[str], classes: Iterable[str]) -> dict[str, str]:
    """Map each label to the first of the classes that differs from it only in case, spacing or a trailing `.0`."""
    names = list(classes)
    many = len(names) > 10
    first = {_key(name, many): name for name in reversed(names)}
    return {label: first.get(_key(label, many), label) for label in labels}


def respell(labels: pd.Series, classes: Iterable[str] | None = None) -> pd.Series:
    """Give each class one spelling: that in `classes`, or else its commonest."""
    common = labels.value_counts().index.tolist()
    found = spellings(common, common if classes is None else classes)
    return labels if all(old == new for old, new in found.items()) else labels.map(found).astype("str")


def class_sizes(labels: pd.Series) -> pd.Series:
    """The rows of each class, in any of its spellings, largest first. "" is no class."""
    counts = labels.value_counts().drop("", errors="ignore")
    names = counts.index.tolist()
    return counts.groupby(spellings(names, names)).sum().sort_values(ascending=False, kind="stable")


def find_classes(labels: pd.Series, task: TaskKind, where: object, positive: str | None = None) -> tuple[str, ...]:
    """The sorted classes. Of two, the positive one is last: as declared, by convention, or else the rarer."""
    if task == "regression":
        if labels.nunique() < 2:
            raise UserError(f"{where}: {quote(labels.name)} has a single value, so there is nothing to learn.")
        return ()
    multilabel = task == "multilabel"
    counts = (
        Counter(name for label in labels for name in split_labels(label))
        if multilabel
        else Counter(labels.value_counts().to_dict())
    )
    classes = sorted(counts, key=lambda name: (readings(plain(name) or "").get(".", np.inf), name.casefold()))
    check_limit("classes", len(classes), f"{where}: {quote(labels.name)}", "Is it the right target?")
    if len(classes) < 2:
        raise UserError(
            f"{where}: {quote(labels.name)} has a single class ({listing(classes)}). Training needs at least two."
        )
    if multilabel or len(classes) > 2:
        return tuple(classes)
    if positive is not None and positive not in classes:
        raise UserError(f"positive is {quote(positive)}, which is no class. {choices(positive, classes)}")
    conventional = tuple(_key(name, many=False) for name in classes) in CONVENTIONAL_POSITIVES
    positive = positive or (classes[1] if conventional else min(reversed(classes), key=counts.__getitem__))
    return tuple(sorted(classes, key=lambda name: name == positive))


def check_test_labels(labels: pd.Series, classes: tuple[str, ...], where: object) -> None:
    """A class that training lacks is only a hard case. One that looks like a misspelling is a mistake."""
    stripped = {name.strip(".,;'\" ").casefold(): name for name in classes}
    unknown = sorted(set(labels.unique()) - set(classes))
    if twins := {label: twin for label in unknown if (twin := stripped.get(label.strip(".,;'\" ").casefold()))}:
        options = " ".join(shlex.join(["--relabel", *pair]) for pair in twins.items())
        raise UserError(
            f"{where} spells the labels {listing(twins)}, and the training data {listing(twins.values())}. "
            f"Use one spelling, or map them under `labels` in the dataset YAML (for `oyer run`: {options})."
        )
    if unknown and not labels.isin(classes).any():
        raise UserError(f"{where} has the labels {listing(unknown)}, but the training data has {listing(classes)}.")
