import numpy as np
import pandas as pd
import pytest
from support import cleaned, planned

from oyer.errors import UserError

RANDOM = np.random.default_rng(0)


def labelled(train, test=None, **more):
    frames = [
        None if labels is None else pd.DataFrame({"x": range(len(labels)), "label": labels}) for labels in (train, test)
    ]
    return cleaned(*frames, columns={"x": "number"}, **more)


def test_only_a_row_with_no_label_is_dropped_and_it_is_counted():
    tables = labelled(["None", "NA", "", "None", "none", None])
    assert tables.splits["train"]["label"].tolist() == ["None", "NA", "None", "None"]
    assert tables.log["train"]["rows_without_label"] == 2


@pytest.mark.parametrize(
    ("labels", "positive"), [(["1", "1", "0"], "1"), (["-1", "1", "1"], "1"), (["spam", "ham", "spam"], "ham")]
)
def test_the_positive_class_is_conventional_or_else_the_rarer(labels, positive):
    assert labelled(labels).task.classes[1] == positive


def test_labels_spelt_two_ways_are_named_and_can_be_mapped():
    train, test = [">50K", "<=50K"], [">50K.", "<=50K."]
    with pytest.raises(UserError, match=r"test.csv spells the labels '<=50K.', '>50K.'"):
        labelled(train, test)
    assert labelled(train, test, labels=dict(zip(test, train, strict=True))).splits["test"]["label"].tolist() == train


def plan_for(labels, **choices):
    return planned(pd.DataFrame({"x": np.arange(300) / 7, "label": np.resize(labels, 300)}, dtype="str"), **choices)


@pytest.mark.parametrize(
    ("labels", "task", "classes"),
    [
        (["Agree", "Disagree", "Agree, with doubts"], "multiclass", 3),
        (["Paris, TX", "Paris, France", "Rome, Italy", "Paris"], "multiclass", 4),
        (["a", "b", "a, b", "b, c", "c"], "multilabel", 3),
        (["0", "1", "NA"], "binary", 2),
        (["yes", "no", "?"], "binary", 2),
        (["1", "2", "3", "null", "N/A"], "multiclass", 3),
        (["EU", "NA", "APAC"], "multiclass", 3),
        (RANDOM.negative_binomial(1, 0.2, 300), "regression", 0),
        (RANDOM.poisson(1.6, 300), "regression", 0),
        (RANDOM.integers(1, 6, 300), "multiclass", 5),
        (np.arange(25), "multiclass", 25),
        (np.repeat(np.arange(12), [60, 4, 35, 8, 50, 5, 20, 45, 6, 30, 7, 30]), "multiclass", 12),
    ],
)
def test_the_task_is_guessed(labels, task, classes):
    found = plan_for(labels).tables.task
    assert (found.kind, len(found.classes)) == (task, classes)


def test_a_word_for_no_label_is_counted_and_can_be_kept():
    plan = plan_for(["0", "1", "NA"])
    assert plan.tables.log["train"]["rows_without_label"] == 100
    assert "No label: 'NA' (--relabel" in plan.decisions
    assert plan_for(["0", "1", "NA"], relabel=[("NA", "NA")]).tables.task.classes == ("0", "1", "NA")


def test_an_infinite_target_is_named():
    with pytest.raises(UserError, match="'label' is infinite in row 3"):
        plan_for([0.5, 1.5, np.inf, *np.arange(297) / 3])
