"""A table in any of the usual formats, as batches of raw cells."""

import csv
import io
import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import clevercsv
import pandas as pd
import pyarrow as pa
import python_calamine
from pyarrow import parquet

from oyer.data.dataset import column_key
from oyer.data.limits import LIMITS, check_limit
from oyer.data.readers.grid import BATCH_CELLS, POSITIONS, Layout, check_names, tabulate
from oyer.data.readers.libsvm import is_libsvm, stream_libsvm
from oyer.data.readers.text import open_bytes, open_text, suffix
from oyer.data.values import GROUPED, as_typed
from oyer.errors import UserError, quote

QUOTED = re.compile(r'"(?:[^"]|"")*+"')
CELL = "characters in a cell"
DAMAGE = (UnicodeError, EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read_table(path: Path, layout: Layout) -> pd.DataFrame:
    batches = []
    for batch in stream_table(path, layout):
        batches.append(batch)
        check_limit("rows", sum(map(len, batches)), path, "Train on a sample.")
    return pd.concat(batches, ignore_index=True)


def stream_table(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    if not path.is_file():
        raise UserError(f"{path} is not a file. Check the path.")
    read = _text
    if suffix(path) in (".parquet", ".pq"):
        read = _parquet
    elif suffix(path) in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        read = _workbook
    empty = True
    try:
        for batch in read(path, layout):
            check_limit("columns", batch.shape[1], path)
            for name in batch.select_dtypes("str") if len(batch) else ():
                check_limit(CELL, int(batch[name].str.len().fillna(0).max()), f"{path}, column {quote(name)},")
            empty = False
            yield batch
    except (*DAMAGE, python_calamine.CalamineError) as error:
        raise UserError(f"Cannot read {path}: {error}. Save it again, for example as CSV in UTF-8.") from None
    if empty:
        raise UserError(f"{path} is empty.")


def _as_text(value: Any) -> str:
    """A typed 1.234 becomes 1.2340, so that no decimal comma elsewhere can make thousands of it."""
    text = as_typed(value)
    return text + "0" if isinstance(value, float) and GROUPED.fullmatch(text) else text


def _parquet(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    with open_bytes(path) as file:
        table = parquet.ParquetFile(file)
        check_names(table.schema_arrow.names, path)
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        if not layout.known:
            check_limit("rows", table.metadata.num_rows, path, "Train on a sample.")
        for batch in table.iter_batches(max(100, BATCH_CELLS // max(len(names), 20)), columns=names):
            yield batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)


def _workbook(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """The sheet whose top rows hold the most of the expected names; the first of them if several do."""
    with open_bytes(path) as file:
        book = python_calamine.load_workbook(io.BytesIO(file.read()))
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.height]
    if sheets:
        sheet = max(sheets, key=lambda s: layout.matches(map(_as_text, chain(*s.to_python(nrows=40)))))
        rows = (list(map(_as_text, row)) for row in sheet.iter_rows())
        yield from tabulate(enumerate(rows, 1), layout, path)


def _text(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    with open_text(path) as file:
        head = file.readlines(20_000) + list(islice(file, 5))
        filled = [line for line in head if line.strip()]
        lines = chain(head, file)
        if not filled:
            return
        if suffix(path) in (".jsonl", ".ndjson", ".json") or filled[0].lstrip().startswith('{"'):
            yield from _json_lines(lines, path)
        elif suffix(path) in (".libsvm", ".svm", ".svmlight") or is_libsvm(filled[:20]):
            target = "label" if layout.target in POSITIONS else layout.target
            yield from stream_libsvm(lines, target, layout.vector, path)
        else:
            separator = _separator(filled, layout)
            plain = separator == "\t" and _has_even_tabs(path)
            yield from tabulate(_tabbed(lines) if plain else _delimited(lines, separator, path), layout, path)


def _separator(lines: list[str], layout: Layout) -> str:
    if layout.known and layout.matches([lines[0].strip().strip('"')]):
        return "\0"  # A table of one column has no separator, whatever its text holds.
    # The separator that sets off the expected names is the right one, if only one does.
    likely = [
        s for s in ",;\t|" if any(s in line and layout.matches(line.replace('"', "").split(s)) for line in lines[:40])
    ]
    if len(likely) == 1:
        return likely[0]
    dialect = clevercsv.Detector().detect("".join(lines[:100])[:50_000], likely or list(",;\t| "), method="consistency")
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _has_even_tabs(path: Path) -> bool:
    with open_text(path) as file:
        return len({line.count("\t") for line in file if line.strip()}) == 1


def _tabbed(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """With as many tabs on each line, no cell runs over one. A stray quotation mark is then just text."""
    for number, line in enumerate(lines, 1):
        cells = line.rstrip("\n").split("\t")
        if '"' in line:
            cells = [cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell for cell in cells]
        yield number, cells


def _delimited(lines: Iterable[str], separator: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(LIMITS[CELL])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            check_limit(CELL, LIMITS[CELL] + 1, f"{path}, line {start},", "Is a quotation mark left open?")
        raise UserError(
            f"{path}, line {start}: a quoted cell does not end where it should ({error}). "
            'Close its quotation mark, and write one inside it as "".'
        ) from None


def _json_lines(lines: Iterable[str], path: Path) -> Iterator[pd.DataFrame]:
    """A key that a record leaves out is a gap."""
    names: dict[str, str] = {}
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    while batch := list(islice(numbered, 10_000)):
        records = []
        for number, line in batch:
            try:
                record: dict[str, Any] = json.loads(line)
                records.append({names.setdefault(column_key(k), k.strip()): _as_text(v) for k, v in record.items()})
            except (ValueError, AttributeError, RecursionError):
                raise UserError(
                    f"{path}, line {number}: {quote(line.strip())} is not a JSON object. Put one object on each line."
                ) from None
        yield pd.DataFrame(records, columns=list(names.values()), dtype="str")
