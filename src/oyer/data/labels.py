"""The target column: which rows have a label, how it is spelt, and what the classes are."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from oyer.data.cleaning import clean_column, distinct, unreadable
from oyer.data.dataset import Dataset, Spelling, column_key
from oyer.data.limits import check_limit
from oyer.data.task import SEPARATOR
from oyer.data.values import as_typed, number_readings, plain
from oyer.errors import UserError, choices, listing, quote

CONVENTIONAL_POSITIVES = {("0", "1"), ("-1", "1"), ("no", "yes"), ("n", "y"), ("false", "true")}


def typed(values: pd.Series) -> pd.Series:
    """The cells as the text that was typed, with "" for a gap."""
    codes, uniques = distinct(values)
    return pd.Series(np.array([*map(as_typed, uniques), ""], dtype=object)[codes], index=values.index, dtype="str")


def split_labels(label: str) -> list[str]:
    parts = (part.strip(" '\"") for part in re.split("[;|,]", label.strip("[]")))
    return [part for part in parts if part]


def read_labels(values: pd.Series, dataset: Dataset, spelling: Spelling, where: object) -> pd.Series:
    """Labels as typed, null where a row has none. In a multilabel task an empty cell is an empty set."""
    if dataset.task == "regression":
        numbers, changes = clean_column(values, "number", spelling, where)
        if changes.unreadable:
            raise unreadable(changes.unreadable, dataset.target, "number", where)
        return pd.Series(numbers, index=values.index)
    labels = typed(values).replace(dataset.labels)
    if dataset.task == "multilabel":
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
    return labels.map(spellings(common, common if classes is None else classes)).astype("str")


def find_classes(labels: pd.Series, dataset: Dataset, where: object) -> tuple[str, ...]:
    """The sorted classes. Of two, the positive one is last: as declared, by convention, or else the rarer."""
    if dataset.task == "regression":
        if labels.nunique() < 2:
            raise UserError(f"{where}: {quote(dataset.target)} has a single value, so there is nothing to learn.")
        return ()
    multilabel = dataset.task == "multilabel"
    counts = Counter(name for label in labels for name in split_labels(label)) if multilabel else Counter(labels)
    classes = sorted(counts, key=lambda name: (number_readings(plain(name) or "").get(".", np.inf), name.casefold()))
    check_limit("classes", len(classes), f"{where}: {quote(dataset.target)}", "Is it the right target?")
    if len(classes) < 2:
        raise UserError(
            f"{where}: {quote(dataset.target)} has a single class ({listing(classes)}). Training needs at least two."
        )
    if multilabel or len(classes) > 2:
        return tuple(classes)
    if dataset.positive is not None and dataset.positive not in classes:
        raise UserError(
            f"positive is {quote(dataset.positive)}, which is no class. {choices(dataset.positive, classes)}"
        )
    conventional = tuple(_key(name, many=False) for name in classes) in CONVENTIONAL_POSITIVES
    positive = dataset.positive or (classes[1] if conventional else min(reversed(classes), key=counts.__getitem__))
    return tuple(sorted(classes, key=lambda name: name == positive))


def check_test_labels(labels: pd.Series, classes: tuple[str, ...], where: object) -> None:
    """A class that training lacks is only a hard case. One that looks like a misspelling is a mistake."""
    stripped = {name.strip(".,;'\" ").casefold(): name for name in classes}
    unknown = sorted(set(labels) - set(classes))
    if twins := {label: twin for label in unknown if (twin := stripped.get(label.strip(".,;'\" ").casefold()))}:
        options = " ".join(shlex.join(["--relabel", *pair]) for pair in twins.items())
        raise UserError(
            f"{where} spells the labels {listing(twins)}, and the training data {listing(twins.values())}. "
            f"Use one spelling, or map them under `labels` in the dataset YAML (for `oyer run`: {options})."
        )
    if unknown and not labels.isin(classes).any():
        raise UserError(f"{where} has the labels {listing(unknown)}, but the training data has {listing(classes)}.")
