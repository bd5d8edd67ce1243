"""From a model's scores to probabilities, and from probabilities to answers. Both are learned out of fold."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax

from oyer.evaluation.metrics import METRICS, Answers, Counted, Metric, class_counts
from oyer.schema.task import Task

MOST_CELLS = 100_000
THRESHOLDS = np.unique(np.concatenate([np.geomspace(1e-3, 0.05, 15), np.linspace(0.05, 0.95, 37)]))


@dataclass(frozen=True)
class Calibration:
    """Platt's sigmoid for each yes-or-no score, or one temperature for many classes. Neither changes the ranking."""

    task: Task
    slope: np.ndarray
    intercept: np.ndarray

    @classmethod
    def fit(cls, task: Task, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "Calibration":
        """With no rows to learn from, the scores are taken for log odds."""
        if task.kind == "regression" or not len(scores):
            return cls(task, np.ones(1), np.zeros(1))
        step = (scores.size if task.kind == "multiclass" else len(scores)) // MOST_CELLS + 1
        scores, truth, weights = scores[::step], truth[::step], weights[::step] / weights[::step].mean()
        if task.kind == "multiclass":
            return cls(task, _temperature(scores, truth, weights), np.zeros(1))
        pairs = zip(scores.T, truth.reshape(scores.shape).T, strict=True)
        slope, intercept = np.transpose([_platt(*pair, weights) for pair in pairs])
        return cls(task, slope, intercept)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Calibrated log odds, which an ensemble averages. A regression's are its values."""
        return np.asarray(scores * self.slope + self.intercept)

    def values(self, scores: np.ndarray) -> np.ndarray:
        return values_of(self.task, self.logits(scores))


def values_of(task: Task, logits: np.ndarray) -> np.ndarray:
    """A probability for each class, or a regression's one column."""
    if task.kind == "regression":
        return logits
    if task.kind == "multiclass":
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
    return np.asarray(expit(np.hstack([-logits, logits]) if task.kind == "binary" else logits))


def _platt(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    from scipy.optimize import minimize

    positives, shares = float(weights @ labels), weights / len(weights)
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (len(labels) - positives + 2))
    centre, spread = float(scores.mean()), max(float(scores.std()), 1.0)
    scaled = (scores.astype(float) - centre) / spread

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        logits = line[0] * scaled + line[1]
        errors = shares * (expit(logits) - targets)
        return shares @ (np.logaddexp(0, logits) - targets * logits), np.array([errors @ scaled, errors.sum()])

    # A negative slope would turn a model that is worse than chance by luck into one that is better.
    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, bounds=[(1e-3, 1e3), (None, None)]).x
    return slope / spread, intercept - slope * centre / spread


def _temperature(scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    centred = scores - scores.mean(axis=1, keepdims=True, dtype=float)
    spread = float(centred.std()) or 1.0
    centred /= spread
    # One imagined row of every class keeps a perfect model from becoming certain.
    target = weights @ centred[np.arange(len(truth)), truth] / (len(truth) + 1)

    def loss(slope: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(slope * centred, axis=1)
        expected = weights @ (np.exp(logs) * centred).sum(axis=1) / len(truth)
        return -weights @ logs.mean(axis=1) / len(truth) - slope[0] * target, np.array([expected - target])

    return np.asarray(minimize(loss, [2.0], jac=True, bounds=[(1e-3, 1e3)]).x / spread)


@dataclass(frozen=True)
class Decision:
    """The answer is the class with most probability per cutoff or, of many labels, each that passes its cutoff.

    With costs, it is the class of least expected cost. A regression never answers below `floor`.
    """

    task: Task
    cutoffs: np.ndarray
    floor: float = -np.inf

    @classmethod
    def even(cls, task: Task) -> "Decision":
        return cls(task, np.full(len(task.classes) or 1, 0.5))

    @classmethod
    def fit(cls, task: Task, metric: Metric, values: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "Decision":
        even = cls.even(task)
        if (
            metric.counted is None
            or task.costs
            or not len(truth)
            or (task.has_one_label and metric is METRICS["f1_micro"])
        ):
            return even
        if task.kind == "binary":
            threshold = _threshold(metric.counted, values[:, 1], truth == 1, weights)
            return cls(task, np.array([1 - threshold, threshold]))
        if task.kind == "multilabel":
            f1 = METRICS["f1"].counted or metric.counted
            return cls(task, np.array([_threshold(f1, *pair, weights) for pair in zip(values.T, truth.T, strict=True)]))
        priors = np.bincount(truth, weights, minlength=values.shape[1]) + 1.0
        rivals = [even, *(cls(task, priors**power) for power in (0.25, 0.5, 0.75, 1.0))]
        counts = [class_counts(task, truth, rival.answers(values), weights[None]) for rival in rivals]
        return rivals[int(metric.counted(*np.concatenate(counts, axis=1)).argmax())]

    def answers(self, values: np.ndarray) -> Answers:
        if self.task.kind == "regression":
            return Answers(values := np.maximum(values, self.floor), values[:, 0])
        if self.task.costs:
            return Answers(values, (values @ np.array(self.task.costs)).argmin(axis=1))
        if self.task.kind == "multilabel":
            return Answers(values, values > self.cutoffs)
        return Answers(values, (values / self.cutoffs).argmax(axis=1))


def _threshold(counted: Counted, chances: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    """The best threshold on a grid; of equally good ones, the nearest to a half."""
    bands = np.searchsorted(THRESHOLDS, chances)
    hits, predicted = (
        np.bincount(bands, w, len(THRESHOLDS) + 1)[::-1].cumsum()[::-1][1:] for w in (weights * true, weights)
    )
    rows, positives = weights.sum(), np.full(len(THRESHOLDS), weights @ true)
    counts = [(rows - positives - predicted + hits, hits), (rows - predicted, predicted), (rows - positives, positives)]
    scores = counted(*map(np.column_stack, counts))
    return float(THRESHOLDS[(scores - 1e-9 * np.abs(THRESHOLDS - 0.5)).argmax()])
