"""Fits on a Dask cluster. The scheduler needs no Oyer: it sees only bytes, and a function sent by value."""

import importlib
import pickle
import shutil
import tempfile
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import distributed

from oyer.errors import UserError, redact
from oyer.search.data import TrainingData
from oyer.search.executor import Executor
from oyer.search.fits import Fit, Outcome
from oyer.search.process import WorkerLostError, WorkerProcess
from oyer.storage import pack, unpack

PATIENCE = 5
# On a Dask worker: each search's process for each thread.
_processes: dict[tuple[str, int], WorkerProcess] = {}


def run_fit(search: str, data: bytes, fit: bytes) -> bytes:
    """On a worker. Dask cannot stop a running task, so the task ends its own process when it is cancelled."""
    worker: Any = distributed.get_worker()
    task, key = worker.state.tasks[worker.get_current_task()], (search, threading.get_ident())
    if key not in _processes:
        (scratch := Path(worker.local_directory or tempfile.gettempdir(), search)).mkdir(exist_ok=True)
        _processes[key] = WorkerProcess(unpack(data), scratch, fork=False)
    try:
        return pickle.dumps(_processes[key].run(pickle.loads(fit), lambda: task.state == "cancelled"))
    except WorkerLostError as error:
        return pickle.dumps(error)


def end_search(search: str) -> None:
    """On a worker."""
    for process in [_processes.pop(key) for key in list(_processes) if key[0] == search]:
        process.stop()
        shutil.rmtree(str(process.scratch), ignore_errors=True)


def _connect(address: str) -> Any:
    try:
        client: Any = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"tune.scheduler is {redact(address)}, but no Dask scheduler answers there. Start one, or set it to null."
        ) from None
    return client


@contextmanager
def cluster(data: TrainingData, address: str) -> Iterator[Executor]:
    module, search = __name__, f"oyer-{uuid.uuid4().hex}"

    def call(function: str, *arguments: Any) -> Any:
        return getattr(importlib.import_module(module), function)(*arguments)

    with _connect(address) as client, warnings.catch_warnings(action="ignore"):
        try:
            client.wait_for_workers(1, timeout=6 * PATIENCE)
        except TimeoutError:
            raise UserError(f"The Dask scheduler at {redact(address)} has no worker. Start `dask worker`.") from None
        # As a task, unlike scattered data, it is made again if every worker that has it is lost.
        shared, tasks = client.submit(bytes, pack(data), key=search), dict[Future[Outcome], Any]()

        def submit(fit: Fit) -> Future[Outcome]:
            future = Future[Outcome]()
            tasks[future] = client.submit(call, "run_fit", search, shared, pickle.dumps(fit), pure=False)
            tasks[future].add_done_callback(lambda task: _settle(future, tasks.pop(future)))
            return future

        def cancel(future: Future[Outcome]) -> None:
            if task := tasks.get(future):
                task.cancel()

        try:
            yield Executor(submit, cancel, sum(client.nthreads().values()), (WorkerLostError, distributed.KilledWorker))
        finally:
            with suppress(OSError):
                client.cancel(list(tasks.values()))
                client.run(call, "end_search", search, on_error="ignore")


def _settle(future: Future[Outcome], task: Any) -> None:
    try:
        found = pickle.loads(task.result())
    except ImportError as error:
        found = UserError(f"A Dask worker cannot run the fit ({error}). Install this version of Oyer on every worker.")
    except (OSError, distributed.KilledWorker) as error:
        found = error
    except Exception as error:
        found = UserError(f"The Dask cluster failed: {type(error).__name__}: {error}")
    if isinstance(found, Outcome):
        future.set_result(found)
    else:
        future.set_exception(found)
