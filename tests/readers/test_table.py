"""A user's file, as people really save it, gives the clean file's tables or a message that names the cause."""

import csv
import gzip
import json
import lzma
import tracemalloc
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from support import KINDS, planned, table, whole

from oyer.errors import UserError
from oyer.readers import files
from oyer.readers.layout import Layout
from oyer.readers.limits import LIMITS
from oyer.readers.table import open_table

FRAME = table(120).replace({"colour": {"red": "rosé"}}).assign(CustomerId=np.arange(120) * 37 % 1009 + 5000)
TEXT = FRAME.to_csv(index=False)


def declared_from(path, content=None, target="label", test=None, **choices):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    plan = planned(path, target, test, **choices)
    return plan.project.declared.model_dump(mode="json"), plan.tables


def read_table(path, layout):
    return open_table(path, layout).whole()


def dated(form):
    return FRAME.assign(day=pd.to_datetime(FRAME["day"]).dt.strftime(form)).to_csv(index=False)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("__MACOSX/._inner.csv", "junk")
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
    "two-headers.csv": TEXT.replace("\n", "\n" + TEXT.partition("\n")[0] + "\n", 3),
    "units.csv": TEXT.replace("\n", "\nmm,years,,,,,,\n", 1),
    "serial-days.csv": FRAME.assign(day=(pd.to_datetime(FRAME["day"]) - pd.Timestamp("1899-12-30")).dt.days).to_csv(
        index=False
    ),
    "old-mac.csv": TEXT.replace("\n", "\r"),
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
    assert [content[key] for key in ("name", "id", "task", "metric")] == ["nowhere", "CustomerId", "binary", "accuracy"]
    assert content["default_feature_sets"] == [
        "bow",
        "tfidf",
        "misc",
        "bow+misc",
        "tfidf+misc",
        "tfidf+characters+misc",
    ]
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
    assert set(tables.task.classes) == {"'-1'", "'1'"}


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
    assert tables.task.classes == ("0", "1")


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
        ("a.csv", "price,cut,n,label\n3,0,0,a\n1,250,,3,b\n", "line 3 has 5 cells where the table has 4"),
        ("a.csv", 'x,label\n1,"a\n2,b\n3,"a\n4,b\n', "line 2: a quoted cell does not end"),
        ("a.csv", TEXT + '1,2,"open', "line 122: a quoted cell does not end"),
        ("a.csv", TEXT + "Total,9,,,,,,\n", "a row of totals"),
        ("a.csv", TEXT.replace("age", "size", 1), "more than one column named 'size'"),
        (
            "a.csv",
            FRAME.assign(day=np.resize(["01/02/2024", "03/04/2024"], 120)).to_csv(index=False),
            "day or the month first",
        ),
        ("a.csv", "x,label\n" + "".join(f"{i % 7},c{i}\n" for i in range(1500)), "classes, and the limit is 1,000"),
        ("a.csv", "label," + ",".join(f"c{i}" for i in range(20_001)), "columns, and the limit is 20,000"),
        (
            "a.csv",
            TEXT + "1,2,a,b,2024-01-01," + "x" * 5_000_001 + ",no,1",
            "characters in a cell, and the limit is 5,000,000",
        ),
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


def test_blocks_end_between_rows_and_faults_keep_their_line(tmp_path, monkeypatch):
    frame = FRAME.assign(note=FRAME["note"].str.replace(" ", '\n"', n=2))
    frame.to_csv(tmp_path / "a.csv", index=False)
    expected = read_table(tmp_path / "a.csv", Layout("label"))
    monkeypatch.setattr(files, "BLOCK", 700)
    pd.testing.assert_frame_equal(read_table(tmp_path / "a.csv", Layout("label")), expected)
    with pytest.raises(UserError, match="line 362 has 2 cells"):
        declared_from(tmp_path / "b.csv", frame.to_csv(index=False) + "1,2\n")


def test_a_zip_of_two_tables_names_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.csv.zip", "w") as archive:
        for name in ("march.csv", "april.csv"):
            archive.writestr(name, TEXT)
    with pytest.raises(UserError, match=r"2 files \('march.csv', 'april.csv'\)"):
        declared_from(tmp_path / "a.csv.zip")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "źródło śnieg Wrocław gęś"),
        ("cp1250", "Plzeň Třebíč žlutý kůň"),
        ("cp949", "사과 바나나 인천 광주"),
        ("cp932", "東京都 大阪府 正常 不良"),
        ("cp1251", "Москва Казань верно ложно"),
        ("cp1252", "España José Málaga niño"),
        ("cp1252", "£5x £7x crème red"),
    ],
)
def test_a_windows_encoding_is_read_as_typed_and_named(tmp_path, encoding, words):
    frame = pd.DataFrame({"x": np.arange(60) / 7, "label": np.resize(words.split(), 60)})
    frame.to_csv(tmp_path / "a.csv", index=False, encoding=encoding)
    plan = planned(tmp_path / "a.csv")
    assert set(plan.tables.task.classes) == set(words.split())
    assert f"{encoding} (--encoding)" in plan.decisions


def test_a_stated_encoding_wins_and_a_wrong_one_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes(TEXT.encode("cp850"))
    assert "rosé" in set(whole(planned(tmp_path / "a.csv", encoding="cp850"))["colour"])
    for encoding, message in [("utf-8", "Name its encoding with --encoding"), ("utf-9", "'utf-9' is no encoding")]:
        with pytest.raises(UserError, match=message):
            planned(tmp_path / "a.csv", encoding=encoding)


def test_utf8_after_a_long_start_in_ascii(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "SNIFFED_BYTES", 1000)
    (tmp_path / "a.csv").write_text("x,label\n" + "plain,a\n" * 500 + "café,b\n", encoding="utf-8")
    assert read_table(tmp_path / "a.csv", Layout("label"))["x"].iloc[-1] == "café"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book, path


def test_the_visible_sheet_is_read_and_named_unless_another_is_asked_for(tmp_path):
    old, new = ([["x", "label"], *([i + 0.5, i % 2] for i in range(rows))] for rows in (30, 50))
    book, path = workbook(tmp_path / "a.xlsx", Draft=old, Notes=[["read me"]], Final=new)
    book["Draft"].sheet_state = "hidden"
    book.save(path)
    assert (len(whole(planned(path))), len(whole(planned(path, sheet="draft")))) == (50, 30)
    assert "'Final' (--sheet)" in planned(path).decisions
    with pytest.raises(UserError, match=r"no sheet 'Finale'\. Did you mean 'Final'"):
        planned(path, sheet="Finale")


def test_a_merged_cell_fills_its_rows_and_a_merged_header_is_named(tmp_path):
    rows = [["Sales"], ["region", "x", "label"], *(["north" if i < 10 else "south", i + 0.5, i % 2] for i in range(20))]
    book, path = workbook(tmp_path / "a.xlsx", Sales=rows)
    for cells in ("A1:C1", "A3:A12", "A13:A22"):
        book["Sales"].merge_cells(cells)
    book.save(path)
    assert whole(planned(path))["region"].tolist() == ["north"] * 10 + ["south"] * 10
    book["Sales"].merge_cells("A2:B2")
    book.save(path)
    with pytest.raises(UserError, match="the header 'region' is a merged cell"):
        planned(path)


def test_parquets_own_types_are_read(tmp_path):
    days = [datetime(2024, 1, 1 + i % 20) for i in range(39)] + [datetime(9999, 12, 31)]
    columns = {
        "stamp": pa.array(days, pa.timestamp("us")),
        "coded": pa.array([day.date() for day in days]).dictionary_encode(),
        "spelt": pa.array([str(day.date()) for day in days]).dictionary_encode(),
        "price": pa.array([Decimal(i * i) / 8 for i in range(40)], pa.decimal128(20, 10)),
        "nested": pa.array([{"a": i} for i in range(40)]),
        "tags": pa.array([["a", "b"][: i % 3] for i in range(40)]),
        "label": pa.array([Decimal(i % 2) for i in range(40)], pa.decimal128(20, 10)),
    }
    parquet.write_table(pa.table(columns), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    plan = planned(tmp_path / "a.parquet")
    assert list(plan.project.declared.columns.values()) == ["date", "date", "date", "number", "ignored", "list"]
    assert [whole(plan)[name].iloc[-1].date() for name in ("stamp", "coded", "spelt")] == [date(9999, 12, 31)] * 3
    assert (whole(plan)["price"][3], plan.tables.task.classes) == (1.125, ("0", "1"))
    assert "'nested'  ignored, not used" in plan.decisions


def test_json_keys_in_another_case_are_one_column_unless_a_record_has_both(tmp_path):
    lines = [{"Age": 1, "d": 2, "D": 3, "label": "a"}, {"AGE": 4, "D": 6, "d": 5, "Label": "b"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert read_table(tmp_path / "a.jsonl", Layout("label")).to_numpy().tolist() == [[1, 2, 3, "a"], [4, 5, 6, "b"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", lambda: "".join(f'{{"k{i}":1}}\n' for i in range(50_000)).encode(), "columns, and the limit is"),
        ("a.jsonl", lambda: "".join(f'{{"k{i}":1}}\n' for i in range(15_000)).encode(), "each record has few"),
        ("a.csv.gz", lambda: gzip.compress(b"x" * 10_000_000, 1) * 400, "characters in a line, and the limit is"),
    ],
    ids=["many keys", "sparse keys", "one line of 4 GB"],
)
def test_a_small_file_that_would_fill_the_memory_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content())
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match=message):
            planned(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 300_000_000
    finally:
        tracemalloc.stop()
