"""A Worker in a process of its own, so that a fit can be stopped, and a crash costs only that fit.

The standard pools import the user's main script again, and cannot start from a Dask worker or another pool.
"""

import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

import psutil

from oyer.processes import exit_with, fork_safely
from oyer.search.data import TrainingData
from oyer.search.fits import Fit, Outcome
from oyer.search.worker import Worker
from oyer.storage import pack, unpack

IDLE_SECONDS = 600
# A child must not inherit a sibling's end of a pipe, or that sibling's death would go unseen.
_starting = threading.Lock()


class WorkerLostError(Exception):
    """The process ended before the fit did."""


class WorkerProcess:
    """A fork starts at once and shares the data. A new interpreter, which is sent it, is safe on any system."""

    def __init__(self, data: TrainingData, scratch: Path | None, fork: bool) -> None:
        self.data, self.scratch, self.fork = data, scratch, fork
        self._start()

    def _start(self) -> None:
        with _starting, warnings.catch_warnings(action="ignore"):
            self._pipe, theirs = Pipe()
            parent = os.getpid()
            if not self.fork:
                command = [sys.executable, "-P", "-m", __name__, str(theirs.fileno()), str(parent)]
                self._process: psutil.Process = psutil.Popen(
                    command, pass_fds=[theirs.fileno()], stdin=subprocess.DEVNULL
                )
            elif pid := fork_safely():
                self._process = psutil.Process(pid)
            else:
                _serve(theirs, parent, lambda: (self.data, self.scratch))
            theirs.close()
        if not self.fork:
            self._pipe.send_bytes(pack((self.data, self.scratch)))

    def run(self, fit: Fit, is_unwanted: Callable[[], bool]) -> Outcome:
        if self._pipe.closed or self._pipe.poll():
            self.stop()
            self._start()
        try:
            self._pipe.send(fit)
            while not self._pipe.poll(0.02):
                if is_unwanted():
                    raise EOFError
            outcome: Outcome | OSError = self._pipe.recv()
        except (EOFError, OSError):
            self.stop()
            raise WorkerLostError from None
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
            self._process.wait()
        self._pipe.close()


def _serve(pipe: Connection, parent: int, given: Callable[[], tuple[TrainingData, Path | None]]) -> None:
    """It never returns, so a fork runs none of its parent's clean-up."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        exit_with(parent)
        worker = Worker(*given())
        while pipe.poll(IDLE_SECONDS):
            fit = pipe.recv()
            try:
                pipe.send(worker.run(fit))
            except OSError as error:
                pipe.send(error)
    finally:
        os._exit(0)


if __name__ == "__main__":
    _pipe = Connection(int(sys.argv[1]))
    _serve(_pipe, int(sys.argv[2]), lambda: unpack(_pipe.recv_bytes()))
