"""Run Oyer, AutoGluon, FLAML and the plain script one after another, then draw the tables and the plot.

    .venv/bin/python benchmarks/run.py DATA

DATA holds a folder for each data set, and glove/ with word vectors. Results are added to results/runs.csv, and a
run that is already there is not repeated: delete its line to measure it again.
"""

import argparse
import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from inputs import write_inputs
from measure import measure
from summary import RUNS, summarise
from tables import TABLES

from oyer.commands.scaffold import params_text, template_files, write_project
from oyer.processes import environment

HERE = Path(__file__).parent
FIELDS = [
    "system",
    "dataset",
    "budget",
    "seed",
    "seconds",
    "peak_gb",
    "accuracy",
    "predict_seconds",
    "search_seconds",
    "cv",
]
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
        found = measure(["oyer", "run", files[0], "--test", files[1], "--out", project, *options], env=environment())
    else:
        vectors = next((data / "glove").iterdir())
        settings = {"dataset": name, "source": str(data / name), "vectors": str(vectors), "seed": seed}
        settings["tune.time_budget"] = None if budget == "default" else budget
        write_project(project, template_files(params_text(settings)))
        subprocess.run(["git", "init", "--quiet"], cwd=project, check=True)
        found = measure(["dvc", "repro"], cwd=project, env=environment())
    metrics = json.loads((project / "reports" / "metrics.json").read_text())
    searched = float(re.search(r"trials in ([\d.]+) s", found.output)[1])
    scores = {"accuracy": metrics["test"]["accuracy"], "cv": metrics["cv"]["accuracy"]}
    return {"seconds": found.seconds, "peak_gb": found.peak_gb, "search_seconds": searched} | scores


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
        if not peers.exists():
            subprocess.run(["uv", "venv", "--python", sys.executable, peers], env=environment(), check=True)
            subprocess.run(
                ["uv", "pip", "install", "--python", peers, "-r", HERE / "peers.txt"], env=environment(), check=True
            )
        command = [peers / "bin" / "python", HERE / "peers.py", system, folder, budget, seed]
    with tempfile.TemporaryDirectory() as scratch:
        found = measure(command, cwd=scratch, env=os.environ | {"TMPDIR": scratch})
    result = [line for line in found.output.splitlines() if line.startswith('{"')][-1]
    return json.loads(result) | {"peak_gb": found.peak_gb}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", default="", help="a regular expression for SYSTEM,DATASET,BUDGET,SEED")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "oyer-benchmark"))
    parser.add_argument("--peers", type=Path, default=HERE.parent / ".venv-peers", help="the peers' environment")
    options = parser.parse_args()
    places = options.data.resolve(), options.work.resolve()
    options.work.mkdir(parents=True, exist_ok=True)
    if not RUNS.exists():
        RUNS.write_text(",".join(FIELDS) + "\n")
    for cell in CELLS:
        key = ",".join(map(str, cell))
        if re.search(options.only, key) and f"\n{key}," not in RUNS.read_text():
            found = (
                run_oyer(*cell[1:], *places)
                if cell[0] == "oyer"
                else run_other(*cell, *places, options.peers.resolve())
            )
            row = dict(zip(FIELDS, cell, strict=False)) | {name: round(value, 4) for name, value in found.items()}
            with RUNS.open("a", newline="") as file:
                csv.DictWriter(file, FIELDS, lineterminator="\n").writerow(row)
            print(row, flush=True)
    summarise()


if __name__ == "__main__":
    main()
