"""Two people, one DVC remote, and a real MLflow server on PostgreSQL with proxied artifacts."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from mlflow import MlflowClient
from servers import free_port, server, variables
from support import QUICK, ask, commit, new_project, planned, read, records, run_stages, runs_of, shell, table

import oyer
from oyer.cli import main
from oyer.project.scaffold import write_project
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


@pytest.mark.slow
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


def test_the_server_holds_trials_of_every_state_a_challenger_and_a_refitted_champion(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shared)
    client, rows = MlflowClient(shared, shared), table(2600)
    settings = QUICK | {"tune.families": ["logistic_regression", "knn"], "tune.fixed": {"knn": {"n_neighbors": 0}}}

    def run(rows, more):
        write_project(tmp_path, planned(rows, out=tmp_path, name="states", settings=settings | more).files, "states")
        run_stages(tmp_path, "fetch", "clean", "tune", "register", "predict")
        return runs_of(client, "states", "trial")

    first = run(rows, {"tune.trials": 4})
    states = {(found.data.tags["state"], found.info.status) for found in first}
    assert states == {("complete", "FINISHED"), ("pruned", "KILLED"), ("failed", "FAILED")}
    second = run(rows, {"tune.trials": 5})
    assert (len(second), all(found.data.tags["run_2"] == "trial" for found in second)) == (len(first) + 2, True)

    run(pd.concat([rows, table(100, seed=1)]), {"tune.trials": 1, "tune.feature_sets": ["bow"]})
    champion, challenger = (client.get_model_version_by_alias("states", name) for name in ("champion", "challenger"))
    assert "on misc" in champion.tags["oyer.origin"]
    assert "refitted from version 1" in champion.tags["oyer.origin"]
    assert "The @champion stays" in challenger.tags["oyer.decision"]
    scores = runs_of(client, "states", "pipeline")[0].data.metrics
    assert scores["cv_holder"] > scores["cv_mean"]


def test_a_comparison_ranks_the_families_logs_each_cell_and_resumes(shared, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shared)
    monkeypatch.chdir(tmp_path)
    declaration = "name: {0}\ntarget: label\ntask: {0}\nmetric: {1}\ncolumns: {{size: number, note: text}}\n"
    declaration += "default_feature_sets: [bow+misc]\nfiles: [{{path: {0}.csv}}]\n"
    for task, metric in {"binary": "accuracy", "multilabel": "f1_micro"}.items():
        table(200, task).to_csv(f"{task}.csv", index=False)
        Path(f"{task}.yaml").write_text(declaration.format(task, metric))
    study = "name: small\ndatasets: [binary.yaml, multilabel.yaml]\ntrain_shares: [0.5]\nrepeats: 2\n"
    Path("study.yaml").write_text(study + "tune: {families: [linear_svm, knn, decision_tree], trials: 2, folds: 2}")
    assert main(["compare", "study.yaml"]) == 0
    assert "Friedman's test gives p" in (first := capsys.readouterr().out)
    fits = {path: path.stat().st_mtime_ns for path in tmp_path.glob("comparisons/small/work/*/.oyer/fits/*/*")}
    assert (main(["compare", "study.yaml"]), capsys.readouterr().out) == (0, first)
    assert {path: path.stat().st_mtime_ns for path in fits} == fits != {}
    cells, page = (
        pd.read_csv("comparisons/small/cells.csv"),
        Path("comparisons/small/index.html").read_text().replace("<wbr>", ""),
    )
    assert len(runs_of(MlflowClient(shared, shared), "small")) == 1 + len(cells) == 13
    assert all(said in page for said in ("binary, by accuracy", "multilabel, by F1 micro", "n_neighbors"))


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
