"""Who holds @champion as settings and data change. The stages run in this process, on a real store."""

import re
import shutil
from importlib import import_module

import pandas as pd
import pytest
from support import QUICK, client_of, new_project, read, runs_of, set_params

from oyer.cli import main
from oyer.data.sample import write_sample
from oyer.stages.project import Project
from oyer.storage import read_pickle

BETTER = {"tune.feature_sets": ["tfidf+misc"]}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run some stages with these settings, or else a command. Return the output."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.chdir(new_project(tmp_path, QUICK))

    def run(settings, stages=("fetch", "clean", "tune", "register", "predict"), code=0):
        if isinstance(settings, str):
            assert main(settings.split()) == code
        else:
            set_params(tmp_path, QUICK | settings)
            for stage in stages:
                import_module(f"oyer.stages.{stage}").run(Project.open(tmp_path))
        return "".join(capsys.readouterr())

    return run


def test_the_champion_only_improves_and_a_persons_choice_is_respected(run, tmp_path):
    def champion():
        return read(tmp_path / "predictions/champion.json")["version"]

    assert "version 1 is the @champion" in run({})
    assert "version 2 is the @champion" in run(BETTER)
    assert "version 1 is the @challenger" in run({})
    assert champion() == "2"
    assert len(runs_of(client_of(tmp_path), level="trial")) == 1 + 2 + 2

    output = run({"seed": 1})
    assert "version 3 is the @challenger" in output
    assert "Version 2, refitted to this data as version 4, stays" in output
    assert "refitted from version 2" in run("lineage")

    run("rollback")
    assert "Version 2 was chosen by hand" in run({"seed": 1} | BETTER, ("tune", "register", "predict"))
    assert champion() == "2"
    assert "has no version '9'" in run("promote 9", code=2)
    run("promote 1")
    run({}, ["predict"])
    assert champion() == "1"

    assert "Version 1 needs a column that is gone" in run({"drop.columns": ["defendant_age"]})
    assert re.search(r"clean data +\w+ +differs", run("lineage 1", code=1))


def test_test_labels_and_test_and_eval_text_change_no_fitted_model(run, tmp_path):
    source = tmp_path / "source"
    write_sample(source)
    settings = {"source": "source", "tune.feature_sets": ["bow", "glove", "tfidf+misc"], "tune.trials": 1}
    settings["tune.families"] = ["logistic_regression", "gradient_boosting"]

    def fitted():
        for folder in ("models", ".oyer"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
        assert " 0 reused" in run(settings, ("fetch", "clean", "tune"))
        train = pd.read_parquet(tmp_path / "data/clean/train.parquet")
        models = {path.name: read_pickle(path).predict(train).to_dict() for path in (tmp_path / "models").glob("*.zst")}
        return models, pd.read_parquet(tmp_path / "data/clean/test.parquet")

    models, test = fitted()
    for path in source.glob("*[469].xml"):
        path.write_text(
            path.read_text().replace('value="guilty"', 'value="notGuilty"').replace(" the ", " zebra confessed ")
        )
    models_after, test_after = fitted()
    assert set(test_after["label"]) != set(test["label"])
    assert test_after["text"].str.contains("zebra").any()
    assert len(models) >= 7
    assert models_after == models


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("trials:", "trails:"), "unknown key 'tune.trails'"),
        (("folds: 3", "folds: 1"), "tune.folds is '1'"),
        (("dataset: sample", "dataset: old-baily"), "Did you mean 'old-bailey'"),
        (("source: null", "source: nowhere"), "which is not a folder"),
        (("seed: 0", "seed: [0"), "not valid YAML"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, tmp_path, edit, message):
    (tmp_path / "params.yaml").write_text((tmp_path / "params.yaml").read_text().replace(*edit))
    assert message in run("stage watch", code=2)


def test_a_newer_format_is_refused(run, tmp_path):
    (tmp_path / "registry").mkdir()
    (tmp_path / "registry/run.json").write_text('{"format": 999}')
    assert "is in format 999" in run("stage watch", code=2)
