"""Wall time and peak memory of a command with all its child processes."""

import contextlib
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import psutil

from oyer.processes import environment


@dataclass(frozen=True)
class Measurement:
    """`stages` has the seconds of each DVC stage that ran."""

    seconds: float
    peak_gb: float
    output: str
    stages: dict


def in_session(member, leader):
    with contextlib.suppress(ProcessLookupError):
        return os.getsid(member.pid) == leader


def memory(process):
    """The proportional set size in GB, summed so that shared pages count once.

    The stages' host is no child of DVC's, but it stays in the session.
    """
    members = {process, *process.children(recursive=True)}
    members |= {member for member in psutil.process_iter() if in_session(member, process.pid)}
    return sum(member.memory_full_info().pss for member in members) / 1e9


def measure(command, cwd=None, **variables):
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], cwd=cwd, env=environment() | variables, **piped)
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(lambda: [(time.perf_counter(), line) for line in process.stdout])
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, memory(process))
                process.wait(0.5)
        ended = time.perf_counter()
    output = "".join(line for _, line in reading.result())
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{output[-3000:]}")
    starts = {found[1]: at for at, line in reading.result() if (found := re.match(r"Running stage '(\w+)'", line))}
    ends = [*starts.values(), ended][1:]
    stages = {name: end - start for (name, start), end in zip(starts.items(), ends, strict=True)}
    return Measurement(ended - started, peak, output, stages)
