"""Columns with which the answer may only rise, or only fall."""

import pickle
from collections.abc import Mapping, Sequence

import numpy as np

from oyer.encoders.misc import Misc
from oyer.encoders.rows import Rows
from oyer.errors import UserError, choices, quote
from oyer.readers.names import match_names
from oyer.schema.schema import Schema
from oyer.schema.task import Task


def signs_of(given: Mapping[str, str], schema: Schema, task: Task, known: Sequence[str]) -> dict[str, int]:
    """1 or -1 for each of these columns that a model sees. `known` also has the columns that are left out."""
    if given and task.kind not in ("binary", "regression"):
        raise UserError(f"monotone needs two classes or a regression, and this task is {task.kind}. Remove it.")
    found = match_names(given, dict.fromkeys([*known, *schema.columns]))
    if wrong := next((name for name in given if name not in found), None):
        raise UserError(f"monotone has {quote(wrong)}, which is no column. {choices(wrong, known)}")
    signs = {
        found[name]: 1 if way == "increasing" else -1 for name, way in given.items() if found[name] in schema.columns
    }
    for name in signs:
        if schema.kinds[name] not in ("number", "quantity", "duration"):
            raise UserError(f"monotone has {quote(name)}, whose kind is {schema.kinds[name]}. It takes only numbers.")
        if derived := next((other for other, c in schema.columns.items() if name in (c.inputs or ())), None):
            raise UserError(f"monotone has {quote(name)}, but {quote(derived)} is derived from it. Drop that column.")
    return signs


def directions(encoders: Sequence[bytes], widths: Sequence[int], signs: Mapping[str, int], rows: Rows) -> np.ndarray:
    """The sign of each column in a tree's matrix, from its pickled encoders and their widths."""
    found = [np.zeros(width, dtype=int) for width in widths]
    for own, encoder in zip(found, map(pickle.loads, encoders), strict=True):
        for name, place in encoder.places(rows).items() if isinstance(encoder, Misc) else ():
            own[place] = signs.get(name, 0)
    return np.concatenate(found)
