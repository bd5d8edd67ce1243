"""Cross-validated scores from out-of-fold predictions.

Whatever is fitted to those predictions (calibration, threshold, ensemble weights) is fitted, for each fold, to the
other folds alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oyer.evaluation.calibration import Calibration, Decision
from oyer.evaluation.metrics import METRICS, Answers, Metric, all_scores, squared_error_name
from oyer.search.problem import Problem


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
        return -math.inf if math.isnan(self.mean) else round(self.mean, 12), self.smooth


def defined_mean(scores: Sequence[float]) -> float:
    """A fold that lacks a class has no AUC, and is left out."""
    defined = [score for score in scores if math.isfinite(score)]
    return sum(defined) / len(defined) if defined else math.nan


def fold_truths(problem: Problem) -> list[np.ndarray]:
    return [problem.y[valid] for _, valid in problem.folds]


def _others(folds: list[np.ndarray], fold: int) -> np.ndarray:
    """A single fold, as in a race, has no others, and stands for them."""
    return np.concatenate(folds[:fold] + folds[fold + 1 :] or folds)


def calibrate(
    problem: Problem, scores: list[np.ndarray], truths: list[np.ndarray]
) -> tuple[list[np.ndarray], Calibration]:
    """Each fold's calibrated values, and the calibration for the final model."""
    final = Calibration.fit(problem.task, np.concatenate(scores), np.concatenate(truths))
    if len(scores) == 1:
        return [final.values(scores[0])], final
    fitted = (Calibration.fit(problem.task, _others(scores, k), _others(truths, k)) for k in range(len(scores)))
    return [calibration.values(found) for calibration, found in zip(fitted, scores, strict=True)], final


def decide(problem: Problem, values: list[np.ndarray], truths: list[np.ndarray], tuned: bool = True) -> Scored:
    task, metric = problem.task, METRICS[problem.metric]
    aim = metric if tuned else Metric(metric.weighted, metric.tasks)
    answers = [Decision.fit(task, aim, _others(values, k), _others(truths, k)).answers(v) for k, v in enumerate(values)]
    truth, joined = np.concatenate(truths), Answers.join(answers)
    return Scored(
        answers,
        tuple(metric.score(task, *fold) for fold in zip(truths, answers, strict=True)),
        METRICS[squared_error_name(task)].score(task, truth, joined),
        Decision.fit(task, aim, joined.values, truth),
    )


def every_score(problem: Problem, scored: Scored) -> dict[str, float]:
    folds = [all_scores(problem.task, *fold) for fold in zip(fold_truths(problem), scored.answers, strict=True)]
    return {name: defined_mean([fold[name] for fold in folds]) for name in folds[0]}
