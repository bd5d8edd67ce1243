"""Kill the pipeline at seeded moments, run it again, and check that it ends as an unbroken run does.

.venv/bin/python benchmarks/kills.py [COUNT]
"""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil
from measure import in_session
from projects import new_project

from oyer.processes import environment

SETTINGS = {"tune.feature_sets": ["misc", "tfidf+misc"], "tune.trials": 2, "tune.folds": 3}
SETTINGS["tune.families"] = ["gradient_boosting", "logistic_regression"]


def interrupt(project, sent, whole_group, wait, env):
    """Start `dvc repro`, call `wait`, and signal DVC or its whole process group. Return the processes left behind."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    # A shell starts a background job with Ctrl-C ignored, and DVC would inherit that.
    command = ["env", "--default-signal=INT", "dvc", "repro"]
    process = psutil.Popen(command, cwd=project, env=env, start_new_session=True, **quiet)
    try:
        wait()
    finally:
        family = [member for member in psutil.process_iter() if in_session(member, process.pid)]
        with suppress(ProcessLookupError):
            (os.killpg if whole_group else os.kill)(process.pid, sent)
    deadline = time.monotonic() + 5
    while (left := list(filter(is_alive, family))) and time.monotonic() < deadline:
        time.sleep(0.05)
    # Until it is reaped, as a shell would at once, DVC takes it for the holder of its lock.
    process.poll() if left else process.wait()
    return left


def is_alive(member):
    with suppress(psutil.NoSuchProcess):
        return member.is_running() and member.status() != psutil.STATUS_ZOMBIE


def outcome(project):
    """The predictions, and the store's live runs, models and versions."""
    queries = {
        "runs": "SELECT name, status FROM runs WHERE lifecycle_stage = 'active'",
        "models": "SELECT name, status FROM logged_models WHERE lifecycle_stage = 'active'",
        "versions": "SELECT name, version FROM model_versions",
    }
    with closing(sqlite3.connect(project / "mlflow.db")) as connection:
        stored = {name: sorted(connection.execute(query)) for name, query in queries.items()}
    return stored | {"predictions": (project / "predictions" / "eval-probabilities.csv").read_text()}


def finish(project):
    done = subprocess.run(["dvc", "repro"], cwd=project, env=environment(), capture_output=True, text=True)
    return done.stderr[-500:] if done.returncode else outcome(project)


def survives(work, number, duration, expected):
    chance, project = random.Random(number), new_project(Path(work, str(number)), SETTINGS)
    moment, sent = chance.uniform(0, duration), [signal.SIGINT, signal.SIGTERM, signal.SIGKILL][number % 3]
    whole_group = sent == signal.SIGINT or chance.random() < 0.5
    left = interrupt(project, sent, whole_group, lambda: time.sleep(moment), environment())
    lock = project / "dvc.lock"
    finished = lock.read_text().count(" cmd: ") if lock.exists() else 0
    found = finish(project)
    same = found == expected and not left
    verdict = "as unbroken" if same else f"DIFFERS {left} {str(found)[:500]}"
    print(f"{sent.name} at {moment:4.1f} s, after {finished} stages: {verdict}", flush=True)
    return same


def main(count):
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(2) as pair:
        started = time.monotonic()
        expected, again = pair.map(finish, [new_project(Path(work, name), SETTINGS) for name in "ab"])
        assert expected == again and isinstance(expected, dict), expected
        # Two runs at once vary in speed, and a moment after the end would test nothing.
        duration = 0.9 * (time.monotonic() - started)
        good = sum(pair.map(lambda number: survives(work, number, duration, expected), range(count)))
    print(f"{good} of {count} ended as an unbroken run does")
    return good != count


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 30))
