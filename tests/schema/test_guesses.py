"""The kinds that columns get with no options, and that a model can then learn from them."""

import numpy as np
import pandas as pd
import pytest
from support import planned, table, whole

import oyer
from oyer.errors import UserError
from oyer.schema.schema import guess_kinds

RANDOM, ROWS = np.random.default_rng(0), 200
AMOUNTS = RANDOM.choice(90_000, ROWS, replace=False) + 10_000
LEVELS = RANDOM.integers(0, 12, ROWS)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        *((name, AMOUNTS, "number") for name in ("total_paid", "highest bid", "Humid", "index", "number")),
        *((name, AMOUNTS, "identifier") for name in ("id", "UserID", "order_id", "customerid", "Account No.")),
        ("floor_area", np.sort(AMOUNTS), "number"),
        ("year", np.arange(1800, 2000), "number"),
        ("rank", RANDOM.permutation(ROWS) + 1, "number"),
        ("n", np.arange(ROWS), "identifier"),
        ("store_id", LEVELS, "category"),
        ("mail", [f"u{i}@example.org" for i in AMOUNTS], "identifier"),
        ("area", [f"{i * 37:05}" for i in LEVELS], "category"),
        ("zip", LEVELS * 37 + 90_000, "category"),
        ("pay", LEVELS * 3217 + 41_113, "number"),
        ("ratio", np.where(LEVELS < 3, "inf", AMOUNTS / 7), "number"),
        ("price", [f"₩{i}" for i in AMOUNTS], "number"),
        ("price", [f"EUR {i}" for i in AMOUNTS], "number"),
        ("item", [f"SKU{i}" for i in LEVELS], "category"),
        ("weight", [f"{i} kg" for i in AMOUNTS], "quantity"),
        ("term", [f"{36 + i % 2 * 24} months" for i in LEVELS], "quantity"),
        ("class", np.resize(["1st", "2nd", "3rd"], ROWS), "category"),
        ("at", [f"{i % 24:02}:{i % 60:02}" for i in AMOUNTS], "time"),
        ("took", [f"{i % 90}:{i % 60:02}:{i % 59:02}" for i in AMOUNTS], "duration"),
        ("version", [f"1.{i}.10" for i in LEVELS % 9], "category"),
        ("title", [f"Deputy head of unit {i}" for i in LEVELS], "category"),
        ("note", table(ROWS)["note"], "text"),
    ],
)
def test_the_kind_of_a_column_of_text(name, values, kind):
    assert guess_kinds(pd.DataFrame({name: values, "other": AMOUNTS / 7}).astype("str"))[name] == kind


def test_a_dataframes_own_types_are_evidence():
    frame = pd.DataFrame(
        {
            "took": pd.to_timedelta(AMOUNTS, unit="s"),
            "band": pd.cut(AMOUNTS, 4),
            "rare": pd.arrays.SparseArray(np.where(LEVELS > 9, AMOUNTS / 7, 0), fill_value=0),
            "code": pd.Categorical(LEVELS),
            "embedding": list(RANDOM.normal(size=(ROWS, 3))),
            "when": pd.date_range("2024-01-01", periods=ROWS, tz="Asia/Tokyo"),
            "count": pd.array(np.where(LEVELS > 2, LEVELS, None), dtype="Int64"),
            "flag": LEVELS > 5,
            "label": LEVELS % 2,
        }
    )
    plan = planned(frame)
    kinds = ["duration", "category", "number", "category", "vector", "date", "number", "category"]
    assert list(plan.project.declared.columns.values()) == kinds
    assert whole(plan)["when"][0] == pd.Timestamp("2023-12-31 15:00")
    with pytest.raises(UserError, match="more than one column named 'band'"):
        planned(frame.rename(columns={"code": "band"}))


def test_a_stated_kind_wins_and_an_unknown_one_is_named():
    assert planned(table(), kind=[("AGE", "category")]).tables.schema.kinds["age"] == "category"
    with pytest.raises(UserError, match=r"The kind of 'age' is 'categry'\. Did you mean 'category'"):
        planned(table(), kind=[("age", "categry")])


def test_names_that_differ_only_in_case_are_two_columns():
    plan = planned(pd.DataFrame({"r": AMOUNTS / 7, "R": LEVELS, "label": LEVELS % 2}))
    assert whole(plan)[["r", "R"]].iloc[0].tolist() == [AMOUNTS[0] / 7, LEVELS[0]]


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([f"{i % 24:02}:{i % 60:02}" for i in AMOUNTS], AMOUNTS % 24 < 9),
        ([f"{i * 37:05}" for i in LEVELS], LEVELS % 2),
        (np.array(["NA", "", "EU"])[LEVELS % 3], LEVELS % 3 == 0),
        (np.where(LEVELS < 3, "inf", AMOUNTS), (LEVELS < 3) | (AMOUNTS > 80_000)),
        (np.sort(AMOUNTS), np.arange(ROWS) < 90),
        (np.arange(ROWS), np.arange(ROWS) < 90),
        (list(np.column_stack([AMOUNTS, LEVELS]) * 1e-12), LEVELS > 5),
    ],
    ids=["clock", "postcode", "NA", "inf", "sorted", "counter", "arrays"],
)
def test_the_only_column_is_learned_from(values, labels):
    settings = {"tune.families": ["random_forest", "logistic_regression"], "tune.trials": 1, "tune.folds": 3}
    frame = pd.DataFrame({"x": values})
    model = oyer.OyerClassifier(settings=settings).fit(frame, labels)
    assert model.leaderboard_["cv_mean"][0] > 0.95
    assert model.score(frame, labels) > 0.97
