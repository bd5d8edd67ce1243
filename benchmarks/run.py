"""Run Oyer, AutoGluon, FLAML and the plain script one after another, then draw the tables and the plot.

    .venv/bin/python benchmarks/run.py DATA

DATA holds a folder for each data set, and glove/ with word vectors. Results are added to results/runs.csv, and a
run that is already there is not repeated: delete its line to measure it again.
"""

import json
import re
import shutil
import sys
import tempfile

import pandas as pd
from inputs import write_inputs
from measure import measure
from pages import record
from projects import HERE, parser, peers_python, read, reproduce
from summary import summarise
from tables import TABLES

BAILEY_BUDGETS = {
    ("oyer", "old-bailey-2020"): ["default", 30, 120, 300],
    ("oyer", "old-bailey"): ["default", 65],
    ("autogluon", "old-bailey-2020"): [300],
    ("autogluon", "old-bailey"): [300],
    ("flaml", "old-bailey-2020"): [30, 120, 300],
}
CELLS = [
    *((*pair, budget, seed) for pair, budgets in BAILEY_BUDGETS.items() for budget in budgets for seed in range(3)),
    ("plain", "old-bailey-2020", "default", 0),
    *((system, name, 60, 0) for name in TABLES for system in ("oyer", "autogluon", "flaml")),
]


def run_oyer(name, budget, seed, data, work):
    """The whole `dvc repro` or `oyer run` in a new folder: from raw files to predictions and report."""
    project = work / f"{name}-{budget}-{seed}"
    shutil.rmtree(project, ignore_errors=True)
    if name in TABLES:
        files = [work / f"{split}.csv" for split in ("train", "test")]
        for file in files:
            pd.read_parquet(inputs(name, data, work) / f"{file.stem}.parquet").to_csv(file, index=False)
        options = ["--target", "label", "--metric", "accuracy", "--time-budget", budget, "--seed", seed]
        found = measure(["oyer", "run", files[0], "--test", files[1], "--out", project, *options])
    else:
        settings = {"vectors": str(next((data / "glove").iterdir())), "seed": seed}
        found = reproduce(project, name, data, settings | {"tune.time_budget": None if budget == "default" else budget})
    metrics = read(project / "reports" / "metrics.json")
    searched = float(re.search(r"trials in ([\d.]+) s", found.output)[1])
    scores = {"accuracy": metrics["test"]["accuracy"], "cv": metrics["cv"]["accuracy"]}
    return {"seconds": found.seconds, "peak_gb": found.peak_gb, "search_seconds": searched} | scores | found.stages


def inputs(name, data, work):
    folder = work / "inputs" / name
    if not (folder / "test.parquet").exists():
        write_inputs(name, data, folder)
    return folder


def run_other(system, name, budget, seed, data, work, peers):
    folder = inputs(name, data, work)
    if system == "plain":
        command = [sys.executable, HERE / "plain.py", folder]
    else:
        command = [peers_python(peers), HERE / "peers.py", system, folder, budget, seed]
    with tempfile.TemporaryDirectory() as scratch:
        found = measure(command, cwd=scratch, TMPDIR=scratch)
    result = [line for line in found.output.splitlines() if line.startswith('{"')][-1]
    return json.loads(result) | {"peak_gb": found.peak_gb}


def main():
    options = parser(__doc__, peers=True).parse_args()
    options.work.mkdir(parents=True, exist_ok=True)

    def run(system, dataset, budget, seed):
        given = dataset, budget, seed, options.data, options.work
        return run_oyer(*given) if system == "oyer" else run_other(system, *given, options.peers)

    cells = [dict(zip(["system", "dataset", "budget", "seed"], cell, strict=True)) for cell in CELLS]
    record("runs", cells, run, options.only)
    summarise()


if __name__ == "__main__":
    main()
