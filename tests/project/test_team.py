"""Two people, one DVC remote, and a real MLflow server on PostgreSQL with proxied artifacts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from servers import free_port, server, variables
from support import QUICK, ask, commit, new_project, read, records, shell


@pytest.fixture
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


def test_a_second_clone_serves_the_champion_from_the_shared_server(postgres, tmp_path):
    first, second, port = new_project(tmp_path / "first", QUICK), tmp_path / "second", free_port()
    env = variables(MLFLOW_TRACKING_URI=f"http://ann:secret@127.0.0.1:{port}")
    outage = shell("dvc", "repro", cwd=first, env=env, code=255)
    assert "no trial is lost" in outage
    assert "secret" not in outage

    store = ["--backend-store-uri", postgres, "--artifacts-destination", tmp_path / "artifacts", "--workers", 1]
    light = variables(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    with server("mlflow", "server", "--host", "127.0.0.1", *store, port=port, cwd=tmp_path, env=light):
        resumed = shell("dvc", "repro", cwd=first, env=env)
        assert "Stage 'tune' didn't change" in resumed
        assert "secret" not in resumed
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
