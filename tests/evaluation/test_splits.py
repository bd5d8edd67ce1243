import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cleaned, declared, searched, table

from oyer.errors import UserError
from oyer.evaluation import holdout
from oyer.evaluation.splits import SplitPlan
from oyer.evaluation.units import find_units

NUMBERS = {"x": "number"}


def make_folds(frame, count, seed=0, **declaration):
    tables = cleaned(frame, **declaration)
    return SplitPlan.of(tables.splits["train"], tables.schema, tables.task, declared(**declaration), count, seed).folds


def hold_out(frame, seed=0, **declaration):
    tables = cleaned(frame, **declaration)
    return holdout.hold_out(tables.splits["train"], tables.schema, tables.task, declared(**declaration), seed)


def test_folds_are_stratified_seeded_and_cover_every_row():
    frame = table(300, "multiclass")
    folds = make_folds(frame, 5)
    assert sorted(np.concatenate([valid for _, valid in folds])) == list(range(300))
    counts = pd.DataFrame([frame["label"].iloc[valid].value_counts() for _, valid in folds])
    assert (counts.max() - counts.min()).max() <= 1
    assert np.array_equal(folds[0][1], make_folds(frame, 5)[0][1])
    assert not np.array_equal(folds[0][1], make_folds(frame, 5, 1)[0][1])


def test_a_class_of_one_row_stays_in_training():
    frame = pd.DataFrame({"x": range(21), "label": ["a"] * 10 + ["b"] * 10 + ["c"]})
    for seed in range(10):
        assert sorted(frame["label"][hold_out(frame, seed, columns=NUMBERS)]) == ["a", "a", "b", "b"]


@given(
    st.sampled_from(["multiclass", "regression", "multilabel"]), st.integers(60, 290), st.integers(0, 9), st.booleans()
)
def test_appended_rows_change_no_earlier_rows_side(task, rows, seed, grouped):
    frame, group = table(300, task).assign(patient=np.arange(300) // 4), "patient" if grouped else None
    held = hold_out(frame, seed, task=task, group=group)
    assert np.array_equal(hold_out(frame[:rows], seed, task=task, group=group), held[:rows])
    assert abs(held.sum() - 60) <= 4


def test_copies_stay_on_one_side():
    frame = pd.concat([table(100)] * 3, ignore_index=True)
    held = hold_out(frame)
    for train, valid in [*make_folds(frame, 5), (~held, held)]:
        assert not set(frame["note"][train]) & set(frame["note"][valid])


@pytest.mark.parametrize(
    "values", [np.arange(600) % 3, np.r_[np.zeros(300), np.random.default_rng(0).normal(size=300)]]
)
def test_chance_repeats_and_huge_groups_do_not_unbalance_the_folds(values):
    frame = pd.DataFrame({"x": values, "label": np.arange(600) % 2})
    assert {len(valid) for _, valid in make_folds(frame, 5, columns=NUMBERS)} == {120}


def test_groups_stay_together_whatever_their_names_and_too_few_are_named():
    frame = table(200).assign(patient=np.resize(["NA", "null", "-", "", *"abcdefghijklmnop"], 200))
    held = hold_out(frame, group="patient")
    for train, valid in [*make_folds(frame, 4, group="patient"), (~held, held)]:
        assert not set(frame["patient"][train]) & set(frame["patient"][valid])
    with pytest.raises(UserError, match="The 2 distinct values of 'patient' are too few for 4 folds"):
        make_folds(frame.assign(patient=np.arange(200) % 2), 4, group="patient")


def test_no_fold_of_groups_takes_all_of_a_rare_class():
    frame = table(200).assign(patient=np.arange(200) % 20, label=np.arange(200) % 20 < 2)
    for seed in range(10):
        assert all(frame["label"][train].any() for train, _ in make_folds(frame, 3, seed, group="patient"))


@pytest.mark.parametrize("undated", [0, 100, 170])
def test_time_ordered_splits_predict_only_later_rows_and_rows_with_no_time_only_train(undated):
    frame = table(200).assign(size=np.where(np.arange(200) < undated, np.nan, np.arange(200)))
    held, times = hold_out(frame, time="size"), frame["size"]
    assert held.sum() == (200 - undated) / 5
    for train, valid in [*make_folds(frame, 4, time="size"), (~held, held)]:
        assert times[train].max() < times[valid].min()
        assert times[valid].notna().all()


def test_time_is_resampled_in_blocks():
    tables = cleaned(table(400).sort_values("day"), time="day")
    units = find_units(tables.splits["train"], tables.schema, declared(time="day"))
    assert (15 <= len(set(units)) <= 25, bool((np.diff(units) >= 0).all())) == (True, True)
    assert tables.splits["train"].groupby(units)["day"].nunique().sum() == 60


def test_a_rare_label_is_spread_over_the_folds():
    frame = pd.DataFrame({"x": range(100), "label": ["common;rare"] * 5 + ["common"] * 60 + [""] * 35})
    assert [(valid < 5).sum() for _, valid in make_folds(frame, 5, columns=NUMBERS, task="multilabel")] == [1] * 5


def out_of_fold(frame, families, folds, **declaration):
    """The winner's name and answers by row. F1 makes the threshold matter, and tf-idf the margins."""
    tune = {"families": families, "folds": folds}
    found = searched(frame, ["tfidf+misc"], tune, metric="f1", positive="yes", **declaration)
    answers = np.column_stack([found.out_of_fold.values, found.out_of_fold.choices])
    return found.result.winner.name, pd.DataFrame(answers, found.winner.data.plan.scored_rows), found.winner.data.plan


FAMILIES = [["gradient_boosting"], ["knn", "logistic_regression", "decision_tree"]]


@pytest.mark.parametrize("families", FAMILIES, ids=["alone", "ensemble"])
def test_a_later_folds_labels_change_no_earlier_folds_answers(families):
    frame = table(500, seed=2)
    winner, before, plan = out_of_fold(frame, families, 4, time="day")
    last, earlier = plan.folds[-1][1], np.concatenate([valid for _, valid in plan.folds[:-1]])
    frame.loc[last[::9], "label"] = "yes"
    again, after, _ = out_of_fold(frame, families, 4, time="day")
    assert again == winner == ("ensemble" if len(families) > 1 else "gradient_boosting on tfidf+misc")
    pd.testing.assert_frame_equal(after.drop(last), before.drop(last), check_exact=True)
    frame.loc[earlier[:40], "label"] = "yes"
    assert not out_of_fold(frame, families, 4, time="day")[1].loc[last].equals(before.loc[last])


@pytest.mark.parametrize(("families", "folds"), [(FAMILIES[0], 2), (FAMILIES[0], 5), (FAMILIES[1], 3)], ids=str)
def test_a_groups_labels_change_none_of_its_own_answers(families, folds):
    frame = table(500, seed=4).assign(patient=np.arange(500) % 40)
    own = frame.index[frame["patient"] == 7]
    winner, before, _ = out_of_fold(frame, families, folds, group="patient")
    frame.loc[own, "label"] = "yes"
    again, after, _ = out_of_fold(frame, families, folds, group="patient")
    assert again == winner == ("ensemble" if len(families) > 1 else "gradient_boosting on tfidf+misc")
    pd.testing.assert_frame_equal(after.loc[own], before.loc[own], check_exact=True)
    assert not after.drop(own).equals(before.drop(own))
