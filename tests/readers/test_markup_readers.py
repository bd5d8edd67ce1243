import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oyer.datasets.sample import write_sample
from oyer.errors import UserError
from oyer.readers.proceedings import read_sitting
from oyer.readers.reuters import read_stories

GUILTY = '<rs type="verdictDescription"><interp type="verdictCategory" value="guilty"/>GUILTY</rs>'
STORY = (
    b'<REUTERS TOPICS="YES" LEWISSPLIT="TRAIN" NEWID="7"><TOPICS><D>corn</D><D>tin</D></TOPICS>'
    b"<TEXT>&#2;<TITLE>MAIZE &lt;UP></TITLE><BODY>Prices \xfc rose.</BODY></TEXT></REUTERS>\n"
)


def sitting(body, name="ANN", prologue=""):
    defendant = f'<persName type="defendantName">{name}<interp type="age" value="17"/></persName>'
    return f'{prologue}<TEI.2><div0><div1 type="trialAccount" id="t1">{defendant} {body}</div1></div0></TEI.2>'


def trials(folder, markup, **options):
    (folder / "sitting.xml").write_text(markup)
    return read_sitting(folder / "sitting.xml", **options)


@pytest.mark.parametrize(
    "ending",
    [
        f"{GUILTY}. Aged 17.",
        f"GUILTY. Aged 17. {GUILTY}",
        f"NOT {GUILTY}",
        f"GUIL<hi/>TY. {GUILTY}",
        f"ACQUITTED on one count. {GUILTY}",
        f'<rs type="punishmentDescription">Whipped</rs> {GUILTY}',
    ],
)
def test_the_text_stops_before_the_outcome(tmp_path, ending):
    assert trials(tmp_path, sitting(f"took a coat. {ending}"))["text"].tolist() == ["ANN took a coat."]


@pytest.mark.parametrize(
    ("name", "body", "age"),
    [("ANN (17)", "took it.", "17"), ("ANN", ", aged 17, took it.", "17"), ("ANN", "took 17 coats.", "none")],
)
def test_an_age_counts_only_where_it_is_printed_with_the_name(tmp_path, name, body, age):
    found = trials(tmp_path, sitting(f"{body} {GUILTY} Aged 17.", name))
    assert found["defendant_age"].fillna("none").tolist() == [age]


def test_pleas_and_joint_trials_are_left_out_and_unheard_ones_can_be_predicted(tmp_path):
    plea = GUILTY.replace("/>", '/><interp type="verdictSubcategory" value="pleadedGuilty"/>')
    for body in (plea, f'<persName type="defendantName">BO</persName>{GUILTY}', "No verdict yet."):
        assert trials(tmp_path, sitting(body)).empty
    assert trials(tmp_path, sitting("No verdict yet."), unheard=True)["example_id"].tolist() == ["t1"]


def test_the_sample_repeats_and_gives_no_verdict_away(tmp_path):
    for name in "ab":
        write_sample(tmp_path / name)
    assert [p.read_bytes() for p in sorted((tmp_path / "a").iterdir())] == [
        p.read_bytes() for p in sorted((tmp_path / "b").iterdir())
    ]
    rows = pd.concat(map(read_sitting, (tmp_path / "a").glob("*.xml")))
    assert not rows["text"].str.contains("GUILTY|Aged|Transported").any()
    known = rows["defendant_age"].notna().groupby(rows["label"].to_numpy()).mean()
    assert abs(known["guilty"] - known["not guilty"]) < 0.06


def test_entities_are_neither_fetched_nor_expanded(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    external = f'<!DOCTYPE TEI.2 [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    assert "private" not in trials(tmp_path, sitting(f"&x; {GUILTY}", prologue=external))["text"][0]
    nested = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    with pytest.raises(UserError, match="not well-formed"):
        trials(tmp_path, sitting(f"&e9; {GUILTY}", prologue=f'<!DOCTYPE TEI.2 [<!ENTITY e0 "ha">{nested}]>'))


def test_a_stray_byte_loses_no_story(tmp_path):
    (tmp_path / "a.sgm").write_bytes(STORY * 2)
    stories = read_stories(tmp_path / "a.sgm", ("corn", "ship"))
    assert stories.to_numpy().tolist() == [["7", "MAIZE <UP>", "Prices ü rose.", "corn", "train"]] * 2


def test_truncated_files_are_named(tmp_path):
    with pytest.raises(UserError, match=r"sitting\.xml is not well-formed"):
        trials(tmp_path, sitting(GUILTY)[:-20])
    (tmp_path / "a.sgm").write_bytes(STORY + STORY[:-30])
    with pytest.raises(UserError, match="story 2 is cut short"):
        read_stories(tmp_path / "a.sgm", ())


@given(
    st.integers(0, 300), st.integers(0, 30), st.binary(max_size=6) | st.sampled_from([b"<", b"</rs>", b"&#0;", b'"'])
)
def test_damaged_markup_gives_rows_or_a_message(tmp_path_factory, place, removed, added):
    path = tmp_path_factory.getbasetemp() / "damaged"
    whole = sitting(f"took a coat. {GUILTY}").encode()
    path.write_bytes(whole[:place] + added + whole[place + removed :])
    with suppress(UserError):
        assert not any(re.search("GUILTY", text) for text in read_sitting(path)["text"])
    path.write_bytes(STORY[:place] + added + STORY[place + removed :])
    with suppress(UserError):
        assert len(read_stories(path, ("corn",))) == 1
