"""From a model's scores to probabilities, and from probabilities to answers. Both are learned out of fold."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from oyer.data.task import Task
from oyer.evaluation.metrics import METRICS, Answers, Counted, Metric, class_counts

MOST_CELLS = 100_000
THRESHOLDS = np.unique(np.concatenate([np.geomspace(1e-3, 0.05, 15), np.linspace(0.05, 0.95, 37)]))


@dataclass(frozen=True)
class Calibration:
    """Platt's sigmoid for each yes-or-no score, or one temperature for many classes. Neither changes the ranking."""

    task: Task
    slope: np.ndarray
    intercept: np.ndarray

    @classmethod
    def fit(cls, task: Task, scores: np.ndarray, truth: np.ndarray) -> "Calibration":
        if task.kind == "regression":
            return cls(task, np.ones(1), np.zeros(1))
        if task.kind == "multiclass":
            step = scores.size // MOST_CELLS + 1
            return cls(task, _temperature(scores[::step], truth[::step]), np.zeros(1))
        step = len(scores) // MOST_CELLS + 1
        labels = truth.reshape(scores.shape)[::step]
        slope, intercept = np.transpose([_platt(*pair) for pair in zip(scores[::step].T, labels.T, strict=True)])
        return cls(task, slope, intercept)

    def values(self, scores: np.ndarray) -> np.ndarray:
        scaled = scores * self.slope + self.intercept
        if self.task.kind == "regression":
            return np.asarray(scaled)
        if self.task.kind == "multiclass":
            return np.asarray(softmax(scaled, axis=1))
        return np.asarray(expit(np.hstack([-scaled, scaled]) if self.task.kind == "binary" else scaled))


def _platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    positives = int(labels.sum())
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (len(labels) - positives + 2))
    centre, spread = float(scores.mean()), max(float(scores.std()), 1.0)
    scaled = (scores.astype(float) - centre) / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = weights[0] * scaled + weights[1]
        errors = expit(logits) - targets
        return (np.logaddexp(0, logits) - targets * logits).mean(), np.array([(errors * scaled).mean(), errors.mean()])

    # A negative slope would turn a model that is worse than chance by luck into one that is better.
    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[(1e-3, 1e3), (None, None)]).x
    return slope / spread, intercept - slope * centre / spread


def _temperature(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    centred = scores - scores.mean(axis=1, keepdims=True, dtype=float)
    spread = float(centred.std()) or 1.0
    centred /= spread
    # One imagined row of every class keeps a perfect model from becoming certain.
    target = centred[np.arange(len(truth)), truth].sum() / (len(truth) + 1)

    def loss(slope: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(slope * centred, axis=1)
        expected = (np.exp(logs) * centred).sum(axis=1).mean()
        return -logs.mean() - slope[0] * target, np.array([expected - target])

    return np.asarray(minimize(loss, [2.0], jac=True, bounds=[(1e-3, 1e3)]).x / spread)


@dataclass(frozen=True)
class Decision:
    """The answer is the class with most probability per cutoff or, of many labels, each that passes its cutoff."""

    task: Task
    cutoffs: np.ndarray

    @classmethod
    def fit(cls, task: Task, metric: Metric, values: np.ndarray, truth: np.ndarray) -> "Decision":
        even = cls(task, np.full(values.shape[1], 0.5))
        if metric.counted is None or (task.has_one_label and metric is METRICS["f1_micro"]):
            return even
        if task.kind == "binary":
            threshold = _threshold(metric.counted, values[:, 1], truth == 1)
            return cls(task, np.array([1 - threshold, threshold]))
        if task.kind == "multilabel":
            f1 = METRICS["f1"].counted or metric.counted
            return cls(task, np.array([_threshold(f1, *pair) for pair in zip(values.T, truth.T, strict=True)]))
        priors = np.bincount(truth, minlength=values.shape[1]) + 1.0
        rivals = [even, *(cls(task, priors**power) for power in (0.25, 0.5, 0.75, 1.0))]
        counts = [class_counts(task, truth, rival.answers(values), np.ones((1, len(truth)))) for rival in rivals]
        return rivals[int(metric.counted(*np.concatenate(counts, axis=1)).argmax())]

    def answers(self, values: np.ndarray) -> Answers:
        if self.task.kind == "regression":
            return Answers(values, values[:, 0])
        if self.task.kind == "multilabel":
            return Answers(values, values > self.cutoffs)
        return Answers(values, (values / self.cutoffs).argmax(axis=1))


def _threshold(counted: Counted, chances: np.ndarray, true: np.ndarray) -> float:
    """The best threshold on a grid; of equally good ones, the nearest to a half."""
    passed = [len(found) - np.searchsorted(np.sort(found), THRESHOLDS, "right") for found in (chances[true], chances)]
    hits, predicted = passed
    positives = np.full(len(THRESHOLDS), true.sum())
    counts = [
        (len(true) - positives - predicted + hits, hits),
        (len(true) - predicted, predicted),
        (len(true) - positives, positives),
    ]
    scores = counted(*map(np.column_stack, counts))
    return float(THRESHOLDS[(scores - 1e-9 * np.abs(THRESHOLDS - 0.5)).argmax()])
