"""Cross-validated scores from out-of-fold predictions.

Whatever is fitted to those predictions (calibration, threshold, ensemble weights) is fitted anew for each fold, to
the rows that the SplitPlan lets teach it. The fold None stands for the final model.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from oyer.evaluation.calibration import Calibration, Decision, values_of
from oyer.evaluation.metrics import METRICS, Answers, squared_error_name
from oyer.search.data import TrainingData
from oyer.search.fits import Fit, Outcome
from oyer.search.records import Recipe


class OutOfFold:
    """One recipe's raw scores on the plan's first splits, and their calibration for each fold."""

    def __init__(self, data: TrainingData, recipe: Recipe, outcomes: Sequence[Outcome]) -> None:
        self.data, self.recipe, self.outcomes = data, recipe, outcomes
        self.scores, self.calibrations = [outcome.scores for outcome in outcomes], {}
        for fold in [*range(data.plan.count), None]:
            rows = self.lesson_rows(fold)
            self.calibrations[fold] = Calibration.fit(data.task, self._lesson(fold), data.y[rows], data.weights[rows])

    @property
    def refit(self) -> Fit:
        """On all the rows, with the folds' mean number of steps. More rows bear a few more."""
        folds = zip(self.data.plan.folds, self.outcomes, strict=False)
        steps = np.mean(
            [np.multiply(o.steps, (len(self.data.y) / len(train)) ** 0.5) for (train, _), o in folds], axis=0
        )
        return Fit(self.recipe, None, steps=tuple(np.round(steps).astype(int).tolist()))

    def _lesson(self, fold: int | None) -> np.ndarray:
        lessons = self.data.plan.lessons(fold, len(self.scores))
        return np.concatenate([self.scores[0][:0], *(self.scores[split][flags] for split, flags in lessons)])

    def lesson_rows(self, fold: int | None) -> np.ndarray:
        plan = self.data.plan
        rows = (plan.splits[split][1][flags] for split, flags in plan.lessons(fold, len(self.scores)))
        return np.concatenate([np.zeros(0, dtype=int), *rows])

    def lesson_logits(self, fold: int | None) -> np.ndarray:
        """Those of the rows that may teach the fold."""
        return self.calibrations[fold].logits(self._lesson(fold))

    def logits(self, fold: int) -> np.ndarray:
        return self.calibrations[fold].logits(self.scores[fold])


@dataclass(frozen=True)
class Scored:
    """`answers` are out of fold, a batch for each fold. `decision` is fitted to all of them, for the final model."""

    answers: list[Answers]
    fold_scores: tuple[float, ...]
    smooth: float
    decision: Decision

    @property
    def mean(self) -> float:
        return defined_mean(self.fold_scores)

    @property
    def std(self) -> float:
        return math.sqrt(defined_mean([(score - self.mean) ** 2 for score in self.fold_scores]))

    @property
    def rank(self) -> tuple[float, float]:
        """Higher is better. The squared error settles a tie in the metric."""
        return -math.inf if math.isnan(self.mean) else float(f"{self.mean:.12g}"), self.smooth


def defined_mean(scores: Sequence[float]) -> float:
    """A fold that lacks a class has no AUC, and is left out."""
    defined = [score for score in scores if math.isfinite(score)]
    return sum(defined) / len(defined) if defined else math.nan


def score_blend(
    members: Sequence[OutOfFold], weights: Mapping[int | None, Sequence[float]] | None = None, tuned: bool = True
) -> Scored:
    """Score the members' mean log odds under each fold's weights. If `tuned`, thresholds are fitted too."""
    data, folds = members[0].data, range(members[0].data.plan.count)

    def used(fold: int | None) -> list[tuple[float, OutOfFold]]:
        return [pair for pair in zip(weights[fold] if weights else [1.0], members, strict=True) if pair[0]]

    def blend(fold: int | None, logits: Callable[[OutOfFold, Any], np.ndarray]) -> np.ndarray:
        return values_of(data.task, np.asarray(sum(weight * logits(member, fold) for weight, member in used(fold))))

    def decision(fold: int | None) -> Decision:
        if not (tuned and data.metric.counted):
            is_bounded = data.task.kind == "regression" and data.y.min() >= 0
            return replace(Decision.even(data.task), floor=0.0 if is_bounded else -np.inf)
        values, rows = blend(fold, OutOfFold.lesson_logits), members[0].lesson_rows(fold)
        return Decision.fit(data.task, data.metric, values, data.y[rows], data.weights[rows])

    answers = [decision(k).answers(blend(k, OutOfFold.logits)) for k in folds]
    return _scored(data, answers, [valid for _, valid in data.plan.folds], decision(None))


def score_alone(data: TrainingData, scores: np.ndarray, rows: np.ndarray) -> tuple[Scored, Calibration]:
    """A rough score of one fit, with a calibration and threshold from the very rows that it scores."""
    truth, weights = data.y[rows], data.weights[rows]
    calibration = Calibration.fit(data.task, scores, truth, weights)
    values = calibration.values(scores)
    decision = Decision.fit(data.task, data.metric, values, truth, weights)
    return _scored(data, [decision.answers(values)], [rows], decision), calibration


def _scored(data: TrainingData, answers: list[Answers], folds: list[np.ndarray], decision: Decision) -> Scored:
    task, every = data.task, np.concatenate(folds)
    scores = (
        data.metric.score(task, data.y[rows], a, data.weights[rows]) for rows, a in zip(folds, answers, strict=True)
    )
    smooth = METRICS[squared_error_name(task)].score(task, data.y[every], Answers.join(answers), data.weights[every])
    return Scored(answers, tuple(scores), smooth, decision)


def scores_on(data: TrainingData, rows: np.ndarray, answers: Answers) -> dict[str, float]:
    return {name: m.score(data.task, data.y[rows], answers, data.weights[rows]) for name, m in data.metrics.items()}


def every_score(data: TrainingData, scored: Scored) -> dict[str, float]:
    folds = [scores_on(data, valid, found) for (_, valid), found in zip(data.plan.folds, scored.answers, strict=True)]
    return {name: defined_mean([fold[name] for fold in folds]) for name in folds[0]}
