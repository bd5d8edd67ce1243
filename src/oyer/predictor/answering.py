"""How Python asks a model, whether it is in memory or comes from the registry."""

import warnings
from collections import Counter

import pandas as pd

from oyer.readers.frame import from_frame
from oyer.schema.column import Spelling
from oyer.schema.task import Task

# How many cells of a column had some trouble, by the column and the words that end a sentence about it.
Troubles = Counter[tuple[str, str]]
UNKNOWN = "are categories that the training rows lack"


def describe_troubles(troubles: Troubles) -> list[str]:
    return [f"{count:,} values of {name!r} {trouble}." for (name, trouble), count in troubles.items()]


class Answering:
    task: Task

    def respond(
        self, records: pd.DataFrame, where: object, spelling: Spelling | None = None
    ) -> tuple[pd.DataFrame, Troubles]:
        """Each raw record's `label`, as text if it is a class, and a `probability_CLASS` for each class."""
        raise NotImplementedError

    def predict(self, records: pd.DataFrame) -> pd.DataFrame:
        """`label` and a `probability_CLASS` per class, on the index of `records`. Labels have the type they came in."""
        answers, troubles = self.respond(from_frame(records, "The DataFrame"), "The DataFrame")
        for message in describe_troubles(Counter({key: n for key, n in troubles.items() if key[1] != UNKNOWN})):
            warnings.warn(message, stacklevel=2)
        if self.task.has_one_label and self.task.label_type != "str":
            answers["label"] = answers["label"].map(dict(zip(self.task.classes, self.task.typed_classes, strict=True)))
        return answers.set_axis(records.index)

    def predict_proba(self, records: pd.DataFrame) -> pd.DataFrame:
        """A column for each class, in the sorted order that scikit-learn uses."""
        if not self.task.classes:
            raise AttributeError("A regression has no probabilities. Use predict.")
        answers = self.predict(records)[[f"probability_{name}" for name in self.task.classes]]
        return answers.set_axis(self.task.typed_classes, axis=1).sort_index(axis=1)
