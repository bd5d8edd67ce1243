"""Child processes: how many, where they find their commands, and when they must end."""

import ctypes
import gc
import os
import sysconfig
import threading
import time

import psutil


def usable_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps hundreds of megabytes after large temporary arrays."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def fork_safely() -> int:
    """The child never collects what it inherits. The clean-up of such an object may wait for a thread that it lacks."""
    gc.freeze()
    pid = -1
    try:
        return (pid := os.fork())
    finally:
        if pid:
            gc.unfreeze()


def environment() -> dict[str, str]:
    """This process's variables, with this installation's commands first on PATH, activated or not."""
    return {**os.environ, "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])}


def exit_with(pid: int) -> None:
    """End this process when that one ends, even if it is killed and cannot say so."""

    def watch() -> None:
        try:
            process = psutil.Process(pid)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.03)
        except psutil.NoSuchProcess:
            pass
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
