"""What a model family declares."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone, is_classifier, is_regressor

from oyer.encoders.encoder import Style
from oyer.errors import UserError, quote
from oyer.schema.column import TaskKind

# Anything with Optuna's `suggest_float`, `suggest_int` and `suggest_categorical`.
Trial = Any
Params = dict[str, Any]
MOST_DENSE_COLUMNS = 1200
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
    skewed: bool = False
    text_model: Any = None

    @property
    def regression(self) -> bool:
        return self.task == "regression"


@dataclass(frozen=True)
class Family:
    """`build` asks the trial for its settings and returns an unfitted scikit-learn estimator.

    `guesses` are the first trials, the cheapest first. `unsuited` gives a reason to skip the family, or None.
    A `slow` family gets fewer trials in the opening round. For several labels an estimator is fitted once for
    each, unless it is `multioutput`. `aliases` has another name by which `tune.fixed` may give a setting.
    If it `derives`, its trials also choose features that are learned in the fold, and a scale for a skewed target.
    `sized` fits one of the portfolio's trials to the data. A `monotone` family's estimator takes `monotonic_cst`.
    A family that forecasts its `seconds` is so costly that it gets one trial on one fold, and is not refitted.
    """

    build: Callable[[Trial, Shape], Any]
    guesses: Callable[[Shape], list[Params]] = lambda shape: []
    style: Style = "distance"
    tasks: tuple[TaskKind, ...] = (*CLASSIFICATION, "regression")
    unsuited: Callable[[Shape], str | None] = lambda shape: None
    slow: bool = False
    multioutput: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    derives: bool = False
    sized: Callable[[Params, Shape], Params] = lambda params, shape: params
    monotone: bool = False
    seconds: Callable[[Shape], float] | None = None


def dense_only(shape: Shape) -> str | None:
    """Why a family that needs a dense matrix, and is slow to fit once for each label, is unsuited."""
    if shape.wide or shape.columns > MOST_DENSE_COLUMNS:
        return "it takes no more than about a thousand dense columns"
    return "a fit for each of so many labels is too slow" if shape.task == "multilabel" and shape.classes > 4 else None


def as_family(name: str, given: Any) -> Family:
    """A Family, a function that would be its `build`, or an estimator to use as it is."""
    if isinstance(given, Family):
        return given
    if hasattr(given, "fit") and not isinstance(given, type):
        tasks = CLASSIFICATION if is_classifier(given) else ("regression",) if is_regressor(given) else ()
        return Family(lambda trial, shape: _seeded(clone(given), shape.seed), tasks=tasks)
    if callable(given) and not isinstance(given, type):
        return Family(given)
    raise UserError(f"The family {quote(name)} is {quote(given)}. Give a Family or a scikit-learn estimator.")


def _seeded(estimator: Any, seed: int) -> Any:
    unset = [key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None]
    return estimator.set_params(**dict.fromkeys(unset, seed))
