from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from support import KINDS, cleaned, declared, table

from oyer.diagnosis import tested
from oyer.diagnosis.audit import audit
from oyer.diagnosis.leaks import find_suspects
from oyer.encoders.sets import FeatureSets, prepare
from oyer.evaluation.metrics import METRICS, Answers

FRAME = table(900, "multiclass")
TOP, LUCK = FRAME["label"] == "top", np.random.default_rng(5).random(900)


def suspects(frame, columns, sets="bow+misc", gain=0.7, task="multiclass"):
    tables = cleaned(frame, columns=columns, task=task)
    train, schema = tables.splits["train"], tables.schema
    rows = prepare(train, schema, FeatureSets(schema).resolve(sets).parts)
    return [(s.column, s.words) for s in find_suspects(train, rows, schema, tables.task, gain)]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("category", FRAME["label"].str[0].where(LUCK > 0.04, "l")),
        ("number", pd.factorize(FRAME["label"])[0] + LUCK / 2),
        ("number", TOP * 5 + LUCK),
        ("number", np.where(TOP & (LUCK > 0.3), LUCK * 90, 0)),
        ("category", np.where(TOP & (LUCK > 0.3), "closed", FRAME["colour"])),
        ("number", np.where(TOP, np.nan, LUCK)),
        ("date", FRAME["day"].where(TOP & (LUCK > 0.2))),
    ],
    ids=["noisy copy", "coded number", "one class", "refund", "one level", "missing", "filled in"],
)
def test_a_planted_column_is_the_only_suspect(kind, values):
    assert suspects(FRAME.assign(planted=values), KINDS | {"planted": kind}) == [("planted", ())]


def test_a_planted_word_is_found():
    frame = FRAME.assign(note=FRAME["note"] + np.where(TOP & (LUCK > 0.2), " Sentenced", ""))
    assert suspects(frame, KINDS) == [("note", ("sentenced",))]


def test_a_gap_is_suspect_when_it_carries_much_of_the_gain():
    frame = table(900)
    frame["age"] = frame["age"].fillna(30).where(np.where(frame["label"] == "yes", 0.75, 0.25) > LUCK)
    assert suspects(frame, KINDS, gain=0.35, task="binary") == [("age", ())]
    assert suspects(frame, KINDS, gain=0.95, task="binary") == []


def test_a_copy_of_a_continuous_target_is_found():
    frame = table(300, "regression").assign(total=lambda rows: rows["label"] * 1.2)
    assert suspects(frame, KINDS | {"total": "number"}, task="regression") == [("total", ())]


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_a_merely_strong_feature_is_no_leak(load):
    frame = load(as_frame=True).frame.rename(columns={"target": "label"})
    assert suspects(frame, dict.fromkeys(frame.columns[:-1], "number"), "misc") == []


def test_a_topics_own_word_is_no_leak_but_the_label_in_the_text_is():
    topics = pd.Series(np.arange(900) % 8).map("topic{}".format)
    frame = FRAME.assign(label=topics, note=FRAME["note"] + (" about" + topics).where(LUCK > 0.3, ""))
    assert suspects(frame, KINDS) == []
    assert len(suspects(frame.assign(note=FRAME["note"] + " " + topics), KINDS)[0][1]) == 8


def audited(train, test, time=None, **columns):
    """With a model that is right only on rows that it has seen."""
    tables, meaning = cleaned(train, test, columns=KINDS | columns), declared(KINDS | columns, time=time)
    rows, task = tables.splits["test"], tables.task
    truth = task.encode(rows["label"])
    choices = np.where(rows["note"].isin(train["note"]), truth, (truth + 1) % 2)
    given = Answers(task.flags(choices) * 1.0, choices), METRICS["accuracy"], np.ones(len(rows)), np.arange(len(rows))
    return audit(tables, meaning, SimpleNamespace(folds=5, metric="accuracy"), tested.Tested(rows, task, *given, 0))


def findings(*given, **columns):
    return {(found.kind, found.column) for found in audited(*given, **columns)}


def test_repeated_rows_come_with_both_scores():
    (found,) = audited(table(500), pd.concat([table(150, seed=1), table(500)[:50]], ignore_index=True))
    assert (found.serious, "accuracy is 0.250 with them, and 0.000 without" in found.message) == (True, True)


def test_sound_data_has_no_findings():
    assert findings(table(500), table(300, seed=1)) == set()


def test_the_audit_finds_each_other_kind():
    train, test = table(500), table(300, seed=1)
    train.loc[:380, "label"], train.loc[0, "label"] = "no", "odd"
    test = pd.concat([test.assign(size=test["size"] + 2, note="quite other words"), train[:20]], ignore_index=True)
    found = findings(train.assign(same=1, key=range(500)), test.assign(same=1), same="number", key="identifier")
    assert found == {
        ("shared_rows", None), ("identifier", "key"), ("constant", "same"), ("imbalance", "label"),
        ("rare_class", "label"), ("drift", "size"), ("drift", "note"), ("drift", "label"),
    }  # fmt: skip


def test_the_column_that_orders_the_splits_is_no_drift():
    rows = table(800).sort_values("day", ignore_index=True).assign(serial=np.arange(800) * 1.5)
    assert findings(rows[:500], rows[500:], serial="number") == {("drift", "day"), ("drift", "serial")}
    assert findings(rows[:500], rows[500:], time="day", serial="number") == set()
