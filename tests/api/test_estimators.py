import pickle
import sys

import numpy as np
import optuna
import pandas as pd
import pytest
from scipy import sparse
from servers import variables
from sklearn.base import clone
from sklearn.inspection import permutation_importance
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import shell, table

from oyer import OyerClassifier, OyerRegressor, UserError

QUICK = {"tune.families": ["logistic_regression"], "tune.trials": 1, "tune.folds": 2, "tune.workers": 1}
FRAME, FRESH = table(300), table(300, seed=1)
ROWS, LABELS = FRAME.drop(columns="label"), FRAME["label"]
RESPLIT = "repeating a row changes the folds and the encoders' quantiles, which a weight does not"


def expected_failures(estimator):
    return {f"check_sample_weight_equivalence_on_{form}_data": RESPLIT for form in ("dense", "sparse")}


@parametrize_with_checks(
    [OyerClassifier(settings=QUICK), OyerRegressor(settings=QUICK)], expected_failed_checks=expected_failures
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_script_with_no_main_guard_writes_nothing_and_imports_neither_mlflow_nor_dvc(tmp_path):
    (tmp_path / "script.py").write_text(
        """
import os, sys
import numpy as np
import oyer

def refuse(event, arguments):
    is_write = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (is_write and not arguments[0].startswith("/dev/")) or event in ("os.mkdir", "socket.bind"):
        print("wrote", arguments, flush=True)

model, x = oyer.OyerRegressor(settings={"tune.trials": 1}), np.random.default_rng(0).normal(size=(99, 3))
sys.addaudithook(refuse)
print(model.fit(x, x[:, 0]).score(x, x[:, 0]) > 0.9, {"mlflow", "dvc"} & set(sys.modules))
"""
    )
    assert shell(sys.executable, "-B", "script.py", cwd=tmp_path, env=variables()) == "True set()\n"


@pytest.fixture(scope="module")
def fitted():
    return OyerClassifier(settings=QUICK | {"tune.trials": 4}).fit(ROWS, LABELS)


def test_a_mixed_dataframe_is_read_by_name_or_as_an_array_and_survives_pickle(fitted):
    expected = fitted.predict_proba(FRESH)
    assert fitted.score(FRESH, FRESH["label"]) > 0.8
    assert fitted.classes_[expected.argmax(axis=1)].tolist() == fitted.predict(FRESH).tolist()
    np.testing.assert_array_equal(fitted.predict_proba(FRESH.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(fitted.predict_proba(FRESH[list(ROWS)].to_numpy()), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(FRESH), expected)
    np.testing.assert_array_equal(clone(fitted).fit(ROWS, LABELS).predict_proba(FRESH), expected)
    with pytest.raises(UserError, match="no column 'size'"):
        fitted.predict(FRESH.drop(columns="size"))


def test_the_leaderboard_and_the_studies(fitted):
    study = fitted.studies_["logistic_regression on misc"]
    board = fitted.leaderboard_.set_index(["family", "feature_set"])
    assert study.best_value == pytest.approx(board["cv_mean"]["logistic_regression", "misc"], abs=1e-6)
    assert (len(study.trials), list(study.best_params)) == (4, ["C"])
    with pytest.warns(optuna.exceptions.ExperimentalWarning):
        assert optuna.visualization.matplotlib.plot_optimization_history(study).has_data()


def test_scikit_learns_tools_take_it(fitted):
    effects = permutation_importance(fitted, FRESH[list(ROWS)], FRESH["label"], n_repeats=2, random_state=0)
    assert set(ROWS.columns[np.argsort(-effects.importances_mean)[:2]]) == {"size", "note"}
    pipeline = make_pipeline(StandardScaler(), OyerRegressor(settings=QUICK))
    assert cross_val_score(pipeline, ROWS[["size", "age"]], 3 * ROWS["size"], cv=2).min() > 0.95


def test_a_row_is_the_same_sparse_dense_and_with_stored_zeros():
    matrix = sparse.random(300, 40, 0.2, format="csr", random_state=0)
    labels = matrix[:, :8].sum(axis=1).A1 > 0.7
    model = OyerClassifier(settings=QUICK | {"tune.families": ["gradient_boosting"]}).fit(matrix, labels)
    stored = sparse.csr_matrix(matrix.toarray() + 1)
    stored.data[:] = matrix.toarray().ravel()
    assert model.score(matrix, labels) > 0.9
    for form in (matrix.toarray(), stored, matrix.tocsc()):
        np.testing.assert_array_equal(model.predict_proba(form), model.predict_proba(matrix))


def test_an_estimator_and_a_scorer_go_in_as_they_are():
    class Own(RidgeClassifier):
        pass

    scorer = make_scorer(fbeta_score, beta=2, pos_label="yes")
    model = OyerClassifier(scorer, settings=QUICK | {"tune.families": [Own(), "svm"]}).fit(ROWS, LABELS)
    assert {"Own", "svm"} < set(model.leaderboard_["family"])
    assert model.leaderboard_["metric"][0] == "fbeta_score"
    assert model.leaderboard_["cv_mean"][0] == pytest.approx(scorer(model, FRESH, FRESH["label"]), abs=0.1)


def test_weights_reach_the_fits_and_groups_the_folds():
    rows, labels = np.zeros((200, 1)), np.arange(200) % 4 == 0
    model = OyerClassifier(settings=QUICK).fit(rows, labels, sample_weight=1 + 11 * labels)
    assert model.predict_proba(rows[:1])[0, 1] == pytest.approx(0.8, abs=0.02)
    patient = np.arange(400) % 40
    rows, labels = pd.DataFrame({"mark": [f"mark{number}" for number in patient]}), patient % 3 == 0
    scores = [
        OyerClassifier(settings=QUICK).fit(rows, labels, groups=g).leaderboard_["cv_mean"][0] for g in (None, patient)
    ]
    assert (scores[0] > 0.95, scores[1] < 0.7) == (True, True)


def test_several_labels_come_back_as_columns():
    labels = np.column_stack([ROWS["size"] > 0, ROWS["colour"] == "red"]).astype(int)
    model = OyerClassifier(settings=QUICK).fit(ROWS, labels)
    assert (model.predict(ROWS) == labels).mean() > 0.95
    assert model.predict_proba(ROWS).shape == (300, 2)
