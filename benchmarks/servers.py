"""Real processes and servers on loopback, for the benchmarks and the tests."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import requests

from oyer.processes import environment


def variables(**more):
    return {k: v for k, v in environment().items() if k != "MLFLOW_TRACKING_URI" and not k.startswith("_MLFLOW")} | more


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def running(*command, cwd=None, env=None):
    """A process that is ended afterwards, with all that it started."""
    process = psutil.Popen([str(part) for part in command], cwd=cwd, env=env or variables(), stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)


@contextmanager
def server(*command, port=None, path="health", **options):
    """Yield the server's address, and its process, once it answers."""
    port = port or free_port()
    address = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None, "The server ended."
        with suppress(requests.ConnectionError):
            return requests.get(f"{address}/{path}", timeout=30).ok

    with running(*command, "--port", port, **options) as process:
        wait_until(answers)
        yield address, process
