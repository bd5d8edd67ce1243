"""What a target column most likely asks for: its task, and which of its words mean no label."""

import re

import numpy as np
import pandas as pd

from oyer.schema.cells import COLLECTIONS, plain, typed
from oyer.schema.column import TaskKind
from oyer.schema.labels import CONVENTIONAL_POSITIVES, class_sizes, split_labels
from oyer.schema.number import readings

CLASS_NAME = re.compile(r"class|categor|type|species|digit|cluster|group|code", re.IGNORECASE)
MOST_LOOKED_AT = 5000


def words_for_no_label(labels: pd.Series) -> list[str]:
    """Among numbers, or beside yes and no, `NA` is no class. Among other words it may be one."""
    names = typed(labels).unique()[:MOST_LOOKED_AT].tolist()
    others = {text for text in map(plain, names) if text}
    is_coded = all(map(readings, others)) or others in map(set, CONVENTIONAL_POSITIVES)
    return [name for name in names if name and not plain(name)] if is_coded and len(others) > 1 else []


def guess_task(values: pd.Series, relabelled: dict[str, str], classes_wanted: bool = False) -> TaskKind:
    if values.dtype == object and any(isinstance(cell, COLLECTIONS) for cell in values[:MOST_LOOKED_AT]):
        return "multilabel"
    labels = typed(values[:: len(values) // 50_000 + 1]).replace(relabelled)
    counts = class_sizes(labels)
    names = [str(name) for name in counts.index[:MOST_LOOKED_AT]]
    if len(names) <= 2:
        return "binary"
    numbers = {name: next(iter(found.values())) for name in names if (found := readings(plain(name) or ""))}
    if len(numbers) >= 0.95 * len(names) and not classes_wanted and not isinstance(values.dtype, pd.CategoricalDtype):
        sizes = pd.Series(counts[list(numbers)].to_numpy(), list(numbers.values())).sort_index()
        return "multiclass" if _are_class_numbers(sizes, bool(CLASS_NAME.search(str(values.name)))) else "regression"
    return "multilabel" if _are_label_sets(names) else "multiclass"


def _are_class_numbers(sizes: pd.Series, is_named_so: bool) -> bool:
    """`sizes` has the rows of each value, in the values' order."""
    numbers, rows = sizes.index.to_numpy(), sizes.to_numpy()
    if not np.isfinite(numbers).all() or (numbers % 1 != 0).any() or len(numbers) > rows.sum() / 2:
        return False
    is_numbered = numbers[0] in (0, 1) and np.ptp(numbers) < len(numbers)
    if len(numbers) <= 5 or (is_numbered and rows.min() >= rows.mean() / 4 >= 2):
        return True
    if is_named_so:
        return bool(is_numbered or len(numbers) <= 30)
    # A count or a grade thins out steadily towards its largest values. Classes are large or small in any order.
    thins_out = rows[-1] <= rows.max() / 10 and np.corrcoef(np.log(rows[1:]), np.log(rows[:-1]))[0, 1] > 0.5
    return not thins_out and len(numbers) <= (30 if is_numbered else 10)


def _are_label_sets(names: list[str]) -> bool:
    """Parts that recombine. A comma is also ordinary punctuation, so for it they must save names."""
    sets = [split_labels(name) for name in names]
    alone = {found[0] for found in sets if len(found) == 1}
    combined = {name for found in sets if len(found) > 1 for name in found}
    is_marked = any(re.search(r"[;|]|^\[", name) for name in names)
    saves_names = len(alone | combined) < len(names)
    return bool(combined) and (saves_names or (is_marked and len(alone & combined) > len(combined) / 2))
