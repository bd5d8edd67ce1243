"""One process for all the stages of a run, so that each library is imported once.

DVC starts `oyer stage NAME` for each stage. That command only asks the host, over loopback, and waits for its exit
code. The host is `oyer run` itself or else a fork of the first such command, which ends with DVC. It holds the
project's lock for the whole run.
"""

import json
import os
import secrets
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from oyer.errors import UserError
from oyer.processes import exit_with

LOOPBACK, ADDRESS = "127.0.0.1", ".oyer/host.json"
# Runs a stage by its name, and returns the exit code.
RunStage = Callable[[str], int]


@contextmanager
def occupying(root: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(root / ".oyer" / "busy.lock").acquire(timeout=1)
    except Timeout:
        raise UserError(f"{root} is busy with another run, and nothing was changed. Wait for it to end.") from None
    with lock:
        yield


class Host:
    def __init__(self) -> None:
        self.listener, self.token = socket.create_server((LOOPBACK, 0)), secrets.token_hex()
        self.port = self.listener.getsockname()[1]

    def announce(self, root: Path, pid: int) -> None:
        """Tell the stages that descend from that process where to ask. Only this user can read the token."""
        (root / ADDRESS).unlink(missing_ok=True)
        with open(root / ADDRESS, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump({"port": self.port, "token": self.token, "for": _identity(psutil.Process(pid))}, file)

    def serve(self, run: RunStage, is_over: Callable[[], bool]) -> None:
        self.listener.settimeout(0.02)
        while not is_over():
            try:
                connection = self.listener.accept()[0]
            except TimeoutError:
                continue
            connection.settimeout(5)
            with connection:
                request = b""
                with suppress(OSError):
                    request = connection.recv(200)
                token, _, name = request.partition(b" ")
                if secrets.compare_digest(token, self.token.encode()):
                    code = run(name.decode())
                    with suppress(OSError):
                        connection.sendall(b"%d" % code)


def _identity(process: psutil.Process) -> list[float]:
    return [process.pid, round(process.create_time())]


def _ask(port: int, token: str, name: str) -> int:
    with socket.create_connection((LOOPBACK, port)) as connection:
        connection.sendall(f"{token} {name}".encode())
        with suppress(ConnectionResetError):
            if reply := connection.recv(20):
                return int(reply)
    raise UserError(f"The process that ran the stage {name} has ended, perhaps for lack of memory. Run again.")


def run_stage(root: Path, name: str, run: RunStage, guarded: Callable[[Callable[[], int]], int]) -> int:
    """Have the stage run by this run's host. `guarded` turns an error into a message and an exit code."""
    parents = psutil.Process().parents() if "DVC_STAGE" in os.environ else []
    dvc = next((parent for parent in parents if not parent.name().endswith("sh")), None)
    if dvc:
        # DVC leaves its stage running when it is killed itself.
        with suppress(OSError, ValueError, psutil.Error):
            found = json.loads((root / ADDRESS).read_text())
            if found["for"] == _identity(dvc):
                exit_with(dvc.pid)
                return _ask(found["port"], found["token"], name)
    # A program that calls DVC as a library may live on for hours, so it gets no host.
    if dvc and hasattr(os, "fork") and any(Path(word).name == "dvc" for word in dvc.cmdline()[:5]):
        host = Host()
        if not os.fork():
            _be_host(host, root, dvc.pid, run, guarded)
        host.listener.close()
        exit_with(dvc.pid)
        return _ask(host.port, host.token, name)
    if dvc:
        exit_with(dvc.pid)
    with occupying(root):
        return run(name)


def _be_host(host: Host, root: Path, dvc: int, run: RunStage, guarded: Callable[[Callable[[], int]], int]) -> None:
    def serve() -> int:
        with occupying(root):
            host.announce(root, dvc)
            host.serve(lambda name: guarded(lambda: run(name)), lambda: False)
        return 0

    try:
        exit_with(dvc)
        code = guarded(serve)
        host.serve(lambda name: code, lambda: code == 130)
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        os._exit(1)
