"""Where fits run, and the pool of local processes."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from oyer.processes import release_memory
from oyer.search.data import TrainingData
from oyer.search.fits import Fit, Outcome
from oyer.search.process import WorkerLostError, WorkerProcess

FORK = sys.platform == "linux"


@dataclass(frozen=True)
class Executor:
    """`cancel` stops a fit even while it runs. `lost` is what a future raises when its worker has died."""

    submit: Callable[[Fit], Future[Outcome]]
    cancel: Callable[[Future[Outcome]], object]
    slots: int
    lost: tuple[type[Exception], ...] = (WorkerLostError,)


@contextmanager
def local(data: TrainingData, workers: int, scratch: Path | None) -> Iterator[Executor]:
    release_memory()
    # CUDA does not work in the fork of a process that has used it, or only looked for a GPU.
    fork = FORK and not getattr(sys.modules.get("torch.version"), "cuda", None)
    processes = [WorkerProcess(data, scratch, fork) for _ in range(workers)]
    idle: SimpleQueue[WorkerProcess] = SimpleQueue()
    for process in processes:
        idle.put(process)
    threads, stops = ThreadPoolExecutor(workers), dict[Future[Outcome], threading.Event]()

    def run(fit: Fit, stop: threading.Event) -> Outcome:
        process = idle.get()
        try:
            return process.run(fit, stop.is_set)
        finally:
            idle.put(process)

    def submit(fit: Fit) -> Future[Outcome]:
        stop = threading.Event()
        stops[future := threads.submit(run, fit, stop)] = stop
        future.add_done_callback(stops.pop)
        return future

    def cancel(future: Future[Outcome]) -> None:
        if not future.cancel() and (stop := stops.get(future)):
            stop.set()

    try:
        yield Executor(submit, cancel, workers)
    finally:
        for future in reversed(list(stops)):
            cancel(future)
        threads.shutdown()
        for process in processes:
            process.stop()
