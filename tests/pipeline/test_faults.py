"""Kills, lost stores, moves and second clones lose nothing."""

import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import pytest
from kills import interrupt, outcome
from support import QUICK, client_of, commit, new_project, read, runs_of, set_params, shell, variables, wait_until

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
    moments = [
        (signal.SIGINT, True, lambda: len(list(project.glob(".oyer/fits/*/*"))) > 6),
        (signal.SIGKILL, False, lambda: len(list(project.glob(".oyer/fits/*/*"))) > 15),
        (signal.SIGKILL, True, lambda: list(project.glob(".partial-*mlflow.db"))),
        (signal.SIGTERM, True, lambda: has_runs(project)),
    ]
    for sent, whole_group, condition in moments:
        assert (
            interrupt(project, sent, whole_group, lambda condition=condition: wait_until(condition), variables()) == []
        )
    shell("dvc", "repro", cwd=project)
    assert outcome(project) == outcome(unbroken)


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


def test_a_deleted_experiment_comes_back_in_a_folder_with_no_git(unbroken, copy):
    shutil.rmtree(copy / ".git")
    shell("dvc", "config", "--local", "core.no_scm", "true", cwd=copy)
    client = client_of(copy)
    client.delete_experiment(client.get_experiment_by_name("sample").experiment_id)
    assert "Stage 'tune' didn't change" in shell("dvc", "repro", cwd=copy)
    assert outcome(copy) == outcome(unbroken)


def test_a_second_clone_reaches_the_same_champion_without_training(unbroken, copy, tmp_path):
    shell("dvc", "remote", "add", "--default", "shared", tmp_path / "remote", cwd=copy)
    shell("dvc", "push", cwd=copy)
    commit(copy)
    shell("git", "clone", "--quiet", copy, tmp_path / "second")
    shell("dvc", "pull", cwd=tmp_path / "second")
    assert "Stage 'tune' didn't change" in shell("dvc", "repro", cwd=tmp_path / "second")
    assert outcome(tmp_path / "second") == outcome(unbroken)


def test_a_full_disk_is_named_and_the_predictions_stay(unbroken, copy):
    code = "import errno, pandas, oyer.cli\n"
    code += "def full(*given, **options): raise OSError(errno.ENOSPC, 'No space left on device')\n"
    code += "pandas.DataFrame.to_csv = full\nraise SystemExit(oyer.cli.main(['stage', 'predict']))"
    assert "The disk is full" in shell(sys.executable, "-c", code, cwd=copy, code=2)
    assert outcome(copy) == outcome(unbroken)


def test_a_model_loads_where_oyer_cannot_be_imported(unbroken):
    code = (
        "import sys; sys.modules['oyer'] = sys.modules['optuna'] = sys.modules['lxml'] = None; import mlflow.pyfunc\n"
    )
    code += "model = mlflow.pyfunc.load_model('models:/sample@champion'); print(model.predict(model.input_example))"
    assert "probability_guilty" in shell(sys.executable, "-B", "-c", code, cwd=unbroken)
