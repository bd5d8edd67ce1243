"""Keeps the workers busy, remembers every finished fit, and stops at a deadline."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from oyer.search.data import TrainingData
from oyer.search.executor import Executor
from oyer.search.fits import Fit, Outcome
from oyer.storage import read_pickle, write_pickle

# A job yields the fits that it needs next, and is sent their outcomes.
Job = Generator[list[Fit], list[Outcome], None]
OUT_OF_TIME = "out of time"
MOST_DEATHS = 3


@dataclass
class Batch:
    job: Job
    fits: list[Fit]
    outcomes: dict[int, Outcome] = field(default_factory=dict)


class Runner:
    """A fit is a pure function of its key. So resuming a search is running it again: the cache answers at once."""

    def __init__(self, data: TrainingData, executor: Executor, cache: Path | None = None) -> None:
        self.data = data
        self.executor = executor
        self.cache = cache
        self.fitted = self.reused = 0
        # The fits of a costly family, by recipe, which stand in for its refits.
        self._kept: dict[str, Outcome] = {}
        self._running: dict[Future[Outcome], tuple[Batch, int, int]] = {}

    def drive(self, next_job: Callable[[], Job | None], deadline: Callable[[], float] = lambda: math.inf) -> None:
        """Run jobs until none is offered. A fit that is running at the deadline is stopped."""
        while True:
            while len(self._running) <= self.executor.slots and time.monotonic() < deadline() and (job := next_job()):
                self._advance(job, None)
            if not self._running:
                return
            left = deadline() - time.monotonic()
            done, _ = wait(self._running, min(max(left, 0), 60), FIRST_COMPLETED)
            for future in done:
                self._collect(future)
            if not done and left <= 0:
                self._abandon()

    def run(self, fits: Iterable[Fit], deadline: float = math.inf) -> list[Outcome]:
        outcomes: list[Outcome] = []

        def job() -> Job:
            outcomes.extend((yield list(fits)))

        self._advance(job(), None)
        self.drive(lambda: None, lambda: deadline)
        return outcomes

    def _path(self, fit: Fit) -> Path | None:
        return self.cache and self.cache / self.data.folder_key / self.data.fit_key(fit)

    def _remembered(self, fit: Fit) -> Outcome | None:
        if fit.split is None and (kept := self._kept.get(fit.recipe.model_dump_json())):
            return kept
        try:
            return read_pickle(path) if (path := self._path(fit)) else None
        except (OSError, EOFError):
            return None

    def _advance(self, job: Job, outcomes: list[Outcome] | None) -> None:
        try:
            batch = Batch(job, next(job) if outcomes is None else job.send(outcomes))
        except StopIteration:
            return
        for place, fit in enumerate(batch.fits):
            if outcome := self._remembered(fit):
                batch.outcomes[place] = outcome
                self.reused += 1
            else:
                self._running[self.executor.submit(fit)] = batch, place, 0
        self._continue(batch)

    def _continue(self, batch: Batch) -> None:
        if len(batch.outcomes) == len(batch.fits):
            for place, outcome in batch.outcomes.items():
                if outcome.model and batch.fits[place].split is not None:
                    self._kept[batch.fits[place].recipe.model_dump_json()] = replace(
                        outcome, scores=outcome.train_scores
                    )
            self._advance(batch.job, [batch.outcomes[place] for place in range(len(batch.fits))])

    def _collect(self, future: Future[Outcome]) -> None:
        batch, place, deaths = self._running.pop(future)
        fit = batch.fits[place]
        try:
            outcome = future.result()
        except self.executor.lost:
            if deaths + 1 < MOST_DEATHS:
                self._running[self.executor.submit(fit)] = batch, place, deaths + 1
                return
            outcome = Outcome(time.time(), error=f"its worker died {MOST_DEATHS} times, perhaps for lack of memory")
        self.fitted += 1
        if not outcome.error and (path := self._path(fit)):
            # Another run may prune the folder at this moment.
            with suppress(FileNotFoundError):
                write_pickle(path, outcome)
        batch.outcomes[place] = outcome
        self._continue(batch)

    def _abandon(self) -> None:
        running, self._running = self._running, {}
        for future in reversed(running):
            self.executor.cancel(future)
        for batch, place, _ in running.values():
            batch.outcomes[place] = Outcome(time.time(), error=OUT_OF_TIME)
            self._continue(batch)
