"""Greedy ensemble selection (Caruana et al. 2004) from out-of-fold predictions.

It lowers the log loss, or a regression's own error. Scores that count rows, such as accuracy, are too noisy to weigh
models by, and improve with the log loss.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from oyer.evaluation.calibration import values_of
from oyer.search.data import TrainingData
from oyer.search.scoring import OutOfFold, Scored, score_blend

STEPS, MOST_MEMBERS, MOST_CELLS = 20, 6, 2_000_000
# The price of uneven weights, in units of deviance. It matters only on small data.
RIDGE = 10.0


@dataclass(frozen=True)
class Loss:
    """The loss of log odds, or of a regression's values, on some training rows."""

    data: TrainingData
    rows: np.ndarray

    def _parts(self) -> tuple[np.ndarray, np.ndarray]:
        task, weights = self.data.task, self.data.weights[self.rows, None]
        truth = task.flags(self.data.y[self.rows]).astype(float)
        return truth[:, 1:] if task.kind == "binary" else truth, weights / weights.mean()

    @property
    def _is_absolute(self) -> bool:
        return self.data.metric_name == "neg_mean_absolute_error"

    def __call__(self, logits: np.ndarray) -> float:
        (truth, weights), kind = self._parts(), self.data.task.kind
        if kind == "regression":
            return float((weights * np.abs(logits - truth) ** (1 if self._is_absolute else 2)).mean())
        totals = logsumexp(logits, axis=1, keepdims=True) if kind == "multiclass" else np.logaddexp(0, logits)
        return float(((weights * totals).sum() - (weights * truth * logits).sum()) / len(truth))

    def products(self, members: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """P, such that near these logits the deviance of the members' mean under weights w is a constant plus wPw."""
        (truth, weights), task, moves = self._parts(), self.data.task, members - logits
        if task.kind == "regression":
            errors, usual = logits - truth, self(logits) or 1.0
            curves = 1 / np.maximum(np.abs(errors), usual / 10) / usual if self._is_absolute else np.ones(1) / usual
            slopes = errors * curves
        elif task.kind == "multiclass":
            slopes = (curves := values_of(task, logits)) - truth
            moves -= np.einsum("mrk,rk->mr", moves, curves)[:, :, None]
        else:
            slopes, curves = (chances := expit(logits)) - truth, chances * (1 - chances)
        linear = moves.reshape(len(moves), -1) @ (slopes * weights).ravel()
        scaled = np.multiply(moves, np.sqrt(curves * weights), out=moves).reshape(len(moves), -1)
        return np.asarray(scaled @ scaled.T + linear[:, None] + linear)


def greedy_weights(products: np.ndarray) -> np.ndarray:
    """Add models, with replacement, and keep the weights w that gave the least wPw."""
    counts, products = np.zeros(len(products)), products + RIDGE * np.eye(len(products))
    best, least = counts, np.inf
    for size in range(1, STEPS + 1):
        losses = (counts @ products @ counts + 2 * products @ counts + products.diagonal()) / size**2
        if np.count_nonzero(counts) == MOST_MEMBERS:
            losses[counts == 0] = np.inf
        counts[losses.argmin()] += 1
        if size == 1 or losses.min() < least - 1e-6:
            best, least = counts / size, losses.min()
    return best


def ensemble_weights(pool: Sequence[OutOfFold], fold: int | None = None) -> np.ndarray:
    """Chosen on the rows that may teach the fold, by a few Newton steps from the mean of the best three."""
    rows = pool[0].lesson_rows(fold)
    if not len(rows):
        return np.ones(len(pool)) / len(pool)
    step = len(pool) * len(rows) * pool[0].scores[0].shape[1] // MOST_CELLS + 1
    loss, members = Loss(pool[0].data, rows[::step]), np.array([member.lesson_logits(fold)[::step] for member in pool])
    weights, tried = np.bincount(np.argsort(list(map(loss, members)), kind="stable")[:3], minlength=len(pool)), []
    for _ in range(3):
        weights = greedy_weights(loss.products(members, np.tensordot(weights / weights.sum(), members, 1)))
        tried.append(weights)
    return min(reversed(tried), key=lambda weights: loss(np.tensordot(weights, members, 1)))


def select_ensemble(pool: Sequence[OutOfFold]) -> tuple[np.ndarray, Scored]:
    """The weights chosen on all folds; and the scores of choosing them, for each fold, on its teachers alone."""
    weights = {fold: ensemble_weights(pool, fold) for fold in [*range(pool[0].data.plan.count), None]}
    return weights[None], score_blend(pool, {fold: found.tolist() for fold, found in weights.items()})
