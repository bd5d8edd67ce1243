"""What is predicted, and the translation between the user's labels and the models' numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from oyer.schema.column import TaskKind

SEPARATOR = ";"


@dataclass(frozen=True)
class Task:
    """In a binary task the positive class is the second. `label_type` is the type in which Python gave the labels.

    `costs`, if the user gave any, has a row for each true class and a column for each answer.
    """

    kind: TaskKind
    classes: tuple[str, ...] = ()
    target: str = "label"
    label_type: str = "str"
    costs: tuple[tuple[float, ...], ...] = ()

    @property
    def typed_classes(self) -> list[Any]:
        types: dict[str, Any] = {"int": int, "float": float, "bool": lambda name: name == "True"}
        try:
            return list(map(types.get(self.label_type, str), self.classes))
        except ValueError:  # They were relabelled.
            return list(self.classes)

    @property
    def has_one_label(self) -> bool:
        return self.kind in ("binary", "multiclass")

    def encode(self, labels: pd.Series) -> np.ndarray:
        """Class numbers (-1 for an unknown class), a row of flags for each example, or the values."""
        if self.kind == "regression":
            return labels.to_numpy(dtype=float)
        if self.kind == "multilabel":
            found = [set(label.split(SEPARATOR)) for label in labels]
            flags = [[name in row for name in self.classes] for row in found]
            return np.array(flags, dtype=bool).reshape(len(labels), len(self.classes))
        return np.asarray(pd.Index(self.classes).get_indexer(pd.Index(labels)))

    def decode(self, choices: np.ndarray) -> np.ndarray:
        if self.kind == "regression":
            return choices
        names = np.array(self.classes, dtype=object)
        if self.kind == "multilabel":
            return np.array([SEPARATOR.join(names[row]) for row in choices], dtype=object)
        return np.asarray(names[choices])

    def flags(self, truth: np.ndarray) -> np.ndarray:
        """Encoded labels with a column per class. A regression target is one column of its values."""
        if self.has_one_label:
            return np.asarray(truth[:, None] == np.arange(len(self.classes)))
        return truth if truth.ndim == 2 else truth[:, None]
