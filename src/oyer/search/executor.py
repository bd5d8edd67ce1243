"""Where fits run: local processes, or a Dask cluster."""

import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib
import pebble

from oyer.errors import UserError
from oyer.processes import exit_with, release_memory, usable_cores
from oyer.search.problem import Fit, Outcome, Problem
from oyer.search.settings import TuneSettings
from oyer.search.warmup import warm_up
from oyer.search.workbench import Workbench

_bench: list[Workbench] = []


@dataclass(frozen=True)
class Executor:
    """`lost` is what a future raises when its worker has died."""

    submit: Callable[[Fit], Future[Outcome]]
    slots: int
    lost: type[Exception] | tuple[type[Exception], ...]


def open_executor(problem: Problem, settings: TuneSettings, scratch: Path) -> AbstractContextManager[Executor]:
    if settings.scheduler is None:
        return local(problem, settings.workers or usable_cores(), scratch)
    try:
        from oyer.search.cluster import cluster
    except ModuleNotFoundError:
        raise UserError("tune.scheduler needs Dask. In Oyer's checkout, run: pip install '.[dask]'") from None
    return cluster(problem, settings.scheduler)


def _start_worker(coordinator: int, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with(coordinator)
    _bench.append(Workbench(joblib.load(scratch / "problem", mmap_mode="c"), scratch))


def _run(fit: Fit) -> Outcome:
    return _bench[0].run(fit)


@contextmanager
def local(problem: Problem, workers: int, scratch: Path) -> Iterator[Executor]:
    """Pebble, unlike the standard pool, can stop one running fit and outlives a dead worker."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    joblib.dump(problem, scratch / "problem")
    # The coordinator needs only the sizes of the prepared columns, so it maps them too, and frees its own.
    problem.rows.prepared.update(joblib.load(scratch / "problem", mmap_mode="c").rows.prepared)
    release_memory()
    warm_up()
    context = multiprocessing.get_context("forkserver")
    options = {"initializer": _start_worker, "initargs": [os.getpid(), scratch], "context": context}
    pools = [pebble.ProcessPool(workers, **options)]

    def submit(fit: Fit) -> Future[Outcome]:
        # A pool gives up if a worker dies while no fit is running.
        if not pools[-1].active:
            pools.append(pebble.ProcessPool(workers, **options))
        return pools[-1].schedule(_run, [fit])

    try:
        yield Executor(submit, workers, (pebble.ProcessExpired, BrokenProcessPool))
    finally:
        for pool in pools:
            pool.stop()
            pool.join()
        shutil.rmtree(scratch, ignore_errors=True)
