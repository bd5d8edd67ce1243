"""What a model family declares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from oyer.data.dataset import TaskKind
from oyer.features.encoder import Style

if TYPE_CHECKING:
    from optuna.trial import BaseTrial as Trial
else:
    Trial = Any  # A served model imports the families, and has no Optuna.

__all__ = ["CLASSIFICATION", "Family", "Params", "Shape", "Trial"]

Params = dict[str, Any]
CLASSIFICATION: tuple[TaskKind, ...] = ("binary", "multiclass", "multilabel")


@dataclass(frozen=True)
class Shape:
    """What a search space may depend on. `columns` is a rough width, and `wide` means thousands of sparse columns."""

    task: TaskKind
    rows: int
    classes: int
    columns: int
    wide: bool
    seed: int

    @property
    def regression(self) -> bool:
        return self.task == "regression"


@dataclass(frozen=True)
class Family:
    """`build` asks the trial for its settings and returns an unfitted scikit-learn estimator.

    `guesses` are the first trials, the cheapest first. `unsuited` gives a reason to skip the family, or None.
    A `slow` family gets fewer trials in the opening round. For several labels an estimator is fitted once for
    each, unless it is `multioutput`.
    """

    build: Callable[[Trial, Shape], Any]
    guesses: Callable[[Shape], list[Params]]
    style: Style
    tasks: tuple[TaskKind, ...] = (*CLASSIFICATION, "regression")
    unsuited: Callable[[Shape], str | None] = lambda shape: None
    slow: bool = False
    multioutput: bool = False
