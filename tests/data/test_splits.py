import numpy as np
import pandas as pd
import pytest
from support import declared, table

from oyer.data.splits import hold_out, make_folds
from oyer.errors import UserError

NUMBERS = {"x": "number"}


def test_folds_are_stratified_seeded_and_cover_every_row():
    frame = table(300, "multiclass")
    folds = make_folds(frame, declared(), 5, 0)
    assert sorted(np.concatenate([valid for _, valid in folds])) == list(range(300))
    counts = pd.DataFrame([frame["label"].iloc[valid].value_counts() for _, valid in folds])
    assert (counts.max() - counts.min()).max() <= 1
    assert np.array_equal(folds[0][1], make_folds(frame, declared(), 5, 0)[0][1])
    assert not np.array_equal(folds[0][1], make_folds(frame, declared(), 5, 1)[0][1])


def test_a_class_of_one_row_stays_in_training():
    frame = pd.DataFrame({"x": range(21), "label": ["a"] * 10 + ["b"] * 10 + ["c"]})
    for seed in range(10):
        assert sorted(frame["label"][hold_out(frame, declared(NUMBERS), 0.2, seed)]) == ["a", "a", "b", "b"]


def test_copies_stay_on_one_side():
    frame = pd.concat([table(100)] * 3, ignore_index=True)
    held = hold_out(frame, declared(), 0.2, 0)
    assert not set(frame["note"][held]) & set(frame["note"][~held])
    for train, valid in make_folds(frame, declared(), 5, 0):
        assert not set(frame["note"][train]) & set(frame["note"][valid])


@pytest.mark.parametrize(
    "values", [np.arange(600) % 3, np.r_[np.zeros(300), np.random.default_rng(0).normal(size=300)]]
)
def test_chance_repeats_and_huge_groups_do_not_unbalance_the_folds(values):
    frame = pd.DataFrame({"x": values, "label": np.arange(600) % 2})
    assert {len(valid) for _, valid in make_folds(frame, declared(NUMBERS), 5, 0)} == {120}


def test_groups_stay_together_and_too_few_are_named():
    frame = table(200).assign(patient=np.arange(200) % 20)
    for train, valid in make_folds(frame, declared(group="patient"), 4, 0):
        assert not set(frame["patient"][train]) & set(frame["patient"][valid])
    with pytest.raises(UserError, match="The 2 distinct values of 'patient' are too few for 4 folds"):
        make_folds(frame.assign(patient=np.arange(200) % 2), declared(group="patient"), 4, 0)


def test_time_ordered_splits_predict_only_later_rows():
    frame, dataset = table(200), declared(time="day")
    held = hold_out(frame, dataset, 0.2, 0)
    for train, valid in [*make_folds(frame, dataset, 4, 0), (~held, held)]:
        assert frame["day"][train].max() < frame["day"][valid].min()


def test_a_rare_label_is_spread_over_the_folds():
    frame = pd.DataFrame({"x": range(100), "label": ["common;rare"] * 5 + ["common"] * 60 + [""] * 35})
    assert [(valid < 5).sum() for _, valid in make_folds(frame, declared(NUMBERS, "multilabel"), 5, 0)] == [1] * 5
