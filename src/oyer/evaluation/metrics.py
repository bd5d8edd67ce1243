"""Scores under scikit-learn's scorer names; higher is always better.

Each takes a matrix of row weights and returns a score for each row of it. That makes a thousand bootstrap samples
or random swaps one matrix product, where scikit-learn would need a thousand calls.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oyer.errors import UserError, choices, quote
from oyer.schema.column import TaskKind
from oyer.schema.task import Task

CLASSES: tuple[TaskKind, ...] = ("binary", "multiclass", "multilabel")
ALIASES = {
    "mae": "neg_mean_absolute_error",
    "rmse": "neg_root_mean_squared_error",
    "log_loss": "neg_log_loss",
    "brier_score": "neg_brier_score",
    "auc": "roc_auc",
    "cost": "neg_cost",
    "roc_auc_ovr": "roc_auc",
}


@dataclass(frozen=True)
class Answers:
    """`values` has a probability per class, or one column of predictions. `choices` is encoded like the truth."""

    values: np.ndarray
    choices: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Answers":
        return Answers(self.values[rows], self.choices[rows])

    def columns(self, task: Task) -> dict[str, np.ndarray]:
        """As users get them: `label`, and a `probability_CLASS` for each class."""
        probabilities = {f"probability_{name}": self.values[:, i] for i, name in enumerate(task.classes)}
        return {"label": task.decode(self.choices), **probabilities}

    @classmethod
    def of(cls, frame: Any, task: Task) -> "Answers":
        """From such columns, as answers for this task. A class that they lack has no probability."""
        names = [f"probability_{name}" for name in task.classes] or ["label"]
        return cls(frame.reindex(columns=names, fill_value=0).to_numpy(dtype=float), task.encode(frame["label"]))

    @classmethod
    def join(cls, answers: Sequence["Answers"]) -> "Answers":
        return cls(np.concatenate([a.values for a in answers]), np.concatenate([a.choices for a in answers]))


Weighted = Callable[[Task, np.ndarray, Answers, np.ndarray], np.ndarray]
Counted = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """`counted` is the same score from each class's right, predicted and true counts, where a threshold can help.

    `most_samples` bounds the resampling of a metric that takes a call for each sample.
    """

    weighted: Weighted
    tasks: tuple[TaskKind, ...]
    counted: Counted | None = None
    most_samples: int = 1_000_000

    def __call__(self, task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.weighted(task, truth, answers, weights)

    def score(self, task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray | None = None) -> float:
        return float(self(task, truth, answers, np.ones((1, len(truth))) if weights is None else weights[None])[0])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.asarray(top / np.where(bottom > 0, bottom, 1))


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights @ values / weights.sum(axis=1))


def _mean_over(values: np.ndarray, defined: np.ndarray) -> np.ndarray:
    return np.asarray(np.where(defined, values, 0).sum(axis=1) / defined.sum(axis=1))


def class_counts(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> list[np.ndarray]:
    """The weight of each class's right, predicted and true rows."""
    true, predicted = task.flags(truth), task.flags(answers.choices)
    return [weights @ flags for flags in (true & predicted, predicted, true)]


def precisions(right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return ratio(right, predicted)


def recalls(right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return ratio(right, true)


def f1s(right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return ratio(2 * right, predicted + true)


def _positive(per_class: Counted, *counts: np.ndarray) -> np.ndarray:
    return per_class(*counts)[:, -1]


def _micro(per_class: Counted, *counts: np.ndarray) -> np.ndarray:
    return per_class(*(count.sum(axis=1) for count in counts))


def _macro(per_class: Counted, right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return _mean_over(per_class(right, predicted, true), predicted + true > 0)


def _weighted_f1(right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return ratio((f1s(right, predicted, true) * true).sum(axis=1), true.sum(axis=1))


def _balanced_accuracy(right: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    return _mean_over(ratio(right, true), true > 0)


def _from_counts(counted: Counted, tasks: tuple[TaskKind, ...], tunable: bool) -> Metric:
    return Metric(lambda *given: counted(*class_counts(*given)), tasks, counted if tunable else None)


def _accuracy(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    return _mean((truth == answers.choices).reshape(len(truth), -1).all(axis=1), weights)


def _ranked(true: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of true and of false positives at each distinct threshold, from the highest down."""
    order = np.argsort(-scores)
    ends = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    ordered = weights[:, order]
    hits = np.cumsum(ordered * true[order], axis=1)[:, ends]
    return hits, np.cumsum(ordered, axis=1)[:, ends] - hits


def _area(hits: np.ndarray, false: np.ndarray) -> np.ndarray:
    heights = hits - np.diff(hits, prepend=0) / 2
    return np.asarray((np.diff(false, prepend=0) * heights).sum(axis=1) / (hits[:, -1] * false[:, -1]))


def _average_precision(hits: np.ndarray, false: np.ndarray) -> np.ndarray:
    return np.asarray((np.diff(hits, prepend=0) * ratio(hits, hits + false)).sum(axis=1) / hits[:, -1])


def _ranking(
    summary: Callable[..., np.ndarray], task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray
) -> np.ndarray:
    """For the positive class, or else the mean over the classes that occur, each against the rest."""
    flags = task.flags(truth)
    classes = [1] if task.kind == "binary" else range(len(task.classes))
    scores = np.column_stack([summary(*_ranked(flags[:, c], answers.values[:, c], weights)) for c in classes])
    return _mean_over(scores, np.isfinite(scores))


def _log_loss(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    if task.has_one_label:
        chances = np.where(truth < 0, 0, answers.values[np.arange(len(truth)), truth])[:, None]
    else:
        chances = np.where(truth, answers.values, 1 - answers.values)
    return _mean(np.log(chances.clip(min=1e-15)).mean(axis=1), weights)


def _squared_error(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    errors = np.square(answers.values - task.flags(truth))
    return -_mean(errors.sum(axis=1) if task.kind == "multiclass" else errors.mean(axis=1), weights)


def _cost(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    """A row of a class that training lacks costs 1."""
    return -_mean(np.where(truth < 0, 1, np.array(task.costs)[truth, answers.choices]), weights)


def _absolute_error(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    return -_mean(np.abs(truth - answers.choices), weights)


def _r2(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
    centred = truth - truth.mean()
    variance = _mean(centred**2, weights) - _mean(centred, weights) ** 2
    return np.asarray(1 + _squared_error(task, truth, answers, weights) / np.where(variance > 0, variance, np.nan))


PER_CLASS: dict[str, Counted] = {"precision": precisions, "recall": recalls, "f1": f1s}
METRICS: dict[str, Metric] = {
    "accuracy": Metric(_accuracy, CLASSES),
    "balanced_accuracy": _from_counts(_balanced_accuracy, ("binary", "multiclass"), tunable=True),
    **{name: _from_counts(partial(_positive, score), ("binary",), name == "f1") for name, score in PER_CLASS.items()},
    **{
        f"{name}_{average.__name__[1:]}": _from_counts(partial(average, score), CLASSES, name == "f1")
        for average in (_micro, _macro)
        for name, score in PER_CLASS.items()
    },
    "f1_weighted": _from_counts(_weighted_f1, CLASSES, tunable=True),
    "roc_auc": Metric(partial(_ranking, _area), CLASSES),
    "average_precision": Metric(partial(_ranking, _average_precision), CLASSES),
    "neg_log_loss": Metric(_log_loss, CLASSES),
    "neg_brier_score": Metric(_squared_error, CLASSES),
    "neg_cost": Metric(_cost, ("binary", "multiclass")),
    "neg_mean_absolute_error": Metric(_absolute_error, ("regression",)),
    "neg_mean_squared_error": Metric(_squared_error, ("regression",)),
    "neg_root_mean_squared_error": Metric(lambda *given: -np.sqrt(-_squared_error(*given)), ("regression",)),
    "r2": Metric(_r2, ("regression",)),
}


def metrics_for(kind: TaskKind, own: Mapping[str, Metric] | None = None, costs: object = None) -> dict[str, Metric]:
    """The built-in metrics that suit the task, and then the user's."""
    every = {**METRICS, **(own or {})}
    return {name: metric for name, metric in every.items() if kind in metric.tasks and (costs or name != "neg_cost")}


def canonical(name: str) -> str:
    name = name.strip().lower()
    return ALIASES.get(name, name)


def metric_name(name: str, kind: TaskKind, own: Mapping[str, Metric] | None = None, costs: object = None) -> str:
    known = metrics_for(kind, own, costs)
    if canonical(name) == "neg_cost" and not costs:
        raise UserError("The metric neg_cost needs costs. Give --cost, or `costs` in the dataset YAML.")
    if name not in known and canonical(name) not in known:
        raise UserError(f"{quote(name)} is no metric for a {kind} task. {choices(name, known)}")
    return name if name in known else canonical(name)


def squared_error_name(task: Task) -> str:
    """The smooth score that breaks ties and weighs ensembles."""
    return "neg_mean_squared_error" if task.kind == "regression" else "neg_brier_score"
