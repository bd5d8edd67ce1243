from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oyer.errors import UserError
from oyer.schema import get_kind, kind_names
from oyer.schema.column import Column, Spelling
from oyer.schema.schema import Schema, learn_columns, parse_column


def clean(values, kind, **spelling):
    frame = pd.DataFrame({"x": values})
    column = learn_columns(frame, {"x": kind}, Spelling(**spelling), "file.csv")["x"]
    parsed = parse_column(frame["x"], column, "file.csv")
    return pd.Series(parsed.values).astype(object).where(pd.notna, None).to_numpy(), parsed


def frozen(train, kind, **spelling):
    """Reads cells as a model that was trained on these would."""
    frame = pd.DataFrame({"x": train})
    schema = Schema(learn_columns(frame, {"x": kind}, Spelling(**spelling), "file.csv"))
    schema = schema.measured(schema.read(frame, "file.csv")[0])
    return lambda *cells: schema.read(pd.DataFrame({"x": cells}), "new.csv", strict=True)[0]["x"].tolist()


@pytest.mark.parametrize(
    ("typed", "years"),
    [
        ("forty", 40), ("thirty six", 36), (" (24)", 24), ("about 11 years age", 11),
        ("sixty-three years of age", 63),
        ("Fourscore years", 80), ("threescore and ten", 70), ("83d Year of his Age", 83),
        ("58.", 58),
    ],
)  # fmt: skip
def test_ages_become_numbers(typed, years):
    assert clean([typed], "quantity")[0].tolist() == [years]


def test_cleaning_reports_what_it_changed_and_could_not_read():
    values, changes = clean(["forty", "40", "not known", "m", "m"], "quantity")
    assert values.tolist() == [40, 40, None, None, None]
    assert changes.changed == {("forty", "40"): 1, ("not known", "missing"): 1}
    assert changes.unreadable == {"m": 2}


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234", "0,25"], [1234.5, 1234, 0.25]),
        (["1\u00a0234,5", "−7,5"], [1234.5, -7.5]),
        (["$1,200.00", "(3.5)", "4-", "12%", "1E3"], [1200, -3.5, -4, 12, 1000]),
        (["1.234", "?"], [1.234, None]),
        (["₹22,330", "USD 44729", "12 €", "R$ 5", "7 kr", "-CHF 2.50"], [22330, 44729, 12, 5, 7, -2.5]),
        (["inf", "-Infinity", "∞", "1"], [np.inf, -np.inf, np.inf, 1]),
    ],
)
def test_numbers_as_people_write_them(typed, numbers):
    assert clean(typed, "number")[0].tolist() == numbers


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%m/%d/%y %I:%M %p",
        "%Y-%m-%dT%H:%M:%S.000000000+00:00",
    ],
)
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
        clean(["red", "blue", "1"], "number")


def test_what_the_user_states_wins_and_the_odd_cell_is_reported():
    values, parsed = clean(["6.125", "7.250", "8,5", "5.875"] + ["6.001"] * 9, "number", decimal=".")
    assert (values[:4].tolist(), parsed.odd) == ([6.125, 7.25, 8.5, 5.875], {"8,5": 1})
    days = [f"{month:02}/01/2023" for month in range(1, 13)] + ["25/01/2023"]
    values, parsed = clean(days, "date", dates="month-first")
    assert ([day.month for day in values[:12]], parsed.unreadable) == (list(range(1, 13)), {"25/01/2023": 1})


@pytest.mark.parametrize(
    ("cells", "kind", "setting"),
    [
        ([f"7.{i}" for i in range(101, 160)] + ["7,1"], "number", "decimal"),
        ([f"{month:02}/01/2023" for month in range(1, 13)] + ["25/01/2023"], "date", "dates"),
    ],
)
def test_one_odd_cell_does_not_decide_for_a_column(cells, kind, setting):
    with pytest.raises(UserError, match=f"--{setting}"):
        clean(cells, kind)


@pytest.mark.parametrize(
    ("years", "stated", "expected"),
    [
        ([48, 66, 99], None, [1948, 1966, 1999]),
        ([31, 50, 70, 90, 7], None, [1931, 1950, 1970, 1990, 2007]),
        ([19, 24, 31], None, [2019, 2024, 2031]),
        ([19, 24, 31], 1900, [1919, 1924, 1931]),
    ],
)
def test_two_digit_years_get_the_century_in_which_they_lie_together(years, stated, expected):
    assert [day.year for day in clean([f"25/03/{year:02}" for year in years], "date", century=stated)[0]] == expected


def test_a_cell_means_what_it_meant_in_training_whatever_is_beside_it():
    prices = frozen(["980,5", "1.200,25"], "number")
    assert prices("1.250") == prices("1.250", "3,5")[:1] == prices(1250) == [1250]
    assert frozen(["0,5", "7,25"], "number")("1.250", "3.5") == [1.25, 3.5]
    days = frozen(["25/12/2023", "26/12/2023"], "date")
    assert days("01/02/2024") == days("2024-02-01") == days("1 Feb 2024") == [datetime(2024, 2, 1)]
    with pytest.raises(UserError, match="'02/25/2024' as a date that is day-first"):
        days("01/02/2024", "02/25/2024")
    terms = frozen(["36 months", "60 months"], "quantity")
    assert terms("36 months", "36", "3 years") == terms(36, 36, 36) == [36] * 3
    assert frozen(["40", "31"], "quantity")("9 months") == [0.75]


def test_a_file_in_the_other_notation_is_read_or_named():
    prices = frozen(["980.5", "1,200.25"], "number")
    assert prices("980,5", "1.200,25") == [980.5, 1200.25]
    with pytest.raises(UserError, match=r"'1\.250' has a mark"):
        prices("980,5", "3,5", "4,5", "1.250")


def test_na_is_a_category_only_beside_another_way_to_say_nothing():
    assert list(map(str, frozen(["EU", "NA", ""], "category")("NA", "", "null"))) == ["na", "nan", "nan"]
    assert clean(["EU", "?", "US"], "category")[0].tolist() == ["eu", None, "us"]


def test_times_and_durations():
    assert set(clean(["15:30", "3:30 PM", "15:30:00", "3:30pm", time(15, 30)], "time")[0]) == {timedelta(hours=15.5)}
    spellings = ["1:30:00", "0 days 01:30:00", "1h 30m", "PT1H30M", "1 hour 30 minutes", "90:00", timedelta(hours=1.5)]
    assert set(clean(spellings, "duration")[0]) == {timedelta(hours=1.5)}
    assert clean(["37:30", "8:00"], "duration")[0].tolist() == [timedelta(hours=37.5), timedelta(hours=8)]


def test_an_array_is_the_same_vector_in_any_spelling():
    cells = pd.Series([np.array([0.5, 2]), [0.5, 2], "[0.5, 2]", "[0.5 2. ]", "1:0.5 2:2"])
    assert set(clean(cells, "vector")[0]) == {"1:0.5 2:2"}


CELLS = st.one_of(
    st.none(),
    st.text(max_size=12),
    st.text("0123456789.,-/: e()$", max_size=12),
    st.sampled_from(["01/02/2024", "1/2/50 3:04", "0001-01-01", "12:30", "1.250", "1,250", "2 days", "NA", "1:2"]),
    st.floats(),
    st.integers(-99, 99),
)


@pytest.mark.parametrize("kind", [name for name in kind_names() if get_kind(name).form])
@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from(".,"))
def test_parsing_is_row_wise_and_repeats_to_no_effect(kind, cells, decimal):
    def once(values, dtype=None):
        column = Column(kind=kind, decimal=decimal, dates="day-first", thousands=False)
        return pd.Series(get_kind(kind).parse(pd.Series(values, dtype=dtype), column).values)

    together = once(cells, object)
    assert together.equals(pd.concat([once([cell]) for cell in cells], ignore_index=True))
    assert together.equals(once(together))
