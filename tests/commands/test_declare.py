"""A user's file, as people really save it, gives the clean file's tables or a message that names the cause."""

import csv
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KINDS, table

from oyer.commands.declare import Choices, declare
from oyer.data.limits import LIMITS
from oyer.data.readers.grid import Layout
from oyer.data.readers.table import read_table
from oyer.errors import UserError

FRAME = table(120).replace({"colour": {"red": "rosé"}}).assign(CustomerId=np.arange(120) * 37 % 1009 + 5000)
TEXT = FRAME.to_csv(index=False)


def declared_from(path, content=None, target="label", test=None, **choices):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return declare({"train": path} | ({"test": test} if test else {}), Choices(target, **choices), 0)


def dated(form):
    return FRAME.assign(day=pd.to_datetime(FRAME["day"]).dt.strftime(form)).to_csv(index=False)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("inner.csv", TEXT)


FORMS = {
    "semicolons.csv": FRAME.to_csv(index=False, sep=";", decimal=","),
    "tabs.TSV": FRAME.to_csv(index=False, sep="\t"),
    "pipes.txt": FRAME.to_csv(index=False, sep="|"),
    "quoted.csv": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "spaced.csv": TEXT.replace(",", ", "),
    "bom.csv": TEXT.encode("utf-8-sig"),
    "windows.csv": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "wide.csv": TEXT.encode("utf-16"),
    "empty-rows.csv": TEXT.replace("\n", "\n\n,,,,,,,\n", 3),
    "title.csv": "Customers, by label\n\n" + TEXT,
    "padded-title.csv": "Customers,,,,,,,\n,,,,,,,\n" + TEXT,
    "headers.csv": FRAME.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
    "reversed.csv": FRAME.iloc[:, ::-1].to_csv(index=False),
    "question-marks.csv": FRAME.to_csv(index=False, na_rep="?"),
    "day-first.csv": dated("%d/%m/%Y"),
    "month-first.csv": dated("%m/%d/%Y"),
    "month-names.csv": dated("%d %b %Y"),
    "packed.csv.gz": gzip.compress(TEXT.encode(), mtime=0),
    "packed.csv.xz": lzma.compress(TEXT.encode()),
    "packed.zip": zipped,
    "lines.jsonl": FRAME.to_json(orient="records", lines=True),
    "typed.parquet": FRAME.assign(day=pd.to_datetime(FRAME["day"])).to_parquet,
    "book.xlsx": lambda path: FRAME.assign(day=pd.to_datetime(FRAME["day"])).to_excel(path, index=False, startrow=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_files_tables(tmp_path, name):
    content = FORMS[name]
    if callable(content):
        content = content(tmp_path / name)
    expected, found = declared_from(tmp_path / "clean.csv", TEXT)[1], declared_from(tmp_path / name, content)[1]
    for split in ("train", "test"):
        pd.testing.assert_frame_equal(
            found.splits[split].rename(columns=str.lower), expected.splits[split], check_like=True
        )


def test_columns_task_metric_and_feature_sets_are_worked_out(tmp_path):
    frame = FRAME.assign(RowNumber=range(1, 121), n=range(120), code=[f"K{i * 7919:x}" for i in range(120)], blank="")
    content, tables = declared_from(tmp_path / "churn.csv", frame.to_csv())
    identifiers = dict.fromkeys(["Unnamed: 0", "CustomerId", "RowNumber", "n", "code"], "identifier")
    assert content["columns"] == KINDS | identifiers | {"age": "number", "blank": "ignored"}
    assert [content[key] for key in ("name", "id", "task", "metric")] == ["churn", "CustomerId", "binary", "accuracy"]
    assert content["default_feature_sets"] == ["bow", "tfidf", "misc", "bow+misc", "tfidf+misc"]
    assert set(tables.splits["test"]["example_id"]) < set(FRAME["CustomerId"].astype(str))


@pytest.mark.parametrize(
    ("labels", "choices", "task", "metric"),
    [
        ([1, 2, 3], {}, "multiclass", "accuracy"),
        ([1, 2, 3], {"metric": "mae"}, "regression", "neg_mean_absolute_error"),
        ([1, 2, 3], {"task": "regression"}, "regression", "neg_mean_absolute_error"),
        (np.arange(60) * 7, {}, "regression", "neg_mean_absolute_error"),
        (np.arange(40) * 7, {"task": "classification"}, "multiclass", "accuracy"),
        (["ok"] * 19 + ["fraud"], {}, "binary", "f1"),
        (["a", "b", "a;b", "b;c"], {}, "multilabel", "f1_micro"),
    ],
)
def test_the_task_is_guessed_and_can_be_overridden(tmp_path, labels, choices, task, metric):
    text = FRAME.assign(label=np.resize(labels, 120)).to_csv(index=False)
    content, _ = declared_from(tmp_path / "a.csv", text, **choices)
    assert (content["task"], content["metric"]) == (task, metric)


def test_a_file_with_no_header_and_doubled_tabs(tmp_path):
    lines = [f"{i / 7:.3f}\t{chr(9) * (i % 5 == 0)}{i * i % 11}\t'{i % 2 * 2 - 1}'" for i in range(60)]
    content, tables = declared_from(tmp_path / "seeds.txt", "\n".join(lines), "last")
    assert content["header"] == ["x1", "x2", "label"]
    assert len(tables.splits["train"]) + len(tables.splits["test"]) == 60
    assert set(tables.dataset.classes) == {"'-1'", "'1'"}


def test_stray_quotation_marks_in_tab_separated_text_are_text(tmp_path):
    texts = ['"Hi" she said', '"never closed', "plain words", 'a 5" nail']
    (tmp_path / "messages").write_text("".join(f"{'ham' if i % 2 else 'spam'}\t{texts[i % 4]}\n" for i in range(40)))
    assert read_table(tmp_path / "messages", Layout("first"))["x1"].tolist() == texts * 10


def test_a_junk_first_line_is_passed_over(tmp_path):
    rows = FRAME[["size", "colour", "label"]].to_csv(index=False, header=False)
    (tmp_path / "b.test").write_text("|1x3 Cross validator\n" + rows)
    assert len(declared_from(tmp_path / "a.data", rows, "last", tmp_path / "b.test")[1].splits["test"]) == 120


def test_libsvm_is_known_by_its_content(tmp_path):
    content, tables = declared_from(tmp_path / "a.txt", "".join(f"{i % 2} 1:{i} 5:0.5\n" for i in range(30)), "first")
    assert content["columns"] == {"features": "vector"}
    assert tables.dataset.classes == ("0", "1")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", TEXT.replace("label", "lable"), "no column 'label'. Did you mean 'lable'"),
        (
            "a.csv",
            FRAME.assign(label="x").rename(columns={"label": "y"}).replace("x", "label").to_csv(),
            "no column 'label'",
        ),
        ("a.csv", "pay;label\n" + "950;a\n1.250;b\n" * 9, "'1.250' has a mark that may be for decimals or thousands"),
        ("a.csv", "\n\n", "a.csv is empty"),
        ("a.csv", "x,label\n", "a header and no rows"),
        ("a.csv", FRAME.assign(label="yes").to_csv(index=False), r"a single class \('yes'\)"),
        ("a.csv", TEXT + "1,2\n", "line 122 has 2 cells where the table has 8"),
        ("a.csv", TEXT + '1,2,"open', "line 122: a quoted cell does not end"),
        ("a.csv", TEXT + "Total,9,,,,,,\n", "a row of totals"),
        ("a.csv", TEXT.replace("age", "Size", 1), "more than one column named 'size'"),
        (
            "a.csv",
            FRAME.assign(day=np.resize(["01/02/2024", "03/04/2024"], 120)).to_csv(index=False),
            "day or the month first",
        ),
        ("a.csv", "x,label\n" + "".join(f"{i % 7},c{i}\n" for i in range(1500)), "classes, and the limit is 1,000"),
        ("a.csv", "label," + ",".join(f"c{i}" for i in range(20_001)), "columns, and the limit is 20,000"),
        ("a.csv", TEXT + "x" * 5_000_001, "characters in a cell, and the limit is 5,000,000"),
        ("a.csv.gz", gzip.compress(TEXT.encode(), mtime=0)[:-40], "Cannot read"),
        ("a.parquet", TEXT, "Cannot read"),
        ("a.xlsx", TEXT, "Cannot read"),
        ("a.jsonl", '{"label": 1}\n[2]\n', "line 2: .* is not a JSON object"),
        ("a.libsvm", "1 1:1\n0 2:x\n", "line 2: '2:x' is not in libsvm form"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_a_message_that_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        declared_from(tmp_path / name, content)


def test_too_many_rows_and_a_test_file_that_lacks_a_column(tmp_path, monkeypatch):
    FRAME.drop(columns="colour").to_csv(tmp_path / "test.csv", index=False)
    with pytest.raises(UserError, match=r"test\.csv has no column 'colour'"):
        declared_from(tmp_path / "a.csv", TEXT, test=tmp_path / "test.csv")
    monkeypatch.setitem(LIMITS, "rows", 100)
    with pytest.raises(UserError, match="120 rows, and the limit is 100"):
        declared_from(tmp_path / "a.csv")


CELL = st.text("ab ,;|\t\"'\né", max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator):
    path, frame = tmp_path_factory.getbasetemp() / "written.csv", pd.DataFrame(rows, columns=["a", "b", "label"])
    frame.to_csv(path, index=False, sep=separator)
    assert read_table(path, Layout("label")).to_numpy().tolist() == frame.to_numpy().tolist()
