import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from support import KINDS, data_of, searched, table

from oyer.archive import dumps, loads
from oyer.datasets.declaration import Part
from oyer.encoders import terms
from oyer.encoders.sets import FeatureSets, encoder_names, get_encoder, make_encoders, prepare
from oyer.errors import UserError
from oyer.schema.column import Column
from oyer.schema.schema import Schema

SCHEMA = Schema({name: Column(kind=kind) for name, kind in KINDS.items()})


def matrix(frame, part, style="linear", vectors=None, **more):
    data, (found,) = data_of(frame, ["own"], vectors=vectors, feature_sets={"own": [part]}, **more)
    encoder = make_encoders(found.parts, style, "none", data.rows, 0, data.vectors)[0]
    return encoder.fit_transform(data.rows, data.task.flags(data.y))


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
    rows = prepare(frame, SCHEMA, [part])
    encoder = make_encoders((part,), "counts", "none", rows)[0].fit(rows[np.arange(3)], np.eye(3, dtype=bool))
    assert encoder.transform(rows).toarray().tolist() == [[1, 1], [1, 1], [0, 0], [0, 0], [0, 0]]


def test_text_options_shape_the_matrix():
    frame = table().assign(note=lambda rows: rows["note"] + np.where(rows.index % 2, " the", " of"))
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
    exact, rounded = (prepare(rows, SCHEMA, [part]) for rows in (frame, frame.round(15)))
    encoder = make_encoders((part,), style, "none", exact)[0].fit(exact, None)
    assert np.array_equal(encoder.transform(exact), encoder.transform(rounded))


def test_word_vectors_are_averaged_with_tfidf_weights():
    frame = pd.DataFrame({"note": ["up", "down", "up down other", "up"], "label": list("abab")})
    vectors = pd.DataFrame([[1.0], [0.0]], index=["up", "down"])
    up, down, both, _ = matrix(frame, {"encoder": "glove"}, vectors=vectors, columns={"note": "text"})[:, 0]
    idf_up, idf_down = np.log(5 / 4) + 1, np.log(5 / 3) + 1
    assert (both - down) / (up - down) == pytest.approx(idf_up / (idf_up + idf_down))


def test_a_word_that_training_never_saw_has_its_vector():
    frame = pd.DataFrame({"note": ["up", "down"] * 20, "label": list("ab") * 20})
    vectors = pd.DataFrame([[1.0], [-1.0], [0.9], [-0.9]], index=["up", "down", "high", "low"])
    predictor = searched(frame, ["glove"], vectors=vectors, columns={"note": "text"}).winner.predictor()
    assert predictor.predict(pd.DataFrame({"note": ["high", "low"]}))["label"].tolist() == ["a", "b"]


def test_a_rows_margin_comes_from_models_that_did_not_see_it():
    frame = table(400).assign(label=np.random.default_rng(1).choice(["a", "b"], 400))
    data, (found,) = data_of(frame, ["tfidf"])
    margins = make_encoders(found.parts, "tree", "none", data.rows)[-1]
    unseen = margins.fit_transform(data.rows, data.task.flags(data.y))[:, 0]
    assert abs(np.corrcoef(unseen, data.y)[0, 1]) < 0.2 < np.corrcoef(margins.transform(data.rows)[:, 0], data.y)[0, 1]


def test_stored_zeros_and_unseen_indices_change_no_answer():
    frame = pd.DataFrame({"v": [f"{1 + i % 2}:1 {10 + i}:2" for i in range(60)], "label": np.arange(60) % 2})
    found = searched(frame, ["vector"], {"families": ["gradient_boosting"]}, columns={"v": "vector"})
    answers = found.winner.predictor().predict(pd.DataFrame({"v": ["1:1", "1:1 2:0", "0:4 1:1 9999:1", "2:1"]}))
    assert answers["label"].tolist() == [0, 0, 0, 1]
    assert answers["probability_1"][:3].nunique() == 1


def test_trees_get_a_few_thousand_columns_of_a_wide_vector_and_the_telling_one_among_them():
    vectors = [" ".join(f"{10 + 20 * i + j}:1" for j in range(20)) + " 1:1" * (i % 50 == 0) for i in range(400)]
    frame = pd.DataFrame({"v": vectors, "label": np.arange(400) % 50 == 0})
    data, (found,) = data_of(frame, ["vector"], columns={"v": "vector"})
    encoder = make_encoders(found.parts, "tree", "none", data.rows)[0].fit(data.rows, data.task.flags(data.y))
    assert (len(encoder.keys_) <= 3000, 1 in encoder.keys_) == (True, True)


def test_an_unknown_feature_set_is_named():
    with pytest.raises(UserError, match=r"no feature set 'tfdif'\. Did you mean 'tfidf'"):
        FeatureSets(SCHEMA).resolve("tfdif+misc")


@pytest.mark.parametrize("style", ["linear", "distance", "dense", "tree", "counts"])
@pytest.mark.parametrize("name", [name for name in encoder_names() if not get_encoder(name).needs_model])
def test_every_encoder_encodes_a_row_the_same_alone(name, style):
    frame = table(60).assign(v=[f"{i % 7}:2 9:{i}" for i in range(60)])
    vectors = pd.DataFrame(np.eye(3), index=["good", "bad", "fair"])
    data, (found,) = data_of(frame, [name], vectors=vectors, columns=KINDS | {"v": "vector"})
    encoder = make_encoders(found.parts, style, "none", data.rows, 0, data.vectors)[0].fit(
        data.rows, data.task.flags(data.y)
    )
    together, alone = (
        sparse.csr_matrix(encoder.transform(rows)).toarray() for rows in (data.rows, data.rows[np.array([7])])
    )
    np.testing.assert_allclose(alone[0], together[7], atol=1e-6)
    assert together.std(axis=0).any()
    assert (sparse.csr_matrix(loads(dumps(encoder)).transform(data.rows)).toarray() == together).all()
    assert style != "counts" or get_encoder(name).is_signed(found.parts[0]) or together.min() >= 0


@pytest.mark.parametrize("style", ["linear", "distance", "dense", "tree", "counts"])
@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e-200, 0), (1e300, 0), (1, 1e9), (3.7, -40)])
def test_a_numbers_unit_and_offset_change_nothing(style, unit, offset):
    frame, part = table(), {"encoder": "misc", "columns": ["size"]}
    changed = matrix(frame.assign(size=frame["size"] * unit + offset), part, style)
    np.testing.assert_allclose(changed, matrix(frame, part, style), atol=1e-4)


@pytest.mark.parametrize(
    "spelling", [lambda x: -x, lambda x: x * 1e-9, lambda x: np.exp(25 * x), lambda x: 1 / (5 + x)]
)
def test_a_forest_learns_as_much_from_any_column_in_the_same_order(spelling):
    frame = table(400).assign(label=lambda rows: rows["size"] > -0.8)
    found = searched(
        frame.assign(size=spelling(frame["size"])), tune={"families": "random_forest"}, columns={"size": "number"}
    )
    assert found.result.winner.cv["accuracy"] > 0.98


@pytest.mark.parametrize("style", ["distance", "tree"])
def test_infinity_is_beyond_every_number(style):
    frame = pd.DataFrame({"size": [1, 2, 5, "inf", "-inf", 3], "label": list("ababab")}, dtype="str")
    found = matrix(frame, {"encoder": "misc"}, style, columns={"size": "number"})[:, 0]
    assert np.argsort(found).tolist() == [4, 0, 1, 5, 2, 3]
    assert (np.isfinite(found).all(), len(set(found))) == (True, 6)


@pytest.mark.parametrize("family", ["logistic_regression", "svm", "knn", "random_forest"])
def test_what_never_varied_in_training_has_no_effect(family):
    frame = table().assign(size=0.1, colour="red", day="2024-01-01")
    found = searched(
        frame.assign(note=table()["note"].str.split().str[-3:].str.join(" ")), ["bow+misc"], {"families": family}
    )
    predictor = found.models[next(s.model for s in found.result.ranked if s.family == family)].predictor()
    usual = frame.assign(note="word1 word2 good")[:5]
    changed = usual.assign(size=900.0, colour="blue", day="1999-07-09", note="word1 word2 good novel words")
    pd.testing.assert_frame_equal(predictor.predict(changed), predictor.predict(usual))


def test_a_signature_under_every_text_is_no_term():
    plain, found = table(), []
    for frame in (plain, plain.assign(note=plain["note"] + " Kind regards")):
        data, (features,) = data_of(frame, ["bow"])
        found.append(make_encoders(features.parts, "counts", "none", data.rows)[0].fit_transform(data.rows, data.y))
    assert (found[0] != found[1]).nnz == 0


def test_a_groups_margins_do_not_depend_on_its_own_labels():
    frame = table(300).assign(patient=np.arange(300) % 15)
    own, found = (frame["patient"] == 3).to_numpy(), []
    for labels in (frame["label"], frame["label"].mask(own, "yes")):
        data, (features,) = data_of(frame.assign(label=labels), ["tfidf"], group="patient", positive="yes")
        found.append(
            make_encoders(features.parts, "tree", "none", data.rows)[-1].fit_transform(
                data.rows, data.task.flags(data.y)
            )
        )
    np.testing.assert_array_equal(found[0][own], found[1][own])
    assert not np.allclose(found[0][~own], found[1][~own])
