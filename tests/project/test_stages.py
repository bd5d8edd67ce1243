"""The stages, in this process, on a real store."""

import json
import shutil

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support import KINDS, QUICK, new_project, read, run_stages, set_params, table

from oyer.cli import main
from oyer.datasets.sample import write_sample
from oyer.project.folder import Project
from oyer.search import fingerprint


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run some stages with these settings, or else a command. Return the output."""
    monkeypatch.chdir(new_project(tmp_path, QUICK))

    def run(settings, stages=(), code=0):
        if isinstance(settings, str):
            assert main(settings.split()) == code
        else:
            set_params(tmp_path, QUICK | settings)
            run_stages(tmp_path, *stages)
        return "".join(capsys.readouterr())

    return run


def test_test_labels_and_test_and_eval_text_change_no_fitted_model(run, tmp_path):
    source = tmp_path / "source"
    write_sample(source)
    settings = {"source": "source", "tune.feature_sets": ["bow", "glove", "tfidf+misc"], "tune.trials": 1}
    settings["tune.families"] = ["logistic_regression", "gradient_boosting"]

    def fitted():
        for folder in ("models", ".oyer/fits"):
            shutil.rmtree(tmp_path / folder, ignore_errors=True)
        assert " 0 reused" in run(settings, ("fetch", "clean", "tune"))
        models = {path.name: path.read_bytes() for path in (tmp_path / "models").glob("*.zip")}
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


def declare(folder, files, **more):
    content = {
        "name": "own",
        "target": "label",
        "task": "binary",
        "metric": "accuracy",
        "columns": KINDS,
        "files": files,
    }
    (folder / "own.yaml").write_text(json.dumps(content | {"default_feature_sets": ["misc"]} | more))


def test_two_files_with_one_name_and_headers_in_two_cases_are_both_read(run, tmp_path):
    paths = [tmp_path.parent / f"{tmp_path.name}-{year}" / "data.csv" for year in (2023, 2024)]
    for path, frame in zip(paths, [table(100), table(50, seed=1).rename(columns=str.title)], strict=True):
        path.parent.mkdir()
        frame.to_csv(path, index=False)
    declare(tmp_path, [{"path": str(path), "split": "train"} for path in paths])
    run({"dataset": "own.yaml"}, ["fetch", "clean"])
    rows = pd.concat(pd.read_parquet(tmp_path / f"data/clean/{split}.parquet") for split in ("train", "test"))
    assert (len(rows), rows["size"].isna().sum(), rows["note"].nunique()) == (150, 0, 150)


@pytest.mark.parametrize("more", [{}, {"time": "day"}, {"group": "colour", "test_share": 0.4}], ids=str)
def test_a_row_keeps_its_side_as_the_data_grows_and_is_reordered(run, tmp_path, more):
    declare(tmp_path, [{"path": "rows.csv"}], **more)

    def sides(frame):
        frame.to_csv(tmp_path / "rows.csv", index=False)
        run({"dataset": "own.yaml"}, ["fetch", "clean"])
        return [set(pd.read_parquet(tmp_path / f"data/clean/{split}.parquet")["note"]) for split in ("train", "test")]

    train, test = sides(table(300))
    older = table(200, seed=1).assign(day="2023-05-05")
    new_train, new_test = sides(pd.concat([older, table(300)[20:]]).sample(frac=1, random_state=0))
    assert not train & new_test
    assert "time" in more or not test & new_train
    assert len(new_test) >= len(test) - 20


@pytest.mark.parametrize("text", ["no", "1e-2", "010", "on", "1:30", "2024-01-01"])
def test_yaml_scalars_keep_their_text_or_take_their_keys_type(run, tmp_path, text):
    (tmp_path / "params.yaml").write_text(
        f"drop: {{words: [{text}]}}\nreport: {{title: {text}}}\ntune: {{ensemble: no, fixed: {{svm: {{C: 1e-2}}}}}}"
    )
    params = Project.open(tmp_path).params
    assert (params.drop.words, params.report.title) == ((text,), text)
    assert (params.tune.ensemble, params.tune.fixed) == (False, {"svm": {"C": 0.01}})
    set_params(tmp_path, {"drop.words": [text], "tune.fixed.svm.C": "1e-2", "tune.trials": "3"})
    as_dvc_reads_it = YAML(typ="safe").load(tmp_path / "params.yaml")
    assert as_dvc_reads_it["drop"]["words"] == list(Project.open(tmp_path).params.drop.words) == [text]
    assert [as_dvc_reads_it["tune"][key] for key in ("trials", "fixed")] == [3, {"svm": {"C": 0.01}}]


def test_a_new_version_of_a_library_makes_the_stages_that_use_it_due(run, tmp_path, monkeypatch):
    def marks():
        fingerprint.code_fingerprint.cache_clear()
        run("stage watch")
        return {path.stem: read(path) for path in tmp_path.glob(".oyer/watch/*")}

    before, real = marks(), fingerprint._distribution
    with monkeypatch.context() as patched:
        patched.setattr(
            fingerprint, "_distribution", lambda name: "matplotlib==99" if name == "matplotlib" else real(name)
        )
        assert [name for name, mark in marks().items() if mark != before[name]] == ["report"]
        patched.setattr(fingerprint, "_distribution", lambda name: "lightgbm==99" if name == "lightgbm" else real(name))
        assert marks()["tune"] != before["tune"]
    assert marks() == before
