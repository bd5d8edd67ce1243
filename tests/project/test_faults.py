"""Kills, lost stores, moves and second clones lose nothing."""

import shutil
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import requests
from kills import interrupt, outcome
from servers import running, server, variables, wait_until
from support import QUICK, client_of, commit, new_project, read, runs_of, set_params, shell

SETTINGS = QUICK | {"tune.families": ["logistic_regression", "random_forest"], "tune.trials": 4}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("unbroken"), SETTINGS)
    shell("dvc", "repro", cwd=project)
    commit(project)
    return project


@pytest.fixture
def copy(unbroken, tmp_path):
    return shutil.copytree(unbroken, tmp_path / "a copy (2)")


def has_runs(project):
    if (project / "mlflow.db").exists():
        with closing(sqlite3.connect(project / "mlflow.db", timeout=30)) as connection:
            return connection.execute("SELECT count(*) FROM runs").fetchone()[0] > 3


def test_kills_while_tuning_creating_the_store_and_logging_end_as_an_unbroken_run(unbroken, tmp_path):
    project = new_project(tmp_path, SETTINGS)

    def kill(sent, whole_group, condition):
        assert interrupt(project, sent, whole_group, lambda: wait_until(condition), variables()) == []

    kill(signal.SIGINT, True, lambda: len(list(project.glob(".oyer/fits/*/*"))) > 6)
    kill(signal.SIGKILL, False, lambda: len(list(project.glob(".oyer/fits/*/*"))) > 15)
    # The store is made in the background of a search, so either of those runs may have made it.
    for path in project.glob("*mlflow.db*"):
        path.unlink()
    kill(signal.SIGKILL, True, lambda: list(project.glob(".partial-*mlflow.db")))
    kill(signal.SIGTERM, True, lambda: has_runs(project))
    shell("dvc", "repro", cwd=project)
    assert outcome(project) == outcome(unbroken)


@pytest.mark.slow
def test_a_copy_writes_only_inside_itself_and_a_lost_store_is_refilled_without_training(unbroken, copy):
    files = sorted((path, path.stat().st_mtime_ns) for path in unbroken.rglob("*"))
    set_params(copy, SETTINGS | {"tune.families": ["baseline", "id3"], "tune.fixed": {"id3": {"max_depth": 1}}})
    assert "@challenger" in shell("dvc", "repro", cwd=copy)
    assert sorted((path, path.stat().st_mtime_ns) for path in unbroken.rglob("*")) == files
    assert all(str(copy) in run.info.artifact_uri for run in runs_of(client_of(copy)))

    (copy / "mlflow.db").unlink()
    shutil.rmtree(copy / "mlruns")
    output = shell("dvc", "repro", cwd=copy)
    assert "Stage 'tune' didn't change" in output
    assert "@challenger" in output
    assert outcome(copy)["predictions"] == outcome(unbroken)["predictions"]

    shell("oyer", "promote", "challenger", cwd=copy)
    shell("dvc", "repro", cwd=copy)
    assert read(copy / "predictions/champion.json")["version"] == "2"


@pytest.mark.slow
def test_a_deleted_experiment_comes_back_in_a_folder_with_no_git(unbroken, copy):
    shutil.rmtree(copy / ".git")
    shell("dvc", "config", "--local", "core.no_scm", "true", cwd=copy)
    client = client_of(copy)
    client.delete_experiment(client.get_experiment_by_name("sample").experiment_id)
    assert "Stage 'tune' didn't change" in shell("dvc", "repro", cwd=copy)
    assert outcome(copy) == outcome(unbroken)


@pytest.mark.slow
def test_a_second_clone_reaches_the_same_champion_without_training(unbroken, copy, tmp_path):
    shell("dvc", "remote", "add", "--default", "shared", tmp_path / "remote", cwd=copy)
    shell("dvc", "push", cwd=copy)
    commit(copy)
    shell("git", "clone", "--quiet", copy, tmp_path / "second")
    shell("dvc", "pull", cwd=tmp_path / "second")
    assert "Stage 'tune' didn't change" in shell("dvc", "repro", cwd=tmp_path / "second")
    assert outcome(tmp_path / "second") == outcome(unbroken)


@pytest.mark.parametrize(("stage", "most_bytes"), [("tune", 2000), ("register", 100_000), ("predict", 2000)])
def test_a_write_that_the_system_refuses_is_named_and_the_champion_stays(unbroken, copy, stage, most_bytes):
    """A limit on the size of files fails a write midway, as a full disk does."""
    set_params(copy, SETTINGS | {"seed": 1})
    if stage == "register":
        shell("oyer", "stage", "tune", cwd=copy)
    assert "disk is full" in shell("prlimit", f"--fsize={most_bytes}", "oyer", "stage", stage, cwd=copy, code=2)
    assert outcome(copy) | {"runs": []} == outcome(unbroken) | {"runs": []}
    assert not list(copy.rglob(".partial-*"))
    shell("oyer", "predict", "data/raw/synthetic-06.xml", "--out", "answers.csv", cwd=copy)


def test_a_second_run_is_turned_away_and_an_open_ui_disturbs_nothing(unbroken, copy):
    for path in (copy / ".oyer/fits", copy / ".dvc/cache", copy / "models"):
        shutil.rmtree(path)
    with server("oyer", "ui", cwd=copy) as (address, _), running("dvc", "repro", cwd=copy) as first:
        wait_until(lambda: list(copy.glob(".oyer/fits/*/*")))
        assert "is busy" in shell("dvc", "repro", cwd=copy, code=255)
        while first.poll() is None:
            search = {"experiment_ids": ["1"], "max_results": 10}
            assert requests.post(f"{address}/api/2.0/mlflow/runs/search", json=search, timeout=60).json()["runs"]
            time.sleep(0.2)
        assert first.returncode == 0
    assert outcome(copy) == outcome(unbroken)


@pytest.mark.slow
def test_queued_experiments_run_at_once_and_log_to_the_real_store(copy):
    for family in ("knn", "linear_svm"):
        shell("dvc", "exp", "run", "--queue", "-S", f"tune.families=[{family}]", cwd=copy)
    shell("dvc", "exp", "run", "--run-all", "--jobs", 2, cwd=copy)
    client = client_of(copy)
    assert {run.info.status for run in runs_of(client)} == {"FINISHED"}
    assert len(runs_of(client, level="pipeline")) == 3
    versions = client.search_model_versions()
    best = max(versions, key=lambda version: float(version.tags["oyer.cv"]))
    assert (len(versions), client.get_model_version_by_alias("sample", "champion").version) == (3, best.version)
    for version in versions:
        assert Path(client.get_model_version_download_uri("sample", version.version), "MLmodel").is_relative_to(copy)


def test_a_model_loads_where_oyer_and_its_training_libraries_cannot_be_imported(unbroken):
    absent = ["oyer", "optuna", "lxml", "sklearn", "lightgbm", "pyarrow"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import mlflow.pyfunc\n"
    code += "model = mlflow.pyfunc.load_model('registry/champion/model'); print(model.predict(model.input_example))"
    assert "probability_guilty" in shell(sys.executable, "-B", "-c", code, cwd=unbroken)
