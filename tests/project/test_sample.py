"""The pipeline as a user meets it: DVC, a SQLite store, MLflow's server and UI."""

import re
import shutil
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
import requests
from servers import server, variables
from support import ask, client_of, commit, new_project, read, records, runs_of, set_params, shell

from oyer.cli.ui import NO_TRIALS
from oyer.readers.proceedings import read_sitting
from oyer.storage import package_path
from oyer.tracking.loading import load_model

SETTINGS = {"tune.trials": 2, "tune.folds": 3, "tune.feature_sets": ["glove", "tfidf+misc"]}
SETTINGS["tune.families"] = ["random_forest", "gradient_boosting", "logistic_regression", "svm"]
SPY = """
import sys

def refuse(event, arguments):
    is_remote = event == "socket.connect" and isinstance(arguments[1], tuple) and arguments[1][0] != "127.0.0.1"
    if is_remote or (event == "socket.getaddrinfo" and arguments[0] not in (None, "127.0.0.1", "localhost")):
        with open({log!r}, "a") as log:
            log.write(f"{{sys.argv}} {{arguments}}\\n")
        raise OSError("The test allows no connection.")

sys.addaudithook(refuse)
open({log!r}, "a").close()
"""


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """It runs without the variables that mute telemetry, and with outgoing connections refused and logged."""
    spy = tmp_path_factory.mktemp("spy")
    (spy / "sitecustomize.py").write_text(SPY.format(log=str(spy / "connections")))
    muting = ("CI", "PYTEST", "MLFLOW_DISABLE", "DVC_NO", "DO_NOT_TRACK", "GITHUB")
    env = {name: value for name, value in variables(PYTHONPATH=str(spy)).items() if not name.startswith(muting)}
    project = new_project(tmp_path_factory.mktemp("sample"), SETTINGS)
    output = shell("dvc", "repro", cwd=project, env=env)
    commit(project)
    return project, output, (spy / "connections").read_text()


@pytest.fixture
def project(first_run):
    return first_run[0]


def stages_run(output):
    return re.findall(r"Running stage '(\w+)'", output)


def test_the_checkout_has_the_pipeline_that_users_get():
    for name in ("dvc.yaml", "MLproject"):
        assert (Path(__file__).parents[2] / name).read_text() == package_path("project", "template", name).read_text()


def test_a_run_tries_no_connection(first_run):
    assert first_run[2] == ""


def test_the_outputs(first_run):
    project, output, _ = first_run
    metrics, board = read(project / "reports/metrics.json"), pd.read_csv(project / "reports/leaderboard.csv")
    assert metrics["synthetic"]
    assert metrics["test"]["accuracy"] > board.set_index("family")["test"]["baseline"] + 0.1
    assert metrics["cv"]["corrected"] <= metrics["cv"]["accuracy"] == pytest.approx(board["cv_mean"][0], abs=1e-6)
    assert len(board.query("family not in ('baseline', 'ensemble') and state == 'complete'")) == 4 * 2
    predictions = pd.read_csv(project / "predictions/eval.csv")
    assert list(predictions) == ["example_id", "label"]
    assert (
        predictions["example_id"].tolist()
        == pd.read_parquet(project / "data/clean/eval.parquet")["example_id"].tolist()
    )
    assert "sample (synthetic)" in (project / "reports/index.html").read_text()
    assert "dvc exp run -S dataset=old-bailey" in output
    assert not [found for found in read(project / "reports/audit.json") if found["kind"] == "leak"]


def test_mlflow_holds_every_trial_under_its_study_and_every_best_model(project):
    client = client_of(project)
    (pipeline,), studies, trials = (runs_of(client, level=level) for level in ("pipeline", "study", "trial"))
    assert {run.data.tags["mlflow.parentRunId"] for run in studies} == {pipeline.info.run_id}
    assert len(trials) == 8 * 2 + 1
    names = {run.info.run_id: run.data.tags["oyer.study_name"] for run in studies}
    head = shell("git", "rev-list", "--max-parents=0", "HEAD", cwd=project).strip()
    for trial in trials:
        assert names[trial.data.tags["mlflow.parentRunId"]] in trial.info.run_name
        assert trial.info.run_name.startswith(f"{trial.data.metrics['cv_mean']:.4f} ")
        assert trial.data.metrics["cv_mean"] == pytest.approx(
            np.mean([trial.data.metrics[f"fold_{k}"] for k in range(3)])
        )
        assert trial.data.tags["mlflow.source.git.commit"] == head
    assert pipeline.inputs.dataset_inputs[0].dataset.name == "sample (synthetic) train"
    test = pd.read_parquet(project / "data/clean/test.parquet")
    for study in studies:
        model = load_model(Path(client.get_logged_model(study.outputs.model_outputs[0].model_id).artifact_location))
        assert (model.predict(test)["label"] == test["label"]).mean() == pytest.approx(
            study.data.metrics["test_accuracy"]
        )
    assert "Licence" in client.get_model_version_by_alias("sample", "champion").description


def test_the_store_shows_the_winner_the_decision_and_the_report_at_a_glance(project):
    client = client_of(project)
    (pipeline,), version = runs_of(client, level="pipeline"), client.get_model_version("sample", "1")
    experiment, model = pipeline.info.experiment_id, client.get_logged_model(version.source.removeprefix("models:/"))
    assert pipeline.data.tags["mlflow.note.content"].startswith(r"sample version 1 is the \@champion. Its cross-")
    assert version.tags["oyer.decision"] == pipeline.data.tags["oyer.decision"]
    assert len(version.tags) <= 8
    assert len(client.search_runs([experiment], "tags.run_1 = 'trial'")) == len(runs_of(client, level="trial"))
    assert [run.info.run_id for run in runs_of(client) if run.info.run_name.startswith("★ 0.")] == [version.run_id]
    newest = client.search_logged_models([experiment], order_by=[{"field_name": "creation_time", "ascending": False}])
    assert newest[0].model_id == model.model_id
    assert '"version": 1' in model.tags["mlflow.modelVersions"]
    assert ({"cv_mean", "test_accuracy"} <= {metric.key for metric in model.metrics}, "family" in model.params) == (
        True,
        True,
    )
    assert {"balance": "none", "time_budget": "none", "drop.columns": "none"}.items() <= pipeline.data.params.items()
    assert f"runs/{pipeline.info.run_id}/artifacts/index.html" in version.description
    assert "index.html" in [file.path for file in client.list_artifacts(pipeline.info.run_id)]
    assert "predicts whether" in client.get_registered_model("sample").description
    assert "predicts whether" in client.get_experiment(experiment).tags["mlflow.note.content"]


def test_the_server_and_the_command_answer_as_the_eval_file_does(project, tmp_path):
    (tmp_path / "unseen").mkdir()
    raw = read_sitting(Path(shutil.copy(project / "data/raw/synthetic-06.xml", tmp_path / "unseen")))
    expected = pd.read_csv(project / "predictions/eval-probabilities.csv")[: len(raw)]
    shell("oyer", "predict", tmp_path / "unseen", "--out", tmp_path / "answers.csv", "--project", project)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "answers.csv"), expected)
    with server(
        "mlflow", "models", "serve", "-m", "models:/sample@champion", "--env-manager", "local", cwd=project
    ) as (address, _):
        split = {"columns": list(raw), "data": raw.astype(object).where(raw.notna(), None).to_numpy().tolist()}
        as_csv = {"data": raw.to_csv(index=False).encode(), "headers": {"Content-Type": "text/csv"}}
        for request in ({"json": records(raw)}, {"json": {"dataframe_split": split}}, as_csv):
            pd.testing.assert_frame_equal(ask(address, **request), expected.drop(columns="example_id"))
        row = records(raw[:1])["dataframe_records"][0]
        ages = [40, "40", "forty", 40.5, None]
        together = ask(address, json={"dataframe_records": [row | {"defendant_age": age} for age in ages]})[
            "probability_guilty"
        ]
        alone = [
            ask(address, json={"dataframe_records": [row | {"defendant_age": age}]})["probability_guilty"][0]
            for age in ages
        ]
        assert together.tolist() == alone
        assert alone[0] == alone[1] == alone[2] != alone[4]
        odd = row | {"text": "", "offence_category": "new", "victim_genders": None, "num_victims": "2"}
        assert len(ask(address, json={"dataframe_records": [odd, dict.fromkeys(row)]})) == 2
        for bad, named in [
            (records(raw.drop(columns="num_victims")), "no column 'num_victims'"),
            (records(raw.assign(num_victims="x")), "'num_victims': cannot read"),
        ]:
            response = requests.post(f"{address}/invocations", json=bad, timeout=60)
            assert (response.status_code, named in response.json()["message"]) == (400, True)


def test_trials_can_be_sorted_and_compared_across_studies_in_the_ui(project, page):
    client = client_of(project)
    trials = sorted(runs_of(client, level="trial"), key=lambda run: -run.data.metrics["cv_mean"])
    with server("oyer", "ui", cwd=project) as (address, _):
        view = "searchFilter=tags.%60oyer.level%60%3D'trial'&orderByKey=metrics.%60cv_mean%60&orderByAsc=false"
        page.goto(f"{address}/#/experiments/{trials[0].info.experiment_id}/runs?{view}")
        top = page.locator('[row-index="0"] a', has_text="#").first.inner_text(timeout=60_000)
        assert top in [
            run.info.run_name for run in trials if run.data.metrics["cv_mean"] == trials[0].data.metrics["cv_mean"]
        ]
        page.goto("about:blank")
        page.goto(f"{address}/#/experiments/{trials[0].info.experiment_id}/runs?searchFilter={quote(NO_TRIALS)}")
        page.get_by_text(f"{1 + len(runs_of(client, level='study'))} matching runs").wait_for()
        pair = str([trials[0].info.run_id, trials[-1].info.run_id]).replace("'", '"')
        page.goto(f'{address}/#/compare-runs?runs={pair}&experiments=["{trials[0].info.experiment_id}"]')
        page.get_by_text("Comparing 2 Runs").first.wait_for()


def test_a_second_run_does_nothing_and_dvc_shows_the_results(project):
    assert stages_run(shell("dvc", "repro", cwd=project)) == ["watch"]
    assert "accuracy" in shell("dvc", "metrics", "show", cwd=project)
    assert "ROC curve" in shell("dvc", "plots", "diff", "--json", cwd=project)
    assert "winner" in shell("oyer", "leaderboard", cwd=project)
    assert shell("oyer", "lineage", cwd=project).count("matches") == 4


@pytest.mark.slow
def test_a_report_setting_retrains_nothing_and_mlflow_run_works(project):
    set_params(project, SETTINGS | {"report.title": "Another title"})
    assert stages_run(shell("mlflow", "run", ".", "--env-manager", "local", cwd=project)) == ["watch", "report"]
    assert "<h1>Another title</h1>" in (project / "reports/index.html").read_text()


def test_a_quick_experiment_logs_to_the_real_store_and_leaves_the_champion(project):
    before = (project / "predictions/eval.csv").read_bytes()
    shell(
        "dvc",
        "exp",
        "run",
        "--temp",
        "-S",
        "tune.feature_sets=[misc]",
        "-S",
        "tune.families=[knn]",
        "-S",
        "tune.keep_trial_models=true",
        cwd=project,
    )
    client = client_of(project)
    assert {alias: int(v) for alias, v in client.get_registered_model("sample").aliases.items()} == {
        "champion": 1,
        "challenger": 2,
    }
    trials = [run for run in runs_of(client, level="trial") if run.data.params["family"] == "knn"]
    models = [client.get_logged_model(run.outputs.model_outputs[0].model_id) for run in trials]
    assert [Path(model.artifact_location, "MLmodel").exists() for model in models] == [True, True]
    assert (project / "predictions/eval.csv").read_bytes() == before
