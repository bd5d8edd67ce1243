"""Race Oyer against AutoGluon on the tables of the suite.

    .venv/bin/python benchmarks/suite.py DATA

DATA/suite holds the tables and their manifest.json. Results are added to results/suite.csv, and a run that is already
there is not repeated: delete its line to measure it again.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure
from pages import record, recorded, write_table
from projects import HERE, parser, peers_python, read
from sklearn.model_selection import train_test_split
from suite_fit import METRICS

SMALL = 5000
MOSTLY_TEXT = ("ag_news", "banking77", "clothing", "germeval")
# The two largest tables of each task, where a long budget should help the peer most.
LARGEST = ("open_payments", "amazon_access", "satimage", "splice", "diamonds", "protein")
# Each table in the docs has a peer's run, and the runs that are set against it.
RACES = {
    "small": {
        ("autogluon", "default"): "AutoGluon, default",
        ("estimator", "default"): "Oyer, default",
        ("estimator", "5"): "Oyer, 5 s budget",
    },
    "suite": {
        ("autogluon-best", "120"): "AutoGluon, 120 s",
        ("oyer", "default"): "Oyer, default",
        ("oyer", "120"): "Oyer, 120 s",
    },
    "largest": {("autogluon-best", "600"): "AutoGluon, 600 s", ("oyer", "60"): "Oyer, 60 s"},
}
# Seconds of a whole run's allowance that are not given to the search, for reading, logging and the report.
OUTSIDE = 10


def split(data, name, about, work):
    """Two thirds to train and a third to test, stratified. The cells stay as they were typed."""
    folder = work / "suite" / name
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.read_csv(data / "suite" / f"{name}.csv", dtype=str, keep_default_na=False)
    table = table.rename(columns={about["target"]: "label"})
    strata = None if about["task"] == "regression" else table["label"]
    parts = train_test_split(table, test_size=1 / 3, stratify=strata, random_state=0)
    for part, rows in zip(("train", "test"), parts, strict=True):
        rows.to_csv(folder / f"{part}.csv", index=False)
    return folder


def oyer_run(folder, task, budget, *options, venv=Path(sys.prefix), name="oyer"):
    """The whole `oyer run`, in a new project that is left in the folder. `corrected` is the error that it expected."""
    options = [*options, *([] if budget == "default" else ["--time-budget", float(budget) - OUTSIDE])]
    files, project = [folder / "train.csv", "--test", folder / "test.csv"], folder / f"{name}-{budget}"
    shutil.rmtree(project, ignore_errors=True)
    command = [venv / "bin" / "oyer", "run", *files, "--target", "label", "--metric", METRICS[task], "--out", project]
    found = measure([*command, *options], PATH=os.pathsep.join([str(venv / "bin"), os.environ["PATH"]]))
    scores, best = read(project / "reports" / "metrics.json"), float(task == "binary")
    errors = {"error": best - scores["test"][scores["metric"]], "corrected": best - scores["cv"]["corrected"]}
    return errors | {"seconds": found.seconds, "peak_gb": found.peak_gb}


def fit_alone(python, script, *arguments):
    """What a script prints as JSON, with its peak memory."""
    with tempfile.TemporaryDirectory() as scratch:
        found = measure([python, HERE / script, *arguments], cwd=scratch, TMPDIR=scratch)
    result = [line for line in found.output.splitlines() if line.startswith('{"')][-1]
    return json.loads(result) | {"peak_gb": found.peak_gb}


def summarise(results, name, race, groups):
    """A row for each table that every run has, then a geometric mean for each group of tables."""
    runs = recorded(results).set_index(["system", "budget", "dataset"]).sort_index()
    runs = runs[["error", "seconds", "peak_gb"]].astype(float)
    found = {title: runs.loc[key] for key, title in race.items() if key in runs.index.droplevel(2)}
    names = [n for n in groups["all"] if found and all(n in run.index for run in found.values())]
    if not names:
        return
    peer = next(iter(found.values()))

    def cell(run, tables):
        means = np.exp(np.log(run.assign(ratio=run.error / peer.error).loc[tables]).mean())
        error = f"{means.error:.5g}" if run is peer and len(tables) == 1 else f"{means.ratio:.3f}"
        return f"{error} in {means.seconds:.0f} s, {means.peak_gb:.2f} GB"

    shown = {n: [n] for n in names} | {f"**{g}**": [n for n in names if n in own] for g, own in groups.items()}
    rows = [[title, *(cell(run, own) for run in found.values())] for title, own in shown.items() if own]
    write_table("benchmarks.md", name, ["Table", *found], rows)


def manifest(data):
    return read(data / "suite" / "manifest.json")


def main():
    options = parser(__doc__, peers=True).parse_args()
    tables = {n: about for n, about in manifest(options.data).items() if n not in MOSTLY_TEXT}
    names = {"small": [n for n, about in tables.items() if about["rows"] < SMALL], "suite": tables, "largest": LARGEST}

    def run(system, budget, dataset):
        folder, task = split(options.data, dataset, tables[dataset], options.work), tables[dataset]["task"]
        if system == "oyer":
            return oyer_run(folder, task, budget)
        python = sys.executable if system == "estimator" else peers_python(options.peers)
        return fit_alone(python, "suite_fit.py", system, folder, task, budget)

    for name, race in RACES.items():
        cells = [{"system": system, "budget": budget, "dataset": n} for system, budget in race for n in names[name]]
        record("suite", cells, run, options.only)
        tasks = {task: [n for n in names[name] if tables[n]["task"] == task] for task in METRICS}
        summarise("suite", name, race, tasks | {"all": list(names[name])})


if __name__ == "__main__":
    main()
