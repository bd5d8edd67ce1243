"""Reasons, intervals, costs, monotone columns and remembered rows, on synthetic data with known answers."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import planned, searched, table

from oyer.errors import UserError

FILLER = " ".join(f"word{number}" for number in range(8))


def numbers(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)), columns=list("abcd"))


def winner(frame, tune=None, **more):
    kinds = dict.fromkeys(frame.columns.drop("label"), "number")
    return searched(frame, tune=tune, **{"columns": kinds} | more).winner.predictor()


def search_of(frame, **choices):
    settings = {"tune.trials": 1, "tune.folds": 3, "tune.families": ["gradient_boosting", "logistic_regression"]}
    return planned(frame, test=frame, settings=settings, **choices).trainer.search()


@pytest.mark.parametrize(
    "families", [["logistic_regression"], ["gradient_boosting"], ["svm", "deep_network", "kernel_ridge"]]
)
def test_the_first_reason_is_the_true_one(families):
    slopes, frame, fresh = np.array([3, -2, 1, 0]), numbers(2000), numbers(300, 1)
    frame["label"] = frame @ slopes + np.random.default_rng(2).normal(0, 0.3, 2000)
    found = winner(frame, {"families": families}, task="regression").predict(fresh, reasons=2)
    effects = fresh * slopes
    assert (found["reason_1"] == effects.abs().idxmax(axis=1)).mean() > 0.9
    assert np.corrcoef(found["effect_1"], [effects.loc[i, name] for i, name in found["reason_1"].items()])[0, 1] > 0.98
    assert (found["effect_1"].abs() >= found["effect_2"].abs()).all()


def test_a_reason_may_be_a_word_and_does_not_depend_on_the_batch():
    predictor = searched(table(600), ["tfidf+characters+misc"]).winner.predictor()
    rows = table(3, seed=1).assign(size=0.0, colour="blue", note=[f"GOOD, {FILLER}", f"{FILLER} bad", ""])
    found = predictor.predict(rows, reasons=9)
    assert found["reason_1"].tolist()[:2] == ["good", "bad"]
    assert 0.05 < found.loc[2, "probability_yes"] < 0.95
    towards_yes = found["effect_1"][:2] * (1 if predictor.task.classes[1] == "yes" else -1)
    assert np.sign(towards_yes).tolist() == [1, -1]
    assert (found.loc[2, "reason_9"], np.isnan(found.loc[2, "effect_9"])) == ("", True)
    pd.testing.assert_frame_equal(predictor.predict(rows[1:2], reasons=9), found[1:2], atol=1e-6)


def test_intervals_cover_are_wider_where_errors_are_and_never_go_below_zero():
    def rows(count, seed):
        frame = numbers(count, seed)
        noise = np.random.default_rng(seed + 9).normal(0, np.where(frame["b"] > 0, 2.0, 0.4))
        return frame.assign(label=(6 + 3 * frame["a"] + noise).clip(lower=0))

    predictor, fresh = winner(rows(3000, 0), task="regression"), rows(6000, 1)
    found = predictor.predict(fresh, interval=0.9)
    covered, width = fresh["label"].between(found["lower"], found["upper"]), found["upper"] - found["lower"]
    assert 0.88 < covered.mean() < 0.93
    assert covered.groupby(pd.qcut(found["label"].rank(method="first"), 5)).mean().min() > 0.85
    assert width[fresh["b"] > 0].mean() > 2 * width[fresh["b"] < 0].mean()
    assert predictor.predict(fresh.assign(a=-9), interval=0.9).min(axis=None) == 0
    with pytest.raises(UserError, match="too few"):
        predictor.predict(fresh, interval=0.99999)


@pytest.mark.parametrize("extras", [{"interval": 90}, {"reasons": -1}, {"reasons": 1.5}, {"interval": 0.9}])
def test_a_wrong_extra_is_a_message(extras):
    with pytest.raises(UserError, match=r"reasons is|interval is"):
        searched(table()).winner.predictor().predict(table(2), **extras)


def churn(rows, seed):
    frame = numbers(rows, seed)
    return frame.assign(
        label=np.where(np.random.default_rng(seed + 9).random(rows) < expit(frame["a"] - 2), "yes", "no")
    )


def test_the_stored_decision_is_near_the_cheapest_cut():
    found, fresh = search_of(churn(3000, 0), cost=[("YES", "no", 5)]), churn(20_000, 1)
    answers, left = found.winner.predictor().predict(fresh), fresh["label"] == "yes"

    def cost(flagged):
        return (5 * (left & ~flagged) + (flagged & ~left)).mean()

    assert found.result.metric == "neg_cost"
    assert cost(answers["label"] == "yes") < 1.05 * min(
        cost(answers["probability_yes"] > c) for c in np.arange(0, 1, 0.01)
    )
    with pytest.raises(UserError, match="'maybe', which is no class"):
        planned(churn(100, 0), cost=[("maybe", "no", 5)])


def test_a_monotone_column_is_obeyed_against_the_data_and_other_families_are_skipped():
    frame = numbers(1500)
    frame["label"] = 2 * np.sin(2 * frame["a"]) + frame["a"] + frame["a"] * frame["b"]
    found = search_of(frame, monotone=[("A", "increasing")])
    assert "monotone in 'a'" in next(s.note for s in found.result.studies if s.family == "logistic_regression")
    grid = numbers(20, 1).merge(pd.Series(np.linspace(-4, 4, 60), name="step"), how="cross")
    answers = found.winner.predictor().predict(grid.assign(a=grid["step"]))["label"].to_numpy().reshape(20, 60)
    assert np.diff(answers).min() >= -1e-9
    assert np.ptp(answers, axis=1).min() > 1


def test_rows_are_remembered_only_where_their_copies_show_that_it_pays():
    frame = churn(1000, 0)
    assert winner(frame).recall is None
    found = searched(
        pd.concat([frame, frame[:400]], ignore_index=True), columns=dict.fromkeys("abcd", "number"), metric="roc_auc"
    )
    assert found.result.winner.cv["accuracy"] < 0.9
    assert (found.winner.predictor().predict(frame)["label"] == frame["label"]).all()
