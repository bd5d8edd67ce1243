"""Wall time and peak memory of a command with all its child processes."""

import contextlib
import subprocess
import tempfile
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_gb: float
    output: str


def measure(command, **options):
    """Memory is the proportional set size summed over the process tree, so shared pages count once."""
    with tempfile.TemporaryFile("w+") as output:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=subprocess.STDOUT, **options)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(p.memory_full_info().pss for p in [process, *process.children(recursive=True)]))
                process.wait(0.5)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{text[-3000:]}")
    return Measurement(seconds, peak / 1e9, text)
