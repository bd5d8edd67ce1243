import pandas as pd
import pytest
from support import InProcess, searched, table

from oyer.errors import UserError
from oyer.search.plugins import load_plugins

VECTORS = pd.DataFrame([[1.0, 0], [0, 1.0]], index=["good", "bad"])
PLUGIN = """
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.metrics import matthews_corrcoef

MOST = 10

def ridge(trial, shape):
    return RidgeClassifier(alpha=trial.suggest_float("alpha", 0.1, MOST))

FAMILIES = {"ridge": ridge, "bayes": GaussianNB(var_smoothing=1e-3)}
METRICS = {"mcc": matthews_corrcoef}
COLUMNS = {"squared": lambda rows: rows["size"] ** 2}
"""


def loaded(folder, source):
    (folder / "own.py").write_text(source)
    return load_plugins([folder / "own.py"])


def test_an_edit_makes_only_its_own_fits_again(tmp_path, monkeypatch):
    def refitted(source):
        made = set()
        run = staticmethod(
            lambda worker, fit: made.add(f"{fit.recipe.family} {fit.recipe.feature_set.name}") or worker.run(fit)
        )
        monkeypatch.setattr(InProcess, "run", run)
        tune = {"families": ["ridge", "bayes", "svm"], "metric": "mcc", "ensemble": False}
        found = searched(
            table(), ["misc", "glove"], tune, plugins=loaded(tmp_path, source), cache=tmp_path, vectors=VECTORS
        )
        return made, found.result.winner.cv["mcc"]

    first, score = refitted(PLUGIN)
    assert (len(first), score > 0.5) == (7, True)
    assert refitted("# A comment.\n" + PLUGIN) == (set(), score)
    assert refitted(PLUGIN.replace("MOST = 10", "MOST = 20"))[0] == {"ridge misc", "ridge glove"}
    assert refitted(PLUGIN.replace("1e-3", "1e-2"))[0] == {"bayes misc", "bayes glove"}
    assert refitted(PLUGIN.replace("** 2", "** 4"))[0] == {"ridge misc", "bayes misc", "svm misc"}
    assert refitted(PLUGIN.replace(": matthews_corrcoef", ": lambda y, p: 2 * matthews_corrcoef(y, p)")) == (
        set(),
        2 * score,
    )


def test_a_derived_column_needs_only_its_inputs_and_never_sees_the_target(tmp_path):
    found = searched(
        table(), plugins=loaded(tmp_path, PLUGIN), feature_sets={"misc": [{"encoder": "misc", "columns": ["squared"]}]}
    )
    predictor = found.models[next(s.model for s in found.result.ranked if s.family != "baseline")].predictor()
    assert list(predictor.schema.inputs) == ["size"]
    assert predictor.predict(table(2)[["size"]].assign(size=["-2", "2"])).nunique().max() == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = 1 / 0", r"own\.py, line 2, failed: ZeroDivisionError"),
        ("FAMILY = {}", "defines none of FAMILIES, METRICS, COLUMNS"),
        ("FAMILIES = {'svm': print}", "FAMILIES has 'svm'. Give a new name"),
        ("FAMILIES = {'own': 3}", "Give a Family or a scikit-learn estimator"),
        ("COLUMNS = {'own': lambda rows: rows['label']}", "'own' failed: KeyError"),
        ("COLUMNS = {'own': lambda rows: rows['size'] - rows['size'].mean()}", "another value alone"),
        ("COLUMNS = {'own': lambda rows: rows['colour'] == 'Red'}", "categories are in lower case"),
        ("COLUMNS = {'size': lambda rows: rows['age']}", "has the name of a column"),
    ],
)
def test_a_mistake_in_a_plugin_is_named(tmp_path, source, message):
    with pytest.raises(UserError, match=message):
        searched(table(), plugins=loaded(tmp_path, source))
