"""Who holds @champion as settings and data change. The stages run in this process, on a real store."""

import random
import shutil
from contextlib import suppress

import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from servers import free_port
from sklearn.dummy import DummyClassifier
from support import client_of, planned, read, run_stages, runs_of, set_params, table

import oyer
from oyer.cli import main
from oyer.errors import UserError
from oyer.project.declaring import Choices
from oyer.project.folder import Project
from oyer.project.host import occupying
from oyer.project.planning import plan_project
from oyer.project.scaffold import write_project
from oyer.project.versions import open_registry
from oyer.report.charts import Chart

USUAL = {"dataset": "dataset.yaml", "source": "data/source", "tune.families": ["logistic_regression"]}
USUAL |= {"tune.trials": 1, "tune.folds": 3, "tune.workers": 1}
WEAK, GOOD = {"tune.feature_sets": ["bow"]}, {"tune.feature_sets": ["bow+misc"]}
DECIDING = ("watch", "fetch", "clean", "tune", "register", "predict")
ROWS = table(600)


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("oyer.project.stages.report.draw_figures", lambda summary, settings: {"none": Chart("")})


class Folder:
    """A project of ROWS with eval rows. Calling it runs stages with some settings, or else a command."""

    def __init__(self, path, capsys, monkeypatch):
        self.path, self.capsys, self.monkeypatch = path, capsys, monkeypatch
        for name, rows in {"rows.csv": ROWS, "new.csv": table(30, seed=1)}.items():
            rows.to_csv(path.parent / name, index=False)
        write_project(path, self.plan().files, "own")
        monkeypatch.chdir(path)

    def plan(self, name="rows.csv", target="label"):
        given = {"train": self.path.parent / name, "eval": self.path.parent / "new.csv"}
        return plan_project(given, Choices(target, name="own"), self.path, {})

    def __call__(self, settings, stages=DECIDING, code=0, experiment=False):
        if isinstance(settings, str):
            assert main(settings.split()) == code
        else:
            set_params(self.path, USUAL | settings)
            with self.monkeypatch.context() as patched:
                if experiment:
                    patched.setenv("DVC_EXP_BASELINE_REV", "abc")
                run_stages(self.path, *stages)
        return " ".join("".join(self.capsys.readouterr()).split())

    @property
    def champions(self):
        with open_registry(Project.open(self.path)) as registry:
            return registry.champions()

    @property
    def holder(self):
        """The alias, the copy and the predictions must agree."""
        records = [read(self.path / name) for name in ("predictions/champion.json", "registry/champion/version.json")]
        assert [record["version"] for record in records] == [self.champions.holder] * 2
        return self.champions.holder

    def save(self, rows):
        rows.to_csv(self.path / "data/source/rows.csv", index=False)


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    return Folder(tmp_path / "a 100%41 project", capsys, monkeypatch)


def test_the_champion_only_improves_and_a_persons_choice_is_respected(run):
    assert "version 1 is the @champion" in run(WEAK, ())
    assert "version 2 is the @champion" in run(GOOD, ())
    assert "version 1 is the @challenger" in run(WEAK)
    assert len(runs_of(client_of(run.path), "own", "trial")) == 3
    assert "version 3 is the @challenger" in run(GOOD | {"seed": 1})
    assert run.holder == "2"

    run.save(pd.concat([ROWS, table(100, seed=2)]))
    assert "Refitted to this data, it is now version 5" in run(WEAK, ())
    assert "refitted from version 2" in run("lineage")
    loaded, test = oyer.load(run.path), pd.read_parquet(run.path / "data/clean/test.parquet")
    assert loaded.metrics["test"]["accuracy"] == (loaded.predictor.predict(test)["label"] == test["label"]).mean()

    run("rollback")
    assert run.holder == "2"
    assert "version 2 was chosen by hand" in run(GOOD | {"tune.trials": 2})
    assert "has no version '9'" in run("promote 9", code=2)
    run("promote 1 --unpinned")
    loaded = oyer.load(run.path)
    assert (run.holder, loaded.predictor.version, loaded.metrics["winner"]["feature_set"]) == ("1", "1", "bow")
    assert "differs" in run("lineage", code=1)
    assert "is the @champion" in run(GOOD)
    assert not list(run.path.parent.glob("*100A*"))


def test_a_holder_that_cannot_be_scored_stays(run, monkeypatch):
    (run.path / "vectors.txt").write_text("good 1 0\nbad -1 0\nfair 0 1\n")
    run({"vectors": "vectors.txt", "tune.feature_sets": ["glove+misc"]})
    assert "could not be scored on these folds: there are no word vectors" in run(WEAK | {"tune.folds": 4})
    assert run.holder == "1"

    monkeypatch.setattr(pytest.importorskip("oyer.search.cluster"), "PATIENCE", 0.3)
    run(WEAK | {"vectors": "vectors.txt", "seed": 2}, DECIDING[:4])
    settings = WEAK | {"vectors": "vectors.txt", "seed": 2, "tune.scheduler": f"tcp://127.0.0.1:{free_port()}"}
    assert "no Dask scheduler answers" in run(settings, DECIDING[4:])
    assert run.holder == "1"


@pytest.mark.parametrize("drop", [{"drop.columns": ["size", "colour"]}, {"drop.words": ["good", "bad"]}], ids=str)
def test_only_the_project_and_no_experiment_takes_a_column_from_the_champion(run, drop):
    run(GOOD)
    answers = (run.path / "predictions/eval-probabilities.csv").read_text()
    assert "only this experiment drops" in run(GOOD | drop, experiment=True)
    run("promote 1")
    assert "chosen by hand" in run(GOOD | drop)
    assert (run.holder, run.champions.pinned) == ("1", True)
    assert (run.path / "predictions/eval-probabilities.csv").read_text() == answers
    run("promote 1 --unpinned")
    assert "Version 1 had a cross-validated accuracy of 0.8" in run(GOOD | drop)
    assert run.holder == "2"


def test_a_winner_that_brings_in_a_leak_is_not_crowned(run):
    run(GOOD)
    run.save(ROWS.assign(refund=(ROWS["label"] == "yes") * 9.5))
    (run.path / "dataset.yaml").write_text(
        (run.path / "dataset.yaml").read_text().replace("columns:\n", "columns:\n  refund: number\n")
    )
    pd.read_csv(run.path / "data/source/new.csv").assign(refund=0).to_csv(run.path / "data/source/new.csv", index=False)
    assert "it uses 'refund', which the audit suspects" in run(GOOD)
    assert run.holder == "1"


def test_the_name_and_the_target_are_the_projects(run):
    run(GOOD)
    shutil.copy(run.path.parent / "rows.csv", run.path.parent / "march.csv")
    assert planned(run.path.parent / "march.csv", out=run.path).project.declared.name == "own"
    with pytest.raises(UserError, match="is named own, and keeps that name"):
        planned(run.path.parent / "march.csv", out=run.path, name="other")
    with pytest.raises(
        UserError, match=r"predicts 'label' \(classification\), and 'colour' \(classification\) is another"
    ):
        run.plan(target="colour")
    text = (run.path / "dataset.yaml").read_text()
    (run.path / "dataset.yaml").write_text(
        text.replace("target: label", "target: colour").replace("  colour: category\n", "")
    )
    with pytest.raises(UserError, match="is another model"):
        run(GOOD, ["watch"])
    with pytest.raises(UserError, match="is another model"):
        run(GOOD, DECIDING[1:])


def test_a_run_into_a_busy_project_changes_nothing(run):
    ROWS[:300].to_csv(run.path.parent / "rows.csv", index=False)
    with occupying(run.path):
        before = {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}
        assert "is busy with another run" in run("run ../rows.csv --target label --out .", code=2)
        assert {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()} == before


def test_predict_replaces_only_its_own_files_and_says_what_it_could_not_read(run):
    run(GOOD)
    rows = table(40, seed=3).astype({"size": object})
    rows.loc[:2, ["size", "colour"]] = "odd"
    rows.to_csv("rows.csv", index=False)
    (run.path / "truth.csv").write_text("example_id,label\n1,yes\n")
    assert "so it stays" in run("predict rows.csv --out truth.csv", code=2)
    for _ in range(2):
        output = run("predict rows.csv --out answers.csv")
    assert "3 values of 'size' could not be read" in output
    assert "3 values of 'colour' are categories that the training rows lack" in output
    with (run.path / "answers.csv").open("a") as file:
        file.write("my own note\n")
    assert "so it stays" in run("predict rows.csv --out answers.csv", code=2)
    assert (run.path / "truth.csv").read_text() == "example_id,label\n1,yes\n"


def test_versions_that_are_deleted_or_registered_by_hand(run):
    client = client_of(run.path)
    for settings in (WEAK, GOOD, WEAK | {"seed": 1}):
        run(settings)
    for number in ("2", "3"):
        client.delete_model_version("own", number)
    run(WEAK | {"seed": 1}, ())
    assert run.holder == "1"
    assert "has no version '2'" in run("lineage 2", code=2)

    client.delete_model_version("own", "4")
    run(WEAK | {"seed": 1}, ["report"])
    baseline = next(r for r in runs_of(client, "own", "study") if r.data.tags["oyer.study_name"] == "baseline")
    location = client.get_logged_model(baseline.outputs.model_outputs[0].model_id).artifact_location
    client.set_registered_model_alias("own", "champion", client.create_model_version("own", location).version)
    assert "chosen by hand" in run(GOOD | {"seed": 1}, ())
    assert "version 5 @champion: baseline #0" in run("lineage")

    foreign = run.path.parent / "foreign"
    model = DummyClassifier().fit(ROWS, ROWS["label"])
    mlflow.sklearn.save_model(model, foreign, pip_requirements=[], serialization_format="cloudpickle")
    client.set_registered_model_alias("own", "champion", client.create_model_version("own", str(foreign)).version)
    run(GOOD | {"seed": 1}, ())
    assert (run.holder, pd.read_csv(run.path / "predictions/eval.csv")["label"].nunique()) == ("7", 1)
    assert "registered by hand" in run("lineage", code=1)


def test_a_registry_apart_from_the_runs(run, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", uri := f"sqlite:///{run.path.parent}/registry.db")
    for settings in (WEAK, GOOD):
        run(settings, ())
    run("rollback")
    assert run.holder == str(MlflowClient(uri, uri).get_model_version_by_alias("own", "champion").version) == "1"
    assert client_of(run.path).search_registered_models() == []
    assert oyer.load(run.path).predictor.version == "1"


class Killed(BaseException):
    pass


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_no_sequence_of_steps_moves_a_pinned_champion_or_crowns_a_worse_model(run, monkeypatch, seed):
    """Runs, experiments, promotions, rollbacks and failures, a third of them killed at some write to the registry."""
    chance, writes = random.Random(seed), [np.inf]

    def counted(real):
        def write(*given, **options):
            writes[0] -= 1
            if writes[0] < 0:
                raise Killed
            return real(*given, **options)

        return write

    for name in ("create_model_version", "set_registered_model_tag", "set_registered_model_alias"):
        monkeypatch.setattr(MlflowClient, name, counted(getattr(MlflowClient, name)))

    def recipe(number):
        return client_of(run.path).get_model_version("own", number).tags["oyer.origin"].split()[2]

    quality, rows = {"bow": 0, "misc": 1, "bow+misc": 2}, ROWS
    run(WEAK)
    for step in [
        "run",
        *chance.choices(["run", "run", "experiment", "more rows", "failure", "promote", "rollback"], k=13),
    ]:
        before, asked = run.champions, chance.choice(list(quality))
        settings = {"tune.feature_sets": [asked], "seed": chance.randrange(2)}
        settings |= {"drop.columns": ["size"]} if step == "experiment" and recipe(before.holder) != "bow" else {}
        unpinned, writes[0] = chance.random() < 0.6, chance.choice([np.inf, np.inf, chance.randrange(6)])
        with monkeypatch.context() as patched, suppress(Killed):
            if step == "more rows":
                run.save(rows := pd.concat([rows, table(30, seed=len(rows))]))
            if step == "failure":
                patched.setattr("oyer.project.promotion.cross_validate", lambda *given: 1 / 0)
            if step == "promote":
                run(f"promote {chance.choice(before.history)}" + " --unpinned" * unpinned)
            elif step == "rollback":
                run("rollback", code=2 * (set(before.history) == {before.holder}))
            else:
                run(settings, experiment=step == "experiment")
                assert run.holder
        writes[0], after = np.inf, run.champions
        if step in ("promote", "rollback"):
            assert (after.holder, after.pinned) == (before.holder, before.pinned) or after.pinned == (
                step == "rollback" or not unpinned
            )
        elif before.pinned:
            assert (after.holder, after.pinned) == (before.holder, True)
        else:
            assert not after.pinned
            assert quality[recipe(after.holder)] >= quality[recipe(before.holder)]
