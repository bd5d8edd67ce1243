"""Run Oyer, AutoGluon, FLAML and the plain script on the Old Bailey sets, then draw the table and the plot.

    .venv/bin/python benchmarks/run.py DATA

DATA holds a folder for each data set, and glove/ with word vectors. Results are added to results/runs.csv, and a
run that is already there is not repeated: delete its line to measure it again.
"""

import re

from inputs import write_inputs
from pages import record
from projects import parser, peers_python, read, reproduce
from suite import fit_alone
from summary import summarise

CELLS = [
    *(("oyer", "old-bailey-2020", "default", seed) for seed in range(31, 36)),
    *(("oyer", "old-bailey", "default", seed) for seed in range(3)),
    *(("autogluon", name, 300, seed) for name in ("old-bailey-2020", "old-bailey") for seed in range(3)),
    *(("flaml", "old-bailey-2020", budget, seed) for budget in (30, 120, 300) for seed in range(3)),
    ("plain", "old-bailey-2020", "default", 0),
]


def run_oyer(name, budget, seed, data, work):
    """The whole `dvc repro` in a new folder: from raw files to predictions and report."""
    project = work / f"{name}-{budget}-{seed}"
    found = reproduce(project, name, data, {"vectors": str(next((data / "glove").iterdir())), "seed": seed})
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
    arguments = ["plain.py", folder] if system == "plain" else ["peers.py", system, folder, budget, seed]
    return fit_alone(peers_python(peers), *arguments)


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
