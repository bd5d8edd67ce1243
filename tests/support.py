"""Synthetic tables, small searches, and real projects for the tests."""

import json
import os
import shutil
import subprocess
import time
from concurrent.futures import Future

import numpy as np
import pandas as pd
import requests
from mlflow import MlflowClient
from servers import variables

from oyer.commands.scaffold import params_text, template_files, write_project
from oyer.data.dataset import Dataset, File
from oyer.data.tables import clean_splits
from oyer.features.sets import resolve
from oyer.search.executor import Executor
from oyer.search.problem import Problem
from oyer.search.runner import Runner
from oyer.search.search import search
from oyer.search.settings import TuneSettings
from oyer.search.workbench import Workbench

KINDS = {"size": "number", "age": "quantity", "colour": "category", "tags": "list", "day": "date", "note": "text"}
METRICS = {
    "binary": "accuracy",
    "multiclass": "accuracy",
    "multilabel": "f1_micro",
    "regression": "neg_mean_absolute_error",
}
QUICK = {"tune.families": ["logistic_regression"], "tune.feature_sets": ["misc"], "tune.trials": 2, "tune.folds": 3}


def table(rows=240, task="binary", seed=0):
    """A column of every kind, with signal in the size, the colour and the note."""
    random = np.random.default_rng(seed)
    size, mood, colour = (
        random.normal(size=rows),
        random.normal(size=rows),
        random.choice(["red", "green", "blue"], rows),
    )
    fillers = [f"word{i}" for i in range(400)]
    signal = size + mood + (colour == "red") + random.normal(0, 0.3, rows)
    labels = {
        "binary": np.where(signal > 0.3, "yes", "no"),
        "multiclass": np.array(["low", "mid", "top"])[np.digitize(signal, [-0.4, 1.0])],
        "multilabel": [
            ";".join(["big"] * int(s > 0) + ["glad"] * int(m > 0.3)) for s, m in zip(size, mood, strict=True)
        ],
        "regression": (100 + 20 * signal).round(2),
    }
    return pd.DataFrame(
        {
            "size": size.round(3),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(18, 70, rows)),
            "colour": colour,
            "tags": random.choice(["a", "b", "a;b", "b;c", "a;c"], rows),
            "day": (np.datetime64("2024-01-13") + random.integers(0, 60, rows)).astype(str),
            "note": [
                " ".join([*random.choice(fillers, 8), "good" if m > 0.3 else "bad" if m < -0.3 else "fair"])
                for m in mood
            ],
            "label": labels[task],
        }
    )


def declared(columns=KINDS, task="binary", **more):
    fields = {"name": "synthetic", "target": "label", "metric": METRICS[task], "default_feature_sets": ["misc"]}
    return Dataset(task=task, columns=columns, **fields | more)


def cleaned(train, test=None, **declaration):
    raw = {"train": train, "test": train if test is None else test}
    return clean_splits(declared(**declaration), raw, [File(path=f"{split}.csv", split=split) for split in raw], 0)


def problem_of(frame, sets=("misc",), folds=3, seed=0, vectors=None, **declaration):
    tables = cleaned(frame, **declaration)
    dataset, feature_sets = tables.dataset, [resolve(name, tables.dataset) for name in sets]
    key = str(pd.util.hash_pandas_object(tables.splits["train"]).sum())
    options = {"train_key": key, "metric": dataset.metric, "folds": folds, "seed": seed, "vectors": vectors}
    return Problem.of(tables.splits["train"], dataset, feature_sets, **options), feature_sets


def runner_here(problem, folder, run=Workbench.run):
    """A runner whose fits happen in this process."""
    scratch = folder / f"scratch-{time.monotonic_ns()}"
    scratch.mkdir(parents=True)
    bench = Workbench(problem, scratch)

    def submit(fit):
        future = Future()
        future.set_result(run(bench, fit))
        return future

    return Runner(problem, Executor(submit, 1, ChildProcessError), folder / "fits")


def searched(frame, folder, sets=("misc",), tune=None, **declaration):
    problem, feature_sets = problem_of(frame, sets, **declaration)
    settings = TuneSettings(**{"families": ["logistic_regression"], "trials": 1} | (tune or {}))
    return search(runner_here(problem, folder), feature_sets, settings)


def winner_of(found):
    return found.models[found.result.winner.model].predictor()


def shell(*command, cwd=None, code=0, env=None):
    """The command's output. It must exit with `code`, and never with a traceback."""
    done = subprocess.run(
        [str(part) for part in command], cwd=cwd, env=env or variables(), capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == code, output
    assert "Traceback" not in output, output
    return output


def commit(folder):
    for key, value in {"user.name": "Test", "user.email": "test@localhost"}.items():
        shell("git", "config", key, value, cwd=folder)
    shell("git", "add", "--all", cwd=folder)
    shell("git", "commit", "--quiet", "--allow-empty", "--message", "Save", cwd=folder)


def new_project(folder, settings):
    write_project(folder, template_files(params_text(settings)))
    shell("git", "init", "--quiet", cwd=folder)
    commit(folder)
    return folder


def set_params(folder, settings):
    (folder / "params.yaml").write_text(params_text(settings))


def read(path):
    return json.loads(path.read_text())


def client_of(folder):
    uri = f"sqlite:///{folder / 'mlflow.db'}"
    return MlflowClient(uri, uri)


def runs_of(client, name="sample", level=None):
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id], max_results=5000)
    return [run for run in runs if level in (None, run.data.tags.get("oyer.level"))]


def ask(address, **request):
    response = requests.post(f"{address}/invocations", timeout=60, **request)
    assert response.ok, response.text
    return pd.DataFrame(response.json()["predictions"])


def records(frame):
    return {"dataframe_records": json.loads(frame.to_json(orient="records", double_precision=15))}


def chromium():
    return os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
