"""Two people, one DVC remote, and a real MLflow server on PostgreSQL with proxied artifacts."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from servers import free_port, server, variables
from support import QUICK, ask, commit, new_project, read, records, shell, table

import oyer
from oyer.tracking import registry
from oyer.tracking.ownership import Owner
from oyer.tracking.store import open_store


@pytest.fixture(scope="module")
def postgres():
    programs = next(Path("/usr/lib/postgresql").glob("*/bin"), None)
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    # PostgreSQL refuses to run as root.
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [programs / "pg_ctl", "--silent", "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        control("init", "-o", "--username=oyer --auth=trust --encoding=UTF8 --no-sync")
        control("start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        yield f"postgresql+psycopg2://oyer@127.0.0.1:{port}/postgres"
        control("stop", "--mode", "immediate")


@pytest.fixture(scope="module")
def shared(postgres, tmp_path_factory):
    """The server's address, with credentials in it."""
    folder, light = tmp_path_factory.mktemp("server"), variables(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    store = ["--backend-store-uri", postgres, "--artifacts-destination", folder / "artifacts", "--workers", 1]
    with server("mlflow", "server", "--host", "127.0.0.1", *store, cwd=folder, env=light) as (address, _):
        yield address.replace("//", "//ann:secret@")


def test_a_second_clone_serves_the_champion_from_the_shared_server(shared, tmp_path):
    first, second, env = (
        new_project(tmp_path / "first", QUICK),
        tmp_path / "second",
        variables(MLFLOW_TRACKING_URI=shared),
    )
    down = variables(
        MLFLOW_TRACKING_URI=f"http://ann:secret@127.0.0.1:{free_port()}", MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR="0"
    )
    outage, resumed = shell("dvc", "repro", cwd=first, env=down, code=255), shell("dvc", "repro", cwd=first, env=env)
    assert "the server does not answer" in outage
    assert "Stage 'tune' didn't change" in resumed
    assert "secret" not in outage + resumed
    shell("dvc", "remote", "add", "--default", "shared", tmp_path / "remote", cwd=first)
    shell("dvc", "push", cwd=first)
    commit(first)
    shell("git", "clone", "--quiet", first, second)
    shell("dvc", "pull", cwd=second)
    assert "Stage 'tune' didn't change" in shell("dvc", "repro", cwd=second, env=env)
    assert read(second / "predictions/champion.json")["version"] == "1"
    with server("oyer", "serve", cwd=second, env=env) as (address, _):
        answers = ask(address, json=records(pd.read_parquet(second / "data/clean/eval.parquet")))
    assert answers["label"].tolist() == pd.read_csv(first / "predictions/eval.csv")["label"].tolist()
    assert not list(tmp_path.glob("*/mlflow.db"))


def test_each_project_has_its_own_name_and_anothers_is_refused(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shared)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    oyer.fit(table(), "label", out=tmp_path / "churn", settings=QUICK)
    unnamed = oyer.fit(table(task="multiclass"), "label", settings=QUICK)
    assert unnamed.metrics["dataset"] == unnamed.folder.name
    assert oyer.load(tmp_path / "churn").predictor.task.classes == ("no", "yes")
    with pytest.raises(oyer.UserError, match="The name churn belongs to another project"):
        oyer.fit(table(), "label", out=tmp_path / "other", name="churn", settings=QUICK)
    assert not (tmp_path / "other").exists()


def test_of_runs_that_saw_one_holder_only_one_crowns_and_a_killed_run_blocks_none(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shared)
    monkeypatch.setattr(registry, "STALE_SECONDS", 1.5)
    with open_store(tmp_path) as store:
        model = registry.Registry(store, "raced", Owner(None, lambda tags: True))
        store.client.create_registered_model("raced", {registry.TURN + "killed": "taken"})
        run = store.start(store.experiment("raced"), "source", {}).info
        numbers = [
            str(store.client.create_model_version("raced", run.artifact_uri, run.run_id).version) for _ in "abcd"
        ]
        seen = model.champions()
        with ThreadPoolExecutor(4) as threads:
            moved = list(threads.map(lambda number: model.crown(number, seen), numbers))
        (crowned,) = [number for number, found in zip(numbers, moved, strict=True) if found]
        assert model.champions() == registry.Champions(crowned, False, [crowned])
