"""Which study gets the next trial: an opening round for all, then more for the contenders."""

import math
import time
from collections.abc import Callable

from oyer.search.records import BASELINE
from oyer.search.runner import Job, Runner
from oyer.search.settings import TuneSettings
from oyer.search.study import Study

OPENING_TRIALS, SLOW_OPENING_TRIALS = 5, 3
CONTENDER_TRIALS = (7, 3, 3)
# Under a time budget: the opening round's share of it, each contender's share of the rest, and where a study stops.
OPENING_SHARE = 0.45
CONTENDER_SHARES = (4, 3, 1)
MOST_TRIALS = 40


def contenders(studies: list[Study]) -> list[Study]:
    """The leader, its family's next study, and the best of each other family: an ensemble gains from unlike members."""
    ranks = {study: study.best.scored.rank for study in studies if study.best and study.family_name != BASELINE}
    ranked = sorted(ranks, key=ranks.__getitem__, reverse=True)
    families = dict.fromkeys(study.family_name for study in ranked)
    by_family = [[study for study in ranked if study.family_name == family] for family in families]
    chosen = [study for place, found in enumerate(by_family) for study in found[: 1 if place else 2]]
    return chosen[: len(CONTENDER_TRIALS)]


class Schedule:
    def __init__(
        self, studies: list[Study], settings: TuneSettings, runner: Runner, started: float, progress: Callable[[], None]
    ) -> None:
        # The sets with the most columns are likeliest to win, so a short budget reaches them first.
        self.studies = sorted(
            studies, key=lambda s: (s.family_name != BASELINE, -len(s.feature_set.columns), s.family.slow)
        )
        self.settings, self.runner, self.started, self.progress = settings, runner, started, progress
        self.budget = settings.time_budget or math.inf

    def run(self) -> None:
        quotas = {study: self._opening_trials(study) for study in self.studies}
        self._round(quotas, lambda study: len(study.trials), 1 if self.settings.trials else OPENING_SHARE)
        if self.settings.trials:
            return
        leaders = contenders(self.studies)
        if self.settings.time_budget:
            shares = dict(zip(leaders, CONTENDER_SHARES, strict=False))
            self._round(dict.fromkeys(leaders, MOST_TRIALS), lambda study: study.seconds / shares[study], 1)
        else:
            quotas = {study: quotas[study] + more for study, more in zip(leaders, CONTENDER_TRIALS, strict=False)}
            self._round(quotas, leaders.index, 1)

    def _opening_trials(self, study: Study) -> int:
        if study.family_name == BASELINE:
            return 1
        usual = SLOW_OPENING_TRIALS if study.family.slow else OPENING_TRIALS
        return self.settings.trials or usual * len(study.balance)

    def _round(self, quotas: dict[Study, int], order: Callable[[Study], float], share: float) -> None:
        def next_job() -> Job | None:
            self.progress()
            now = time.monotonic()
            late = now > self.started + share * self.budget and bool(contenders(self.studies))
            left = self._deadline() - now
            ready = [
                s
                for s, quota in quotas.items()
                if len(s.trials) < quota
                and not s.busy
                and self._trial_seconds(s) < left
                and (self.settings.trials or not s.is_exhausted)
            ]
            return min(ready, key=order).start_trial() if ready and not late else None

        self.runner.drive(next_job, self._deadline)

    def _trial_seconds(self, study: Study) -> float:
        return study.trials[study.best.number].seconds / self.runner.executor.slots if study.best else 0.0

    def _deadline(self) -> float:
        """The end of the budget, less the time that the refits will take."""
        refits = [study.best.refit_seconds for study in self.studies if study.best]
        return self.started + 0.98 * self.budget - max([sum(refits) / self.runner.executor.slots, *refits])
