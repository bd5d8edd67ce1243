"""A first declaration for a user's table: column kinds, task, metric and feature sets."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from oyer.data import values as cell
from oyer.data.dataset import ID, Kind, TaskKind, column_key
from oyer.data.labels import respell, split_labels, typed
from oyer.data.readers.libsvm import VECTOR

ID_NAME = re.compile(
    r"(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(row|record|serial)[\W_]?(id|no\.?|num|number)?$|^unnamed: \d+$"
)
WEAK_ID_NAME = re.compile(r"(^|[\W_])(key|index|idx|no\.?|nr\.?|number|ref|code|#)$|id$")
UNIT = re.compile(r"-?[\d.,]+ ?([^\W\d_]{1,6}|°[cf]?)")
SAMPLE = 5000


def _share(texts: list[str], fits: Callable[[str], Any]) -> float:
    return sum(bool(fits(text)) for text in texts) / len(texts)


def _is_date(text: str) -> bool:
    try:
        return bool(re.search(r"\d{4}|\d+\W+\w+\W+\d+", text) and cell.read_date(text, "day-first"))
    except ValueError:
        return False


def infer_kind(values: pd.Series) -> Kind:
    """`values` should come from distinct rows, or copies would hide that an identifier is unique."""
    sample = values.iloc[:: len(values) // SAMPLE + 1]
    texts = [text for text in map(cell.plain, typed(sample)) if text]
    if not texts:
        return "ignored" if typed(values).nunique() < 2 else "category"
    unique = len(set(texts))
    readings = [next(iter(found.values())) for found in map(cell.number_readings, texts) if found]
    numeric = len(readings) >= 0.9 * len(texts) or (len(readings) >= len(texts) - 1 and len(readings) > 2)
    whole = numeric and all(number.is_integer() for number in readings)
    words = np.mean([text.count(" ") + 1 + len(re.findall("[\u3040-\u9fff]", text)) for text in texts])
    all_differ = unique >= 0.95 * len(texts) and len(texts) >= 5
    name = column_key(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(values.name)))
    if ID_NAME.search(name) and (whole or not numeric) and words < 3:
        return "identifier" if all_differ or unique > max(50, len(texts) / 20) else "category"
    if numeric:
        is_key = whole and all_differ and (WEAK_ID_NAME.search(name) or _counts_rows(readings, len(values)))
        return "identifier" if is_key else "number"
    if _share(texts, VECTOR.fullmatch) == 1 and _share(texts, lambda text: " " in text) > 0.5:
        entries = [entry.split(":") for text in texts for entry in text.split()]
        counted = all(value.isdigit() for _, value in entries) and len({index for index, _ in entries}) > 500
        return "counts" if counted else "vector"
    if _share(texts[:300], _is_date) >= 0.9:
        return "date"
    units = {match[1] if (match := UNIT.fullmatch(text)) else None for text in texts}
    if len(units) == 1 and None not in units and unique > 2:
        return "quantity"
    if _share(texts, lambda text: ";" in text or "|" in text) > 0.02:
        items = {item.strip() for text in texts for item in re.split("[;|]", text)}
        if len(items) < unique and np.mean([item.count(" ") for item in items]) < 3:
            return "list"
    if (words >= 4 and unique > min(50, len(texts) / 4)) or (words >= 1.5 and unique > max(20, len(texts) / 2)):
        return "text"
    return "identifier" if all_differ and len(texts) >= 20 else "category"


def _counts_rows(numbers: list[float], rows: int) -> bool:
    """Distinct whole numbers that fill their range, or only ever rise."""
    steps = np.diff(numbers)
    return len(numbers) >= 10 and bool(np.ptp(numbers) < 1.5 * rows or (len(numbers) >= 50 and (steps > 0).all()))


def infer_columns(frame: pd.DataFrame) -> tuple[dict[str, Kind], str | None]:
    """Each column's kind, and the identifier that best names a row."""
    rows = frame.iloc[: 20 * SAMPLE]
    rows = rows[~rows.astype(str).duplicated()]
    kinds = {name: "identifier" if column_key(name) == ID else infer_kind(rows[name]) for name in frame}
    unique = [name for name, kind in kinds.items() if kind == "identifier" and typed(rows[name]).is_unique]
    unique.sort(key=lambda name: (column_key(name) != ID, not re.search(r"id$|^id", column_key(name))))
    return kinds, next(iter(unique), None)


def infer_task(values: pd.Series, classes_wanted: bool = False) -> TaskKind:
    labels = typed(values)
    counts = respell(labels[labels != ""]).value_counts()
    names = [str(name) for name in counts.index]
    if len(names) <= 2:
        return "binary"
    readings = [cell.number_readings(text) for text in map(cell.plain, names[:SAMPLE]) if text]
    if readings and sum(map(bool, readings)) >= 0.95 * len(readings) and not classes_wanted:
        numbers = np.array([next(iter(found.values())) for found in readings if found])
        # Many classes can be numbered too: then they start at 0 or 1, skip none, and none is rare.
        numbered = numbers.min() in (0, 1) and np.ptp(numbers) < len(numbers) and counts.min() >= counts.mean() / 4 >= 2
        few = len(names) <= 30 and len(names) <= len(labels) / 2
        return "multiclass" if (numbers % 1 == 0).all() and (few or numbered) else "regression"
    sets = [split_labels(name) for name in names]
    alone = {found[0] for found in sets if len(found) == 1}
    combined = {name for found in sets if len(found) > 1 for name in found}
    is_multilabel = combined and (len(alone & combined) >= len(combined) / 2 or len(alone | combined) < len(names))
    return "multilabel" if is_multilabel else "multiclass"


def infer_metric(values: pd.Series, task: TaskKind) -> str:
    """Accuracy, unless always answering one class would already score 90%."""
    if task in ("regression", "multilabel"):
        return "neg_mean_absolute_error" if task == "regression" else "f1_micro"
    labels = typed(values)
    if not respell(labels[labels != ""]).value_counts(normalize=True).max() > 0.9:
        return "accuracy"
    return "f1" if task == "binary" else "f1_macro"


def infer_feature_sets(kinds: dict[str, Kind]) -> list[str]:
    present = set(kinds.values())
    bags = ["bow", "tfidf"] if present & {"text", "counts"} else []
    others = ["misc"] if present & {"number", "quantity", "category", "list", "date"} else []
    others += ["vector"] if "vector" in present else []
    unions = ["+".join([bag, *others]) for bag in bags] or ["+".join(others)]
    return [name for name in dict.fromkeys([*bags, *others, *unions]) if name]
