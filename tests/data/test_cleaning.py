from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cleaned

from oyer.data.cleaning import clean_column, clean_table, find_spelling
from oyer.data.dataset import Spelling
from oyer.errors import UserError


def clean(values, kind, **spelling):
    frame = pd.DataFrame({"x": values})
    found = find_spelling(frame, {"x": kind}, Spelling(**spelling))
    return clean_column(frame["x"], kind, found, "file.csv")


@pytest.mark.parametrize(
    ("typed", "years"),
    [
        ("forty", 40), ("thirty six", 36), (" (24)", 24), ("about 11 years age", 11),
        ("sixty-three years of age", 63),
        ("Fourscore years", 80), ("threescore and ten", 70), ("83d Year of his Age", 83), ("9 months", 0.75),
        ("58.", 58),
    ],
)  # fmt: skip
def test_ages_become_numbers(typed, years):
    assert clean([typed], "quantity")[0].tolist() == [years]


def test_cleaning_reports_what_it_changed_and_could_not_read():
    values, changes = clean(["forty", "40", "not known", "m", "m"], "quantity")
    np.testing.assert_array_equal(values, [40, 40, np.nan, np.nan, np.nan])
    assert changes.changed == {("forty", "40"): 1, ("not known", "missing"): 1}
    assert changes.unreadable == {"m": 2}


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234", "0,25"], [1234.5, 1234, 0.25]),
        (["1\u00a0234,5", "−7,5"], [1234.5, -7.5]),
        (["$1,200.00", "(3.5)", "4-", "12%", "1E3"], [1200, -3.5, -4, 12, 1000]),
        (["1.234", "?"], [1.234, np.nan]),
    ],
)
def test_numbers_as_people_write_them(typed, numbers):
    np.testing.assert_array_equal(clean(typed, "number")[0], numbers)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"])
def test_date_spellings_agree(form):
    days = [datetime(2024, 2, 1), datetime(2024, 1, 31)]
    assert clean([day.strftime(form) for day in days], "date")[0].tolist() == days


@pytest.mark.parametrize(
    ("typed", "kind", "setting", "choice", "expected"),
    [("1,234", "number", "decimal", ",", 1.234), ("01/02/2024", "date", "dates", "day-first", datetime(2024, 2, 1))],
)
def test_an_ambiguous_value_needs_a_setting(typed, kind, setting, choice, expected):
    with pytest.raises(UserError, match=f"file.csv, column 'x': '{typed}' .*spelling.{setting}"):
        clean([typed], kind)
    assert clean([typed], kind, **{setting: choice})[0].tolist() == [expected]


def test_lists_are_split_and_categories_have_one_spelling():
    assert clean(["male;female", "Female; male", "nan"], "list")[0].tolist() == ["female;male", "female;male", None]
    assert set(clean(pd.Series([7, 7.0, "7", " 07 "], dtype=object), "category")[0]) == {"7"}


def test_a_column_of_something_else_is_refused():
    with pytest.raises(UserError, match="column 'x': cannot read 'red', 'blue' as a number"):
        clean_table(pd.DataFrame({"x": ["red", "blue", "1"]}), {"x": "number"}, Spelling(), "file.csv")


CELLS = st.one_of(
    st.none(), st.text(max_size=12), st.text("0123456789.,-/: e()$", max_size=12), st.floats(), st.integers(-99, 99)
)


@given(
    st.lists(CELLS, min_size=1, max_size=6), st.sampled_from(["number", "quantity", "category", "list", "date", "text"])
)
def test_cleaning_is_row_wise_and_repeats_to_no_effect(cells, kind):
    def once(values, dtype=object):
        return clean_column(pd.Series(values, dtype=dtype), kind, Spelling(decimal=".", dates="day-first"), "")[0]

    together = pd.Series(once(cells))
    assert together.equals(pd.Series(np.concatenate([once([cell]) for cell in cells])))
    assert together.equals(pd.Series(once(together, None)))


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
    assert labelled(labels).dataset.classes[1] == positive


def test_labels_spelt_two_ways_are_named_and_can_be_mapped():
    train, test = [">50K", "<=50K"], [">50K.", "<=50K."]
    with pytest.raises(UserError, match=r"test.csv spells the labels '<=50K.', '>50K.'"):
        labelled(train, test)
    assert labelled(train, test, labels=dict(zip(test, train, strict=True))).splits["test"]["label"].tolist() == train
