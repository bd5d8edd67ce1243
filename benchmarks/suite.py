"""Race Oyer's estimators against AutoGluon on the tables of the suite.

    .venv/bin/python benchmarks/suite.py DATA

DATA/suite holds the tables and their manifest.json. Results are added to results/suite.csv, and a run that is already
there is not repeated: delete its line to measure it again.
"""

import json
import sys
import tempfile

import numpy as np
import pandas as pd
from measure import measure
from pages import record, recorded, write_table
from projects import HERE, parser, peers_python, read
from sklearn.model_selection import train_test_split

SMALL = 5000
MOSTLY_TEXT = ("ag_news", "banking77", "clothing", "germeval")
SMALL_RUNS = {
    ("autogluon", "default"): "AutoGluon, default",
    ("estimator", "default"): "Oyer, default",
    ("estimator", "3"): "Oyer, 3 s budget",
}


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


def summarise(small):
    runs = recorded("suite").astype({"error": float, "seconds": float}).set_index(["system", "budget", "dataset"])
    found = [runs.loc[key].loc[small] for key in SMALL_RUNS]
    rows = [[n, *(f"{run.error[n]:.4g} in {run.seconds[n]:.1f} s" for run in found)] for n in small]
    means = [np.exp(np.log(pd.concat([run.error / found[0].error, run.seconds], axis=1)).mean()) for run in found]
    rows.append(["geometric mean, error against AutoGluon's", *(f"{e:.3f} in {s:.1f} s" for e, s in means)])
    write_table("benchmarks.md", "small", ["Table", *SMALL_RUNS.values()], rows)


def main():
    options = parser(__doc__, peers=True).parse_args()
    tables = {n: about for n, about in read(options.data / "suite" / "manifest.json").items() if n not in MOSTLY_TEXT}
    small = [name for name, about in tables.items() if about["rows"] < SMALL]

    def run(system, budget, dataset):
        python = sys.executable if system == "estimator" else peers_python(options.peers)
        folder = split(options.data, dataset, tables[dataset], options.work)
        with tempfile.TemporaryDirectory() as scratch:
            command = [python, HERE / "suite_fit.py", system, folder, tables[dataset]["task"], budget]
            found = measure(command, cwd=scratch, TMPDIR=scratch)
        result = [line for line in found.output.splitlines() if line.startswith('{"')][-1]
        return json.loads(result) | {"peak_gb": found.peak_gb}

    cells = [(*key, name) for key in SMALL_RUNS for name in small]
    cells += [("autogluon-best", "120", name) for name in tables]
    record("suite", [dict(zip(["system", "budget", "dataset"], c, strict=True)) for c in cells], run, options.only)
    summarise(small)


if __name__ == "__main__":
    main()
