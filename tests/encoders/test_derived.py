"""Features that are learned in the fold, and characters."""

import numpy as np
import pandas as pd
import pytest
from support import data_of, searched

from oyer.encoders.characters import count_runs
from oyer.encoders.targets import Targets


def score(frame, kinds, derived, **more):
    fixed = {"gradient_boosting": {"derived": derived, "max_depth": 2, "n_estimators": 60, "learning_rate": 0.2}}
    tune = {"families": ["gradient_boosting"], "fixed": fixed, "metric": "roc_auc"}
    return next(
        s.cv["roc_auc"]
        for s in searched(frame, tune=tune, columns=kinds, **more).result.ranked
        if s.family != "baseline"
    )


def test_a_cross_of_two_categories_is_found():
    random = np.random.default_rng(0)
    codes, cells = random.integers(12, size=(3000, 2)), random.random((12, 12)) < 0.5
    frame = pd.DataFrame(codes, columns=["a", "b"]).assign(label=cells[*codes.T])
    kinds = {"a": "category", "b": "category"}
    assert score(frame, kinds, "levels") > 0.99 > 0.85 > score(frame, kinds, "none")


def test_target_encoding_finds_nothing_in_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": random.integers(600, size=2000), "b": random.random(2000), "label": random.random(2000) < 0.5}
    )
    assert score(frame, {"a": "category", "b": "number"}, "both") == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("tells", [True, False])
def test_a_category_of_one_row_is_kept_only_where_such_rows_predict(tells):
    random = np.random.default_rng(0)
    shops, kinds = random.integers(1000, size=2000), random.random(1000) < 0.5
    frame = pd.DataFrame({"shop": shops, "label": kinds[shops] if tells else random.random(2000) < 0.5})
    data, (features,) = data_of(frame, columns={"shop": "category"})
    encoder = Targets(features.parts[0], "dense", 0).fit(data.rows, data.task.flags(data.y))
    assert encoder.transform(data.rows)[~frame["shop"].duplicated(keep=False)].any() == tells


def test_a_ratio_is_found():
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (1500, 3)), columns=list("abc"))
    frame["label"] = (frame["a"] / frame["b"]).between(0.7, 1.5)
    kinds = dict.fromkeys("abc", "number")
    assert score(frame, kinds, "arithmetic") > 0.98 > 0.9 > score(frame, kinds, "none")


def test_a_small_difference_among_many_correlated_numbers_is_found():
    random = np.random.default_rng(0)
    own = random.normal(size=(1000, 14))
    frame = pd.DataFrame(20 * random.normal(size=(1000, 1)) + own, columns=list("abcdefghijklmn"))
    frame["label"] = own[:, 0] > own.mean(axis=1)
    kinds = dict.fromkeys("abcdefghijklmn", "number")
    assert score(frame, kinds, "arithmetic") > 0.97 > 0.8 > score(frame, kinds, "none")


def test_the_spelling_of_a_category_with_many_levels_counts():
    random = np.random.default_rng(0)
    is_senior = random.random(900) < 0.5
    titles = [f"{'senior' if senior else 'junior'} clerk {number}" for number, senior in enumerate(is_senior)]
    frame = pd.DataFrame({"title": titles, "label": is_senior})
    assert score(frame, {"title": "category"}, "levels") > 0.99 > 0.6 > score(frame, {"title": "category"}, "none")


def test_runs_of_characters_stay_inside_a_word_and_leave_out_dropped_ones():
    counts = count_runs(["ab", "AB ab", "ab secret", ""], ["secret"]).counts.toarray()
    # " a", "ab", "b ", " ab", "ab " and " ab ".
    assert counts.tolist() == [[1] * 6, [2] * 6, [1] * 6, [0] * 6]


def test_characters_read_a_script_without_spaces():
    random, letters = np.random.default_rng(0), list("กขคงจฉชซญดตถทนบปผพฟมยรลวสหอ")
    is_good = random.random(300) < 0.5
    texts = [
        "".join([*random.choice(letters, 8), "ดีมาก" if good else "แย่จัง", *random.choice(letters, 8)])
        for good in is_good
    ]
    found = searched(pd.DataFrame({"note": texts, "label": is_good}), ["tfidf", "characters"], columns={"note": "text"})
    scores = {study.feature_set: study.cv["accuracy"] for study in found.result.ranked}
    assert scores["characters"] > 0.99 > 0.7 > scores["tfidf"]
