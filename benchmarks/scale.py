"""Time each interface at the usual size and at ten times that, and write the tables of docs/scale.md.

.venv/bin/python benchmarks/scale.py

Results are added to results/scale.csv, and a run that is already there is not repeated.
"""

import shutil
import sqlite3
import sys
import time
from contextlib import closing

import pandas as pd
import synthetic
from measure import measure
from pages import RESULTS, record, write_table
from projects import new_project, parser

from oyer.project.folder import Project
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer
from oyer.search.search import search

# The usual size, what it counts, and how the file is made.
INPUTS = {
    "text": (25_000, "texts", synthetic.write_text),
    "table": (100_000, "table rows", synthetic.write_table),
    "sparse": (10_000, "sparse columns", synthetic.write_sparse),
    "classes": (10, "classes", synthetic.write_classes),
    "store": (1000, "runs in the store", None),
}
WAYS = ("run", "oyer_predict", "python")
STAGES = ("clean", "tune", "register", "predict", "evaluate", "report")
FROM_PYTHON = """
import pandas, oyer
oyer.load().predictor.predict(pandas.read_parquet("data/clean/train.parquet"))
"""


def on_file(name, size, work):
    file, project = work / f"{name}-{size}.txt", work / f"{name}-{size}"
    INPUTS[name][2](file, size)
    shutil.rmtree(project, ignore_errors=True)
    run = measure(["oyer", "run", file, "--target", "label", "--out", project])
    return answering(run, file, project) | coordinating(Project.open(project))


def on_store(size, work):
    """A run on `sample` with a new seed, into a store that already has `size` runs."""
    project = new_project(work / f"store-{size}", {"tune.trials": 2, "tune.feature_sets": ["misc", "bow"]})
    measure(["dvc", "repro"], cwd=project)
    fill(project / "mlflow.db", size)
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("seed: 0", "seed: 1"))
    return answering(measure(["dvc", "repro"], cwd=project), project / "data" / "raw", project)


def fill(database, size):
    """Copy the store's runs under new ids and keys. MLflow's client would take minutes."""
    with closing(sqlite3.connect(database)) as connection, connection:
        copies = -(-size // connection.execute("SELECT count(*) FROM runs").fetchone()[0])
        for table in ("runs", "tags", "params", "metrics", "latest_metrics"):
            rows = pd.read_sql(f"SELECT * FROM {table}", connection)
            for number in range(1, copies):
                copy = rows.assign(run_uuid=f"{number:06}" + rows["run_uuid"].str[6:])
                if table == "tags":
                    is_id = copy["key"].isin(["oyer.key", "oyer.search", "oyer.study", "mlflow.parentRunId"])
                    copy.loc[is_id, "value"] = f"{number:06}" + copy["value"].str[6:]
                copy.to_sql(table, connection, if_exists="append", index=False)


def answering(run, source, project):
    predict = measure(["oyer", "predict", source, "--out", "answers.csv"], cwd=project)
    python = measure([sys.executable, "-c", FROM_PYTHON], cwd=project)
    ways = {"run": run, "oyer_predict": predict, "python": python, "idle": measure(["dvc", "repro"], cwd=project)}
    return {f"{way}_{name}": getattr(ways[way], name) for way in ways for name in ("seconds", "peak_gb")} | run.stages


def coordinating(project):
    """With every fit in the cache, a search is the coordinator's work alone."""
    trainer = project_trainer(project, *read_tables(project, "train"))
    with trainer.searching() as (runner, grid, _):
        started = time.perf_counter()
        studies = search(runner, grid, trainer.settings, time.monotonic(), lambda studies: None).result.studies
        seconds = time.perf_counter() - started
    assert not runner.fitted
    trials = sum(len(study.trials) for study in studies)
    return {"coordinator": seconds / trials, "worker": sum(study.seconds for study in studies) / trials}


def summarise():
    runs = pd.read_csv(RESULTS / "scale.csv").set_index(["input", "size"])
    growth, stages, coordinator = [], [], []
    for name, (usual, unit, _) in INPUTS.items():
        for size in (size for size in (usual, 10 * usual) if {(name, usual), (name, size)} <= {*runs.index}):
            run, title = runs.loc[name, size], f"{size:,} {unit}"
            ways = [f"{run[f'{way}_seconds']:.0f} s, {run[f'{way}_peak_gb']:.2f} GB" for way in WAYS]
            times = run / runs.loc[name, usual]
            grown = f"{times['run_seconds']:.1f}x, {times['run_peak_gb']:.1f}x" if size > usual else ""
            growth.append([title, ways[0], grown, *ways[1:], f"{run['idle_seconds']:.1f} s"])
            stages.append([title, *(f"{run[stage]:.1f}" for stage in STAGES)])
            if name != "store":
                costs = [f"{1000 * run[side]:,.0f} ms" for side in ("coordinator", "worker")]
                coordinator.append([title, *costs, f"{run['worker'] / run['coordinator']:.0f}"])
    header = ["Input", "Whole run", "Growth", "`oyer predict`", "From Python", "Idle `dvc repro`"]
    write_table("scale.md", "growth", header, growth)
    write_table("scale.md", "stages", ["Input", *(f"`{stage}`" for stage in STAGES)], stages)
    write_table("scale.md", "coordinator", ["Input", "Coordinator", "Workers", "Workers it could feed"], coordinator)


if __name__ == "__main__":
    options = parser(__doc__, data=False).parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    record(
        "scale",
        [{"input": name, "size": usual * times} for name, (usual, *_) in INPUTS.items() for times in (1, 10)],
        lambda input, size: on_store(size, options.work) if input == "store" else on_file(input, size, options.work),
        options.only,
    )
    summarise()
