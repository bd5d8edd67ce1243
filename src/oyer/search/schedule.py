"""Which study gets the next trial: an opening round for all, then more for those that the ensemble draws on."""

import math
import time
from collections import Counter
from collections.abc import Callable

import numpy as np

from oyer.search.ensemble import ensemble_weights
from oyer.search.portfolio import PORTFOLIO
from oyer.search.records import BASELINE
from oyer.search.runner import Job, Runner
from oyer.search.settings import TuneSettings
from oyer.search.space import has_attributes
from oyer.search.study import Finisher, Study

OPENING_TRIALS, SLOW_OPENING_TRIALS = 3, 2
# So many of the portfolio's trials are in the opening round, but for a very large table.
OPENING_PORTFOLIO, MOST_PORTFOLIO_ROWS = 8, 100_000
# Each later round shares this many trials among the studies, by their weights in the ensemble.
ROUNDS = (3, 3)
MOST_POOLED = 30
# Under a time budget: the opening round's share of it, and what a family with no weight counts for in the rest.
OPENING_SHARE, SPARE_SHARE = 0.6, 0.04
MOST_TRIALS = 200


def pool_of(studies: list[Study]) -> list[tuple[Study, Finisher]]:
    """The trials that the ensemble may draw on: each study's best, then the best of the others."""
    every = [(s, finisher) for s in studies if s.family_name != BASELINE for finisher in s.finishers]
    every.sort(key=lambda pair: (pair[1] is pair[0].best, pair[1].scored.smooth), reverse=True)
    return every[: max(MOST_POOLED, len(studies))]


class Schedule:
    """With no time budget, what a round does is settled before it starts, so no number of workers changes it."""

    def __init__(
        self, studies: list[Study], settings: TuneSettings, runner: Runner, started: float, progress: Callable[[], None]
    ) -> None:
        # The sets with the most columns are likeliest to win, so a short budget reaches them first.
        # A costly family starts at once, and the others share the remaining workers meanwhile.
        self.studies = sorted(
            studies,
            key=lambda s: (s.family_name != BASELINE, not s.family.seconds, -len(s.feature_set.columns), s.family.slow),
        )
        self.settings, self.runner, self.started, self.progress = settings, runner, started, progress
        self.budget = settings.time_budget or math.inf
        self.members: list[Finisher] = []
        self.shares: Counter[Study] = Counter()
        self._weighed = self._weighing = 0.0

    def run(self) -> None:
        quotas = {study: self._opening_trials(study) for study in self.studies}
        self._round(quotas, lambda study: len(study.trials), 1 if self.settings.trials else OPENING_SHARE)
        if self.settings.trials:
            return
        if self.settings.time_budget:
            self._weigh()
            self._round(dict.fromkeys(self.studies, MOST_TRIALS), self._spent_share, 1)
            return
        for trials in ROUNDS:
            self._weigh()
            shares = {study: share for study, share in self.shares.items() if not study.family.seconds}
            quotas = {study: len(study.trials) + round(trials * share) for study, share in shares.items()}
            self._round(quotas, lambda study: -self.shares[study], 1)

    def _opening_trials(self, study: Study) -> int:
        if study.family_name == BASELINE:
            return 1
        if study.family.seconds:
            return self.settings.trials or 1
        usual = SLOW_OPENING_TRIALS if study.family.slow else OPENING_TRIALS
        if has_attributes(study.feature_set) and not study.shape.wide and len(study.data.y) <= MOST_PORTFOLIO_ROWS:
            usual = max(usual, sum(family == study.family_name for family, _ in PORTFOLIO[:OPENING_PORTFOLIO]))
        return self.settings.trials or usual * len(study.balance)

    def _weigh(self) -> None:
        """Find the ensemble so far, and each study's share in it. With no ensemble wanted, the leader has half."""
        started, pool, self.shares = time.monotonic(), pool_of(self.studies), Counter()
        if not pool:
            return
        weights = ensemble_weights([finisher.out_of_fold for _, finisher in pool])
        chosen = [(weight, *pair) for weight, pair in zip(weights.tolist(), pool, strict=True) if weight]
        for weight, study, _ in chosen:
            self.shares[study] += weight if self.settings.ensemble else weight / 2
        if self.settings.ensemble:
            self.members = [finisher for _, _, finisher in chosen]
            logits = np.asarray(sum(weight * finisher.out_of_fold.logits(0) for weight, _, finisher in chosen))
            for study in self.studies:
                study.ensemble = logits
        else:
            self.shares[max(pool, key=lambda pair: pair[1].scored.rank)[0]] += 0.5  # type: ignore[assignment]
        self._weighed = time.monotonic()
        self._weighing = self._weighed - started

    def _spent_share(self, study: Study) -> float:
        spare = SPARE_SHARE * (2 if study.family.derives else 0.5) / len({s.feature_set.name for s in self.studies})
        return study.seconds / (self.shares[study] + spare)

    def _round(self, quotas: dict[Study, int], order: Callable[[Study], float], share: float) -> None:
        def next_job() -> Job | None:
            self.progress()
            now = time.monotonic()
            if self.settings.time_budget and self._weighed and now - self._weighed > max(1.0, 30 * self._weighing):
                self._weigh()
            late = now > self.started + share * self.budget and bool(pool_of(self.studies))
            left = self._deadline() - now
            ready = [
                s
                for s, quota in quotas.items()
                if len(s.trials) < quota
                and not s.busy
                and self._trial_seconds(s) < left
                and (self.settings.trials or not s.is_exhausted)
            ]
            # A study that has had far more than its share waits, or it would always fill the second worker.
            busy = [order(s) for s in quotas if s.busy and s.trials]
            if self.settings.time_budget and self._weighed and len(busy) > 1:
                ready = [s for s in ready if order(s) < 2 * min(busy)]
            return min(ready, key=order).start_trial() if ready and not late else None

        self.runner.drive(next_job, self._deadline)

    def _trial_seconds(self, study: Study) -> float:
        if not study.best:
            return 0.0
        return (study.trials[study.best.number].seconds + study.best.refit_seconds) / self.runner.executor.slots

    def _deadline(self) -> float:
        """The end of the budget, less the time that the refits and the ensemble will take."""
        due = {id(found): found for found in [*(study.best for study in self.studies), *self.members] if found}
        refits = [finisher.refit_seconds for finisher in due.values()]
        ending = max([sum(refits) / self.runner.executor.slots, *refits]) + self._weighing * self.runner.data.plan.count
        return self.started + 0.98 * self.budget - ending
