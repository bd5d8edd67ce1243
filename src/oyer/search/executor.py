"""Where fits run: local processes, or a Dask cluster."""

import multiprocessing
import os
import shutil
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import joblib
import pebble

from oyer.errors import UserError
from oyer.processes import exit_with, usable_cores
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
    lost: type[Exception]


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
    warm_up()
    context = multiprocessing.get_context("forkserver")
    pool = pebble.ProcessPool(workers, initializer=_start_worker, initargs=[os.getpid(), scratch], context=context)
    try:
        yield Executor(lambda fit: pool.schedule(_run, [fit]), workers, pebble.ProcessExpired)
    finally:
        pool.stop()
        pool.join()
        shutil.rmtree(scratch, ignore_errors=True)
