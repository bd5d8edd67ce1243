"""Time a project's champion behind MLflow's server and in a batch, and write the table in docs/serving.md.

.venv/bin/python benchmarks/serving.py PROJECT

PROJECT has finished a run on old-bailey. AutoGluon's time to predict the same rows is taken from results/runs.csv.
"""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import requests
from measure import memory
from pages import RESULTS, write_table
from servers import server

import oyer

REQUESTS, CLIENTS, ROUNDS = 10_000, 8, 5


def send(address, bodies):
    """The seconds that each request took, or None for one that failed."""
    with requests.Session() as session:
        for body in bodies:
            started = time.perf_counter()
            response = session.post(f"{address}/invocations", body, headers={"Content-Type": "application/json"})
            yield time.perf_counter() - started if response.ok else None


def latencies(addresses, bodies):
    """Each server's median, with the servers taking turns of 100 requests."""
    turns = [[list(send(address, bodies[at : at + 100])) for address in addresses] for at in range(0, 1000, 100)]
    return [statistics.median(seconds for turn in own for seconds in turn) for own in zip(*turns, strict=True)]


def load(address, process, bodies):
    """The number of failures, the requests a second, and the server's memory after each fifth of them."""
    failures, sizes, started = 0, [], time.perf_counter()
    share = REQUESTS // ROUNDS // CLIENTS
    with ThreadPoolExecutor(CLIENTS) as clients:
        for _ in range(ROUNDS):
            turns = [bodies[client * share :][:share] for client in range(CLIENTS)]
            failures += sum(clients.map(lambda own: list(send(address, own)).count(None), turns))
            sizes.append(memory(process))
    return failures, REQUESTS / (time.perf_counter() - started), sizes


def batch_seconds(project, rows):
    predictor, seconds = oyer.load(project).predictor, []
    for _ in range(3):
        started = time.perf_counter()
        predictor.predict(rows)
        seconds.append(time.perf_counter() - started)
    return statistics.mean(seconds)


def main(project):
    rows = pd.read_parquet(project / "data" / "clean" / "test.parquet").drop(columns=["example_id", "label"])
    bodies = [json.dumps({"dataframe_records": [row]}) for row in json.loads(rows.to_json(orient="records"))]
    runs = pd.read_csv(RESULTS / "runs.csv").query("system == 'autogluon' and dataset == 'old-bailey'")
    batch, theirs = batch_seconds(project, rows), runs["predict_seconds"].mean()
    with tempfile.TemporaryDirectory() as folder:
        mlflow.pyfunc.save_model(f"{folder}/echo", python_model=lambda model_input: model_input, pip_requirements=[])
        with (
            server("mlflow", "models", "serve", "-m", "echo", "--env-manager", "local", cwd=folder) as (plain, _),
            server("oyer", "serve", cwd=project) as (address, process),
        ):
            ours, least = latencies([address, plain], bodies)
            failures, rate, sizes = load(address, process, bodies)
    table = [
        ["One row, median", f"{1000 * ours:.1f} ms; an echo model {1000 * least:.1f} ms ({ours / least:.1f}x)"],
        [f"{len(rows):,} rows from raw text", f"{batch:.2f} s; AutoGluon {theirs:.2f} s ({theirs / batch:.1f}x)"],
        [f"{REQUESTS:,} requests from {CLIENTS} clients", f"{failures} errors, {rate:.0f} a second"],
        ["The server's memory after each fifth of them", ", ".join(f"{1000 * size:.0f}" for size in sizes) + " MB"],
    ]
    write_table("serving.md", "speed", ["What", "Measured"], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
