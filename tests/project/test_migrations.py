"""A project that the first release stored. XGBoost, which made one of its versions, is not installed."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest
import requests
from servers import server
from support import ask, client_of, read, records, runs_of, shell, table

import oyer
from oyer.cli import main

QUICK = ["tune.families=[logistic_regression]", "tune.feature_sets=[tfidf+misc]", "tune.trials=1", "tune.folds=3"]
COMMAND = ["run", "rows.csv", "--target", "label", "--eval", "new.csv", "--out", "old"]
COMMAND += [word for setting in QUICK for word in ("--set", setting)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format_1") / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    assert read(tmp_path / "old/registry/run.json")["format"] == 1
    return tmp_path / "old"


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, atol=1e-6)


def test_every_old_version_gives_its_old_answers_without_the_libraries_classes(project, monkeypatch):
    monkeypatch.setattr("sklearn.linear_model.LogisticRegression.__setstate__", None)
    monkeypatch.setattr("sklearn.ensemble.RandomForestClassifier.__setstate__", None)
    assert main(["lineage", "--project", "old"]) == 0
    assert oyer.load(project).metrics == read(project / "reports/metrics.json")
    for number in (3, 2, 1):
        assert main(["predict", "new.csv", "--out", "out.csv", "--project", "old"]) == 0
        same(pd.read_csv("out.csv"), pd.read_csv(f"version-{number}.csv"))
        assert main(["rollback", "--project", "old"]) == (0 if number > 1 else 2)
    with server("oyer", "serve", cwd=project) as (address, _):
        same(
            ask(address, json=records(pd.read_csv("new.csv"))), pd.read_csv("version-1.csv").drop(columns="example_id")
        )
    with server("oyer", "ui", cwd=project) as (address, _):
        assert (
            len(requests.get(f"{address}/api/2.0/mlflow/model-versions/search", timeout=60).json()["model_versions"])
            == 3
        )


def test_an_old_project_goes_on_with_its_champion_runs_and_test_rows(project, capsys):
    test = pd.read_parquet(project / "data/clean/test.parquet")
    runs = {run.info.run_id for run in runs_of(client_of(project), "rows")}
    with pytest.raises(oyer.UserError, match="is another model"):
        oyer.fit("rows.csv", "colour", out=project)
    assert main(["promote", "1", "--unpinned", "--project", "old"]) == 0

    output = " ".join(shell("dvc", "repro", cwd=project).split())
    assert "version 4 is the @" in output
    assert "for version 1 on the same folds" in output
    assert pd.read_parquet(project / "data/clean/test.parquet")["example_id"].equals(test["example_id"])
    assert runs < {run.info.run_id for run in runs_of(client_of(project), "rows")}

    (project / "params.yaml").write_text((project / "params.yaml").read_text().replace("title: null", "title: Mine"))
    table(300).to_csv("rows.csv", index=False)
    assert main(COMMAND) == 0
    assert "Keeping your edits to 'params.yaml'" in capsys.readouterr().out
    assert read(project / "registry/run.json")["model"] == "rows"
