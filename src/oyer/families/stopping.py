"""Early stopping that does not flatter the score: no row helps to choose the step at which it is answered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import Scorer

PATIENCE = 6
# Scores are calibrated afterwards, so a step is judged at the best of these.
TEMPERATURES = np.array([0.7, 1.0, 1.4])


@dataclass(frozen=True)
class Examples:
    """`y` has class numbers, with -1 for a class that the model lacks; or flags for each label; or values."""

    matrix: Matrix
    y: np.ndarray
    weights: np.ndarray


@runtime_checkable
class Stepwise(Protocol):
    """An estimator that learns in steps, and can be taken as it was after any of them."""

    def steps(self, train: Examples, watched: Matrix | None) -> Iterator[np.ndarray | None]:
        """Learn, and after each step yield the scores of the watched rows, if there are any."""
        ...

    def scorer_after(self, steps: int) -> Scorer: ...


def stop_early(
    steps: Iterator[np.ndarray | None], held: Examples, parts: Sequence[tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, int]:
    """The held rows' scores, and the best number of steps for all of them.

    Each of `parts` flags some rows that choose a step, and other rows that are answered at it. Each has its own
    patience, so how long the others go on cannot change its choice.
    """
    choosers = np.array([*(rows for rows, _ in parts), np.ones(len(held.y))]) * held.weights
    least, best, answers = np.full(len(choosers), np.inf), np.zeros(len(choosers)), np.zeros(0)
    for step, scores in enumerate(steps, 1):
        assert scores is not None
        answers = answers if step > 1 else scores.copy()
        losses = (_losses(scores, held.y) @ choosers.T).min(axis=0)
        is_patient = step <= best * 1.2 + PATIENCE
        # With no rows to choose by, the last step is taken.
        better = is_patient & ((losses < least) | ~choosers.any(axis=1))
        least[better], best[better] = losses[better], step
        for part in np.flatnonzero(better[:-1]).tolist():
            answers[parts[part][1]] = scores[parts[part][1]]
        if not is_patient.any():
            break
    return answers, max(int(best[-1]), 1)


def _losses(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each row's squared error, or its log loss at each temperature."""
    if y.dtype.kind == "f":
        return np.asarray(np.square(scores.T - y))
    logits = np.vstack([np.zeros(len(y)), scores.T]) if scores.shape[1] == 1 else np.array(scores.T, order="C")
    logits = (logits - logits.max(axis=0)).astype(np.float32) * TEMPERATURES.astype(np.float32)[:, None, None]
    return np.asarray((np.log(np.exp(logits).sum(axis=1)) - logits[:, y, np.arange(len(y))]) * (y >= 0))
