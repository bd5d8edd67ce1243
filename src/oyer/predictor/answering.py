"""How Python asks a model, whether it is in memory or comes from the registry."""

import warnings
from collections import Counter
from dataclasses import dataclass
from numbers import Integral, Real

import pandas as pd

from oyer.errors import UserError, quote
from oyer.readers.frame import from_frame
from oyer.schema.column import Spelling
from oyer.schema.task import Task

# How many cells of a column had some trouble, by the column and the words that end a sentence about it.
Troubles = Counter[tuple[str, str]]
MOST_REASONS = 100
UNKNOWN = "are categories that the training rows lack"


def describe_troubles(troubles: Troubles) -> list[str]:
    return [f"{count:,} values of {name!r} {trouble}." for (name, trouble), count in troubles.items()]


@dataclass(frozen=True)
class Extras:
    """What is asked for beside the answers: how many reasons, and the level of an interval."""

    reasons: int = 0
    interval: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.reasons, Integral) or not 0 <= self.reasons <= MOST_REASONS:
            raise UserError(f"reasons is {quote(self.reasons)}. Give a whole number from 0 to {MOST_REASONS}.")
        if self.interval is not None and not (isinstance(self.interval, Real) and 0 < self.interval < 1):
            raise UserError(f"interval is {quote(self.interval)}. Give a level between 0 and 1, such as 0.9.")

    def __bool__(self) -> bool:
        return bool(self.reasons or self.interval)


PLAIN = Extras()


class Answering:
    task: Task

    def respond(
        self,
        records: pd.DataFrame,
        where: object,
        spelling: Spelling | None = None,
        extras: Extras = PLAIN,
        strict: bool = False,
    ) -> tuple[pd.DataFrame, Troubles]:
        """Each raw record's `label`, as text if it is a class, a `probability_CLASS` for each class, and any extras.

        If `strict`, a single unreadable cell is an error.
        """
        raise NotImplementedError

    def predict(self, records: pd.DataFrame, reasons: int = 0, interval: float | None = None) -> pd.DataFrame:
        """`label` and a `probability_CLASS` per class, on the index of `records`. Labels have the type they came in.

        `reasons` adds that many pairs of `reason_N` and `effect_N`, and `interval` a regression's `lower` and `upper`.
        """
        where = "The DataFrame"
        answers, troubles = self.respond(from_frame(records, where), where, extras=Extras(reasons, interval))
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
