import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from support import declared, problem_of, searched, table, winner_of

from oyer.data.dataset import Part
from oyer.errors import UserError
from oyer.features import terms
from oyer.features.margins import Margins
from oyer.features.rows import prepare
from oyer.features.sets import make_encoders, resolve


def matrix(frame, part, style="linear", vectors=None, **more):
    problem, (found,) = problem_of(frame, ["own"], vectors=vectors, feature_sets={"own": [part]}, **more)
    encoder = make_encoders(found.parts, style, 0, problem.vectors)[0]
    return encoder.fit_transform(problem.rows, problem.task.flags(problem.y))


def test_counts_agree_with_scikit_learn_across_batches(monkeypatch):
    monkeypatch.setattr(terms, "BATCH_BYTES", 300)
    texts = [*table(30)["note"], "", "Café—café, CAFÉ!", "one"]
    words, pairs = terms.count_words(texts, (), with_pairs=True)
    vectoriser = CountVectorizer(token_pattern=r"\w+|[—,!]", vocabulary=[name for name in words.names if name])
    assert (words.counts[:, np.flatnonzero(words.names != "")] != vectoriser.transform(texts)).nnz == 0
    expected = CountVectorizer(token_pattern=r"\w+|[—,!]", ngram_range=(2, 2)).fit_transform(texts)
    assert pairs.counts.shape == expected.shape
    assert np.array_equal(pairs.counts.sum(axis=1), expected.sum(axis=1))


def test_the_vocabulary_comes_from_the_training_rows_alone():
    frame = pd.DataFrame({"note": ["a b", "a b", "c c", "c d", "c d"]})
    part = Part(encoder="bow", columns=("note",))
    rows = prepare(frame, declared(), [part])
    encoder = make_encoders((part,), "counts")[0].fit(rows[np.arange(2)], np.eye(2, dtype=bool))
    assert encoder.transform(rows).toarray().tolist() == [[1, 1], [1, 1], [0, 0], [0, 0], [0, 0]]


def test_text_options_shape_the_matrix():
    frame = table().assign(note=lambda rows: rows["note"] + " the of")
    plain = matrix(frame, {"encoder": "bow"})
    assert sparse.issparse(plain)
    assert matrix(frame, {"encoder": "bow", "stop_words": True}).shape[1] == plain.shape[1] - 2
    for option in ("words", "chi2", "svd"):
        assert matrix(frame, {"encoder": "bow", option: 9}).shape[1] == 9 + 1


def test_categories_are_one_hot_or_ordinal_and_gaps_have_an_indicator():
    frame = table()
    assert matrix(frame, {"encoder": "misc", "columns": ["colour"]}).sum(axis=1).tolist() == [1] * len(frame)
    assert len(np.unique(matrix(frame, {"encoder": "misc", "columns": ["colour"], "categories": "ordinal"}))) == 3
    assert np.array_equal(matrix(frame, {"encoder": "misc", "columns": ["age"]}, "tree")[:, 0], frame["age"].isna())


@pytest.mark.parametrize("style", ["linear", "tree"])
def test_numbers_that_lost_their_last_digits_are_encoded_the_same(style):
    frame = pd.DataFrame({"size": np.arange(70) % 7 / 300})
    part = Part(encoder="misc", columns=("size",))
    exact, rounded = (prepare(rows, declared(), [part]) for rows in (frame, frame.round(15)))
    encoder = make_encoders((part,), style)[0].fit(exact, None)
    assert np.array_equal(encoder.transform(exact), encoder.transform(rounded))


def test_word_vectors_are_averaged_with_tfidf_weights():
    frame = pd.DataFrame({"note": ["up", "down", "up down other", "up"], "label": list("abab")})
    vectors = pd.DataFrame([[1.0], [0.0]], index=["up", "down"])
    up, down, both, _ = matrix(frame, {"encoder": "glove"}, vectors=vectors, columns={"note": "text"})[:, 0]
    idf_up, idf_down = np.log(5 / 4) + 1, np.log(5 / 3) + 1
    assert (both - down) / (up - down) == pytest.approx(idf_up / (idf_up + idf_down))


def test_a_rows_margin_comes_from_models_that_did_not_see_it():
    frame = table(400).assign(label=np.random.default_rng(1).choice(["a", "b"], 400))
    problem, (found,) = problem_of(frame, ["tfidf"])
    margins = Margins(found.parts[0], "tree")
    unseen = margins.fit_transform(problem.rows, problem.task.flags(problem.y))[:, 0]
    assert (
        abs(np.corrcoef(unseen, problem.y)[0, 1])
        < 0.2
        < np.corrcoef(margins.transform(problem.rows)[:, 0], problem.y)[0, 1]
    )


def test_stored_zeros_and_unseen_indices_change_no_answer(tmp_path):
    frame = pd.DataFrame({"v": [f"{1 + i % 2}:1 {10 + i}:2" for i in range(60)], "label": np.arange(60) % 2})
    found = searched(frame, tmp_path, ["vector"], {"families": ["gradient_boosting"]}, columns={"v": "vector"})
    answers = winner_of(found).predict(pd.DataFrame({"v": ["1:1", "1:1 2:0", "0:4 1:1 9999:1", "2:1"]}))
    assert answers["label"].tolist() == ["0", "0", "0", "1"]
    assert answers["probability_1"][:3].nunique() == 1


def test_trees_get_a_few_thousand_columns_of_a_wide_vector_and_the_telling_one_among_them():
    vectors = [" ".join(f"{10 + 20 * i + j}:1" for j in range(20)) + " 1:1" * (i % 50 == 0) for i in range(400)]
    frame = pd.DataFrame({"v": vectors, "label": np.arange(400) % 50 == 0})
    problem, (found,) = problem_of(frame, ["vector"], columns={"v": "vector"})
    encoder = make_encoders(found.parts, "tree")[0].fit(problem.rows, problem.task.flags(problem.y))
    assert (len(encoder.keys_) <= 3000, 1 in encoder.keys_) == (True, True)


def test_an_unknown_feature_set_is_named():
    with pytest.raises(UserError, match=r"no feature set 'tfdif'\. Did you mean 'tfidf'"):
        resolve("tfdif+misc", declared())
