"""A line every few seconds while the search runs."""

import time

from oyer.evaluation.wording import metric_title, score_text
from oyer.search.study import Study

INTERVAL = 4


class Progress:
    def __init__(self, metric: str) -> None:
        self.metric = metric
        self.started = self.shown = time.monotonic()

    def __call__(self, studies: list[Study]) -> None:
        if time.monotonic() - self.shown < INTERVAL:
            return
        self.shown = time.monotonic()
        leader, best = max(((s, s.best) for s in studies if s.best), key=lambda pair: pair[1].scored.rank)
        trials, begun = sum(len(study.trials) for study in studies), sum(bool(study.trials) for study in studies)
        print(
            f"{self.shown - self.started:5.0f} s {trials:4} trials in {begun}/{len(studies)} studies; "
            f"best {metric_title(self.metric)} {score_text(self.metric, best.scored.mean, 4)}: "
            f"{leader.family_name} on {leader.feature_set.name}"
        )
