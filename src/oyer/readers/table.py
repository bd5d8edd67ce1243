"""A table in any of the usual formats, as batches of raw cells."""

import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from oyer.errors import UserError
from oyer.readers import delimited, json_lines, libsvm, parquet, workbook
from oyer.readers.files import guess_encoding, suffix, text_blocks
from oyer.readers.layout import POSITIONS, Layout
from oyer.readers.limits import check_limit
from oyer.readers.names import match_names

DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException, CalamineError)


@dataclass(frozen=True)
class Table:
    """An opened file. `encoding` and `sheet` are as stated or guessed, where the format has them."""

    path: Path
    batches: Iterator[pd.DataFrame]
    encoding: str | None = None
    sheet: str | None = None

    def __iter__(self) -> Iterator[pd.DataFrame]:
        with _reading(self.path):
            if (first := next(self.batches, None)) is None:
                raise UserError(f"{self.path} is empty.")
            yield from chain([first], self.batches)

    def whole(self) -> pd.DataFrame:
        return stack(self, self.path)


def stack(frames: Iterable[pd.DataFrame], where: object) -> pd.DataFrame:
    """One under another. A column takes the spelling of the first frame that has it."""
    found: list[pd.DataFrame] = []
    for frame in frames:
        spelt = match_names(found[0], frame) if found else {}
        others = {theirs: ours for ours, theirs in spelt.items() if theirs != ours}
        found.append(frame.rename(columns=others) if others else frame)
        check_limit("rows", sum(map(len, found)), where, "Train on a sample.")
    return pd.concat(found, ignore_index=True)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise UserError(f"Cannot read {path} as text: {error}. Name its encoding with --encoding.") from None
    except DAMAGE as error:
        raise UserError(f"Cannot read {path}: {error}. Save it again, for example as CSV in UTF-8.") from None


def open_table(path: Path, layout: Layout) -> Table:
    if not path.is_file():
        raise UserError(f"{path} is not a file. Check the path.")
    with _reading(path):
        if suffix(path) in (".parquet", ".pq"):
            return Table(path, parquet.read(path, layout))
        if suffix(path) in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            sheet, frame = workbook.read(path, layout)
            return Table(path, iter([frame]), sheet=sheet)
        encoding = layout.encoding or guess_encoding(path, layout.likely_encoding)
        return Table(path, _text(path, layout, encoding), encoding)


def _text(path: Path, layout: Layout, encoding: str) -> Iterator[pd.DataFrame]:
    rest = text_blocks(path, encoding)
    first = next(rest, (1, ""))
    blocks, lines = chain([first], rest), first[1].lstrip().split("\n", 20)[:20]
    if not lines[0]:
        return
    if suffix(path) in (".jsonl", ".ndjson", ".json") or lines[0].startswith('{"'):
        yield from json_lines.read(blocks, path)
    elif suffix(path) in (".libsvm", ".svm", ".svmlight") or libsvm.is_libsvm(lines):
        yield from libsvm.read(blocks, "label" if layout.target in POSITIONS else layout.target, layout.vector, path)
    else:
        yield from delimited.read(blocks, layout, path)
