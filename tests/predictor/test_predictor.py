import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KINDS, searched, table

from oyer.errors import UserError
from oyer.predictor.answering import describe_troubles


@pytest.fixture(scope="module")
def predictor():
    tune = {"families": ["gradient_boosting", "logistic_regression", "svm"]}
    found = searched(table(500), ["tfidf+misc", "bow+misc"], tune)
    return found.models[next(study.model for study in found.result.ranked if study.family == "ensemble")].predictor()


NUMBER = st.none() | st.integers(-5, 90) | st.floats() | st.integers(0, 90).map(str)
WORDS = st.none() | st.sampled_from(["red", "RED ", "a;b", "new", "good word1", ""]) | st.text(max_size=9)
DAY = st.none() | st.dates().map(str)


@given(st.lists(st.tuples(NUMBER, NUMBER, WORDS, WORDS, DAY, WORDS), min_size=2, max_size=4))
def test_a_rows_answer_does_not_depend_on_its_batch(predictor, rows):
    alone = pd.concat([predictor.predict(pd.DataFrame([row], columns=list(KINDS))) for row in rows], ignore_index=True)
    pd.testing.assert_frame_equal(predictor.predict(pd.DataFrame(rows, columns=list(KINDS))), alone, atol=1e-8)


def test_a_large_frame_is_answered_in_batches_with_the_same_result(predictor, monkeypatch):
    whole = predictor.predict(table(50, seed=4))
    monkeypatch.setattr("oyer.predictor.predictor.BATCH", 7)
    pd.testing.assert_frame_equal(predictor.predict(table(50, seed=4)), whole, atol=1e-8)


def test_a_category_is_known_in_any_spelling_of_its_hyphens():
    frame = table().replace({"colour": {"red": "Month-to-month", "green": "A+", "blue": "A-"}})
    predictor = searched(frame).winner.predictor()
    spellings = ["Month-to-month", "Month to month", "month_to_month", "A+", "A-", "A"]
    answers, troubles = predictor.respond(frame.iloc[[0] * 6].assign(colour=spellings).reset_index(), "new.csv")
    assert pd.factorize(answers["probability_yes"])[0].tolist() == [0, 0, 0, 1, 2, 3]
    assert describe_troubles(troubles) == ["1 values of 'colour' are categories that the training rows lack."]


def test_a_few_unreadable_values_are_counted_and_many_are_refused(predictor):
    frame = table(20).astype({"size": object})
    frame.loc[:1, "size"] = "big"
    with pytest.warns(UserWarning, match="2 values of 'size' could not be read"):
        assert len(predictor.predict(frame)) == 20
    with pytest.raises(UserError, match="column 'size': cannot read 'big' as a number"):
        predictor.predict(frame[:3])


def test_probabilities_have_the_classes_as_they_came_in_sorted():
    frame = table().assign(label=lambda rows: (rows["label"] == "yes") * 3 + 7).set_axis(range(5, 245))
    predictor = searched(frame, positive="7").winner.predictor()
    probabilities = predictor.predict_proba(frame)
    assert (list(probabilities), list(probabilities.index)) == ([7, 10], list(frame.index))
    assert probabilities.idxmax(axis=1).tolist() == predictor.predict(frame)["label"].tolist()
