"""Synthetic tables, small searches, and real projects for the tests."""

import json
import os
import shutil
import subprocess
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import requests
from servers import variables

from oyer.datasets.cleaning import clean_tables
from oyer.datasets.declaration import Declaration
from oyer.datasets.reading import Raw
from oyer.encoders.rows import Vectors
from oyer.encoders.sets import FeatureSets
from oyer.evaluation.holdout import split_tables
from oyer.project import stages
from oyer.project.declaring import Choices
from oyer.project.folder import Project
from oyer.project.planning import plan_project
from oyer.project.scaffold import params_text, template_files, write_project
from oyer.search.executor import Executor
from oyer.search.plugins import Plugins
from oyer.search.runner import Runner
from oyer.search.settings import TuneSettings
from oyer.search.trainer import Trainer
from oyer.search.worker import Worker
from oyer.tracking.location import database_uri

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
    return Declaration(task=task, columns=columns, **fields | more)


def cleaned(train, test=None, formulas=None, **declaration):
    """All of `train` trains."""
    raw = {"train": Raw(train, "train.csv"), "test": Raw(train if test is None else test, "test.csv")}
    return split_tables(clean_tables(declared(**declaration), raw, formulas), declared(**declaration), 0)[0]


def planned(rows, target="label", test=None, out="nowhere", settings=None, **choices):
    """What `oyer run --dry-run` makes of a file or a DataFrame."""
    given = {"train": rows} | ({} if test is None else {"test": test})
    return plan_project(given, Choices(target, **choices), Path(out), settings or {})


def whole(plan):
    """The clean rows of the training file, before any is held out."""
    return plan.project.ready.tables.splits["train"]


class InProcess(Trainer):
    """Its fits happen in this process, through `run`."""

    run = staticmethod(Worker.run)

    @contextmanager
    def runner(self, data, pairs=()):
        worker = Worker(data)

        def submit(fit):
            future = Future()
            future.set_result(self.run(worker, fit))
            return future

        yield Runner(data, Executor(submit, Future.cancel, 1), self.cache)


def trainer_of(
    frame, sets=("misc",), tune=None, seed=0, vectors=None, cache=None, plugins=None, kind=InProcess, **more
):
    plugins, meaning = plugins or Plugins(), declared(**more)
    tables = cleaned(frame, formulas=plugins.columns, **more)
    usual = {
        "families": ["logistic_regression"],
        "trials": 1,
        "folds": 3,
        "metric": meaning.metric,
        "feature_sets": sets,
    }
    features, vectors = (
        FeatureSets(tables.schema, meaning.feature_sets),
        None if vectors is None else Vectors.of(vectors),
    )
    settings = TuneSettings(**usual | (tune or {}))
    return kind(tables.splits["train"], tables.task, features, meaning, settings, seed, plugins, vectors, cache=cache)


def data_of(frame, sets=("misc",), **options):
    trainer = trainer_of(frame, sets, **options)
    feature_sets = trainer.feature_sets()[0]
    return trainer.data(feature_sets), feature_sets


def searched(frame, sets=("misc",), tune=None, **options):
    return trainer_of(frame, sets, tune, **options).search()


def run_stages(folder, *names):
    for name in names or stages.STAGES:
        stages.run(name, Project.open(folder))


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
    from mlflow import MlflowClient

    uri = database_uri(folder / "mlflow.db")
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
