"""Time champions from Python beside AutoGluon's default predictor, and behind MLflow's server beside an echo model.

    .venv/bin/python benchmarks/serving.py DATA

It uses the projects that suite.py's default runs leave under --work, and that of run.py's first default run on
old-bailey. Results are added to results/serving.csv.
"""

import json
import statistics
import sys
import tempfile
import time

import mlflow.pyfunc
import pandas as pd
import requests
from inputs import write_inputs
from measure import memory
from pages import record, recorded, write_table
from projects import parser, peers_python
from servers import server
from suite import fit_alone, manifest

TABLES = ("credit_data", "magic", "satimage", "california", "employee_salaries")


def send(address, bodies):
    """The seconds that each request took."""
    with requests.Session() as session:
        for body in bodies:
            started = time.perf_counter()
            session.post(
                f"{address}/invocations", body, headers={"Content-Type": "application/json"}
            ).raise_for_status()
            yield time.perf_counter() - started


def served(project, rows):
    """The medians of 500 requests, with the two servers taking turns of 100."""
    bodies = [json.dumps({"dataframe_records": [row]}) for row in json.loads(rows[:500].to_json(orient="records"))]
    with tempfile.TemporaryDirectory() as folder:
        mlflow.pyfunc.save_model(f"{folder}/echo", python_model=lambda model_input: model_input, pip_requirements=[])
        with (
            server("mlflow", "models", "serve", "-m", "echo", "--env-manager", "local", cwd=folder) as (echo, _),
            server("oyer", "serve", cwd=project) as (address, process),
        ):
            turns = [[list(send(own, bodies[at : at + 100])) for own in (address, echo)] for at in range(0, 500, 100)]
            size = memory(process)
    ours, least = (1000 * statistics.median(s for turn in own for s in turn) for own in zip(*turns, strict=True))
    return {"served_ms": ours, "echo_ms": least, "server_gb": size}


def main():
    options = parser(__doc__, peers=True).parse_args()

    def run(system, dataset):
        if dataset in TABLES:
            folder, task = options.work / "suite" / dataset, manifest(options.data)[dataset]["task"]
            project = folder / "oyer-default"
        else:
            folder, task, project = options.work / "inputs" / dataset, "binary", options.work / f"{dataset}-default-0"
            write_inputs(dataset, options.data, folder)
            for part in ("train", "test"):
                pd.read_parquet(folder / f"{part}.parquet").to_csv(folder / f"{part}.csv", index=False)
        if system == "autogluon":
            return fit_alone(peers_python(options.peers), "serving_time.py", folder, task)
        found = fit_alone(sys.executable, "serving_time.py", folder, task, project)
        found["model_mb"] = next(project.glob("registry/champion/model/data/*")).stat().st_size / 1e6
        return found | served(project, pd.read_csv(folder / "test.csv").drop(columns="label"))

    cells = [{"system": s, "dataset": name} for name in (*TABLES, "old-bailey") for s in ("oyer", "autogluon")]
    record("serving", cells, run, options.only)
    runs, rows = recorded("serving").set_index(["dataset", "system"]).apply(pd.to_numeric), []
    for name in (name for name, count in runs.groupby("dataset", sort=False).size().items() if count == 2):
        ours, theirs = runs.loc[name, "oyer"], runs.loc[name, "autogluon"]
        rows.append(
            [
                name,
                f"{ours.model_mb:.1f} MB",
                f"{ours.one_ms:.1f} ms, {theirs.one_ms / ours.one_ms:.1f}x as fast",
                f"{ours.batch_s:.2f} s, {theirs.batch_s / ours.batch_s:.1f}x as fast",
                f"{ours.served_ms:.1f} ms, {ours.served_ms / ours.echo_ms:.1f}x the echo's",
                f"{ours.server_gb:.2f} GB",
            ]
        )
    write_table("serving.md", "speed", ["Table", "Model", "One row", "10,000 rows", "One row, served", "Server"], rows)


if __name__ == "__main__":
    main()
