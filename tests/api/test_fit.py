import tempfile

import numpy as np
import optuna
import pandas as pd
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import cohen_kappa_score, make_scorer
from support import QUICK, read, shell, table

import oyer
from oyer.search.runner import Runner

FRAME = table().assign(
    band=lambda rows: pd.cut(rows["size"], 3),
    took=lambda rows: pd.to_timedelta(rows["age"], unit="m"),
    mixed=pd.Series(np.resize(np.array([1.234, "2.5", None, 7], dtype=object), 240)),
    label=lambda rows: (rows["label"] == "yes").astype(int),
)


def test_with_no_out_a_project_is_made_only_when_asked_for_and_without_searching_again(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = oyer.fit(FRAME, "label", settings=QUICK)
    assert list(tmp_path.iterdir()) == []
    assert set(result.predictor.predict(FRAME)["label"]) == {0, 1}
    assert "logistic_regression" in result._repr_html_()
    assert repr(result).startswith("<oyer.Result: logistic_regression on misc, cv accuracy 0.")

    fits, real = [], Runner._advance
    monkeypatch.setattr("oyer.project.stages.tune.search", lambda *given: fits.append(given) or real(*given))
    stored = oyer.load(result.folder)
    assert fits == []
    assert (stored.metrics, stored.audit) == (result.metrics, result.audit)
    pd.testing.assert_frame_equal(stored.leaderboard, result.leaderboard)
    pd.testing.assert_frame_equal(stored.predictor.predict_proba(FRAME), result.predictor.predict_proba(FRAME))
    studies = JournalStorage(JournalFileBackend(str(result.folder / "models/optuna.log")))
    assert len(optuna.load_study(study_name="logistic_regression on misc", storage=studies).trials) == 2

    output = shell("dvc", "repro", "--force", "clean", cwd=result.folder) + shell("dvc", "repro", cwd=result.folder)
    assert "Stage 'tune' didn't change" in output


@pytest.mark.slow
def test_a_project_keeps_an_estimator_and_a_scorer_out_of_git_and_runs_them_again(tmp_path):
    settings = QUICK | {"tune.families": [RidgeClassifier()]}
    result = oyer.fit(table(), "label", out=tmp_path / "own", metric=make_scorer(cohen_kappa_score), settings=settings)
    assert (result.metrics["winner"]["family"], result.metrics["metric"]) == ("RidgeClassifier", "cohen_kappa_score")
    assert ".pkl" not in shell("git", "ls-files", cwd=result.folder)
    assert " 0 fits made" in shell("dvc", "repro", "--force", "--single-item", "tune", cwd=result.folder)
    assert read(result.folder / "models/search.json")["studies"][0]["family"] == "RidgeClassifier"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"tune.families": ["svn"]}}, "no model family 'svn'. Did you mean 'svm'"),
        ({"settings": {"tune.feature_sets": ["mics"]}}, "no feature set 'mics'"),
        ({"settings": {"tune.metric": "r2"}}, "'r2' is no metric for a binary task"),
        ({"settings": {"drop.columns": ["sise"]}}, "drop.columns has 'sise'"),
        ({"settings": {"plugins": ["absent.py"]}}, "plugins has absent.py, which is not a file"),
        ({"settings": {"tune.folds": 1}}, "tune.folds is '1'"),
        ({"name": "a/b"}, "The name is 'a/b'"),
        ({"test": [1, 2]}, "Give a pandas DataFrame"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, options, message):
    with pytest.raises(oyer.UserError, match=message):
        oyer.fit(table(), "label", out=tmp_path / "own", **options)
    assert list(tmp_path.iterdir()) == []
