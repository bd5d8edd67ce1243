"""Bootstrap intervals, the correction for selection, and paired tests. All of them resample whole units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from oyer.evaluation.metrics import Answers, Metric
from oyer.schema.task import Task

BATCH_CELLS = 500_000
Interval = tuple[float, float]


@dataclass(frozen=True)
class Resampler:
    """Some rows, with the metric that scores them. `units` numbers the groups of rows that are not independent."""

    metric: Metric
    task: Task
    truth: np.ndarray
    units: np.ndarray
    seed: int
    weights: np.ndarray | float = 1.0

    def _units(self) -> tuple[np.ndarray, int]:
        found, units = np.unique(self.units, return_inverse=True)
        return units, len(found)

    def _batches(self, samples: int, rows: int) -> Iterator[int]:
        samples, step = min(samples, self.metric.most_samples), max(1, BATCH_CELLS // rows)
        return (min(step, samples - done) for done in range(0, samples, step))

    def _bootstrap(self, samples: int) -> Iterator[np.ndarray]:
        """Batches of samples, each as the number of times that it drew every row."""
        random, (units, count) = np.random.default_rng(self.seed), self._units()
        for size in self._batches(samples, len(units)):
            drawn = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=size * count).reshape(size, count).astype(float)[:, units]

    def _scores(self, answers: Answers, times: np.ndarray) -> np.ndarray:
        return self.metric(self.task, self.truth, answers, times * self.weights)

    def score(self, answers: Answers) -> float:
        return float(self._scores(answers, np.ones((1, len(self.truth))))[0])

    def _sampled(self, systems: Sequence[Answers], samples: int) -> np.ndarray:
        return np.hstack([[self._scores(answers, times) for answers in systems] for times in self._bootstrap(samples)])

    def widening(self, level: float) -> float:
        """The normal quantile that stands for this one when the units are few (Hesterberg 2015)."""
        count = max(self._units()[1], 2)
        return float(np.sqrt(count / (count - 1)) * special.stdtrit(count - 1, level))

    def intervals(self, systems: Sequence[Answers], samples: int) -> list[Interval]:
        return self.intervals_and_errors(systems, samples)[0]

    def intervals_and_errors(self, systems: Sequence[Answers], samples: int) -> tuple[list[Interval], list[float]]:
        """Each system's 95% percentile interval, and the standard error of the first's lead over it."""
        tail, found, sampled = float(special.ndtr(-self.widening(0.975))), [], self._sampled(systems, samples)
        for scores in sampled:
            defined = scores[np.isfinite(scores)]
            low, high = np.quantile(defined, [tail, 1 - tail]) if len(defined) else (np.nan, np.nan)
            found.append((float(low), float(high)))
        return found, [_spread(sampled[0] - scores) for scores in sampled]

    def standard_errors(self, systems: Sequence[Answers], samples: int) -> list[float]:
        """That of the first system's lead over each."""
        return self.intervals_and_errors(systems, samples)[1]

    def standard_error(self, answers: Answers, samples: int) -> float:
        return _spread(self._sampled([answers], samples)[0])

    def optimism(self, systems: Sequence[Answers], samples: int) -> float:
        """How much of the first system's score it owes to being the best of these (Tsamardinos et al. 2018).

        Each bootstrap sample picks a winner, which is scored on the rows that it left out. Taking that from the first
        system's score on the same rows cancels most of the bootstrap's own noise.
        """
        gaps = []
        for times in self._bootstrap(min(samples, self.metric.most_samples // 20)):
            winners = np.nan_to_num([self._scores(answers, times) for answers in systems], nan=-np.inf).argmax(axis=0)
            for winner in np.unique(winners):
                left_out = (times[winners == winner] == 0).astype(float)
                gaps += (self._scores(systems[0], left_out) - self._scores(systems[winner], left_out)).tolist()
        defined = [gap for gap in gaps if np.isfinite(gap)]
        return max(0.0, float(np.mean(defined))) if defined else np.nan

    def paired_test(self, first: Answers, second: Answers, samples: int) -> float:
        """The two-sided p of the difference in scores, if each unit's two answers could as well have been swapped."""
        observed = abs(self.score(first) - self.score(second))
        if not np.isfinite(observed):
            return 1.0
        random, (units, count) = np.random.default_rng(self.seed), self._units()
        both, twice = Answers.join([first, second]), np.concatenate([self.truth, self.truth])
        gaps = np.zeros(0)
        for size in self._batches(samples, len(twice)):
            swapped = random.integers(2, size=(size, count), dtype=bool)[:, units]
            kept, given = ~swapped * self.weights, swapped * self.weights
            scores = [self.metric(self.task, twice, both, np.hstack(sides)) for sides in ([kept, given], [given, kept])]
            gaps = np.append(gaps, np.abs(scores[0] - scores[1]))
            # No later swap would reach a difference so far beyond these.
            if len(gaps) >= 30 and observed > 7 * np.sqrt(np.square(gaps).mean()):
                break
        return (int((gaps >= observed * (1 - 1e-9)).sum()) + 1) / (min(samples, self.metric.most_samples) + 1)


def _spread(scores: np.ndarray) -> float:
    defined = scores[np.isfinite(scores)]
    return float(defined.std()) if len(defined) else np.nan


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return list(adjusted.tolist())
