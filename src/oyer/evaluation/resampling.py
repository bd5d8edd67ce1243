"""Bootstrap intervals, the correction for selection, and paired randomization tests."""

from collections.abc import Iterator, Sequence

import numpy as np

from oyer.data.task import Task
from oyer.evaluation.metrics import Answers, Metric

BATCH_CELLS = 2_000_000


def _batches(samples: int, rows: int) -> Iterator[int]:
    step = max(1, BATCH_CELLS // rows)
    return (min(step, samples - done) for done in range(0, samples, step))


def _bootstrap(rows: int, samples: int, seed: int) -> Iterator[np.ndarray]:
    """Batches of samples, each as the number of times that it drew every row."""
    random = np.random.default_rng(seed)
    for size in _batches(samples, rows):
        yield np.array(
            [np.bincount(random.integers(rows, size=rows), minlength=rows) for _ in range(size)], dtype=float
        )


def intervals(
    metric: Metric, task: Task, truth: np.ndarray, systems: Sequence[Answers], samples: int, seed: int
) -> list[tuple[float, float]]:
    """Each system's 95% percentile interval, all from the same samples of rows."""
    batches = [[metric(task, truth, a, weights) for a in systems] for weights in _bootstrap(len(truth), samples, seed)]
    found = []
    for scores in np.concatenate(batches, axis=1):
        defined = scores[np.isfinite(scores)]
        low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
        found.append((float(low), float(high)))
    return found


def optimism(
    metric: Metric, task: Task, truth: np.ndarray, systems: Sequence[Answers], samples: int, seed: int
) -> float:
    """How much of the first system's score it owes to being the best of these (Tsamardinos et al. 2018).

    Each bootstrap sample of the out-of-fold rows picks a winner, which is scored on the rows that it left out.
    Taking that from the first system's score on the same rows cancels most of the bootstrap's own noise.
    """
    gaps = []
    for weights in _bootstrap(len(truth), samples, seed):
        winners = np.nan_to_num([metric(task, truth, a, weights) for a in systems], nan=-np.inf).argmax(axis=0)
        for winner in np.unique(winners):
            left_out = (weights[winners == winner] == 0).astype(float)
            gaps += (
                metric(task, truth, systems[0], left_out) - metric(task, truth, systems[winner], left_out)
            ).tolist()
    defined = [gap for gap in gaps if np.isfinite(gap)]
    return max(0.0, float(np.mean(defined))) if defined else np.nan


def paired_test(
    metric: Metric, task: Task, truth: np.ndarray, first: Answers, second: Answers, samples: int, seed: int
) -> float:
    """The two-sided p of the difference in scores, if each row's two answers could as well have been swapped."""
    observed = abs(metric.score(task, truth, first) - metric.score(task, truth, second))
    if not np.isfinite(observed):
        return 1.0
    random = np.random.default_rng(seed)
    both, twice = Answers.join([first, second]), np.concatenate([truth, truth])
    extreme = 0
    for size in _batches(samples, len(twice)):
        swapped = random.integers(2, size=(size, len(truth)), dtype=bool)
        weights = np.hstack([~swapped, swapped]).astype(float)
        differences = metric(task, twice, both, weights) - metric(task, twice, both, 1 - weights)
        extreme += int((np.abs(differences) >= observed * (1 - 1e-9)).sum())
    return (extreme + 1) / (samples + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted.tolist())
