"""Fits on a Dask cluster. Each worker gets the data once, and builds its matrices on its own disk."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import distributed

from oyer.errors import UserError, redact
from oyer.search.executor import Executor
from oyer.search.problem import Fit, Outcome, Problem
from oyer.search.workbench import Workbench

PATIENCE = 5


class Delivery(distributed.WorkerPlugin):
    """A plugin, unlike scattered data, also reaches a worker that joins or restarts later."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def setup(self, worker: Any) -> None:
        self.bench = Workbench(self.problem, Path(tempfile.mkdtemp(dir=worker.local_directory)))

    def teardown(self, worker: Any) -> None:
        shutil.rmtree(self.bench.scratch, ignore_errors=True)


def _run(name: str, fit: Fit) -> Outcome:
    delivery: Any = distributed.get_worker().plugins[name]
    outcome: Outcome = delivery.bench.run(fit)
    return outcome


@contextmanager
def cluster(problem: Problem, address: str) -> Iterator[Executor]:
    try:
        client: Any = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(
            f"tune.scheduler is {redact(address)}, but no Dask scheduler answers there. Start one, or set it to null."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * PATIENCE)
        except TimeoutError:
            raise UserError(f"The Dask scheduler at {redact(address)} has no worker. Start `dask worker`.") from None
        name = f"oyer-{uuid.uuid4().hex}"
        client.register_plugin(Delivery(problem), name=name)
        pool = client.get_executor(pure=False)
        try:
            yield Executor(
                lambda fit: pool.submit(_run, name, fit), sum(client.nthreads().values()), distributed.KilledWorker
            )
        finally:
            client.unregister_worker_plugin(name)
