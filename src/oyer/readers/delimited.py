"""CSV and its kin. Arrow splits the cells. Python's parser, which counts lines, finds the header and any fault."""

import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow

from oyer.errors import UserError, listing
from oyer.readers.layout import HEAD_ROWS, Layout, check_totals, data_rows, find_header
from oyer.readers.limits import LIMITS, LINE

NO_SEPARATOR = "\x1f"


def read(blocks: Iterable[tuple[int, str]], layout: Layout, where: object) -> Iterator[pd.DataFrame]:
    """Arrow splits one block on another thread while the next is decoded."""
    names: list[str] = []
    waiting: list[Future[pd.DataFrame]] = []
    with ThreadPoolExecutor(1) as thread:
        for number, text in blocks:
            if not names:
                separator = _separator(list(islice(filter(str.strip, io.StringIO(text[:500_000])), 100)), layout)
            text, quoted = _plain(text, separator)
            if not names:
                head = list(islice(_rows(text, separator, quoted, number, where), HEAD_ROWS))
                names, start = find_header([cells for _, cells in head], layout, where)
                first = head[start][0] if start < len(head) else text.count("\n") + 2
                number, text = first, f"{text}\n".split("\n", first - 1)[-1]
            waiting.append(thread.submit(_cells, text, separator, quoted, names, number, where))
            if len(waiting) > 1:
                yield data_rows(waiting.pop(0).result())
        last = data_rows(waiting.pop().result())
    number += text.rstrip(f"\n {separator}").count("\n")
    check_totals(last, f"{where}, line {number}")
    yield last


def _separator(lines: list[str], layout: Layout) -> str:
    if not lines or (layout.known and layout.matches([lines[0].strip().strip('"')])):
        return NO_SEPARATOR
    # The separator that sets off the expected names is the right one, if only one does.
    likely = [s for s in ",;\t|" if any(s in r and layout.matches(r.replace('"', "").split(s)) for r in lines[:40])]
    if len(likely) == 1:
        return likely[0]
    import clevercsv

    dialect = clevercsv.Detector().detect("".join(lines)[:50_000], likely or list(",;\t| "), method="consistency")
    return str(dialect.delimiter if dialect and dialect.delimiter else ",")


def _plain(text: str, separator: str) -> tuple[str, bool]:
    """The text without padding after its separators, and whether quotation marks guard its cells."""
    if separator not in "\t ":
        is_padded = f"{separator} " in text[: text.find("\n")]
        return text.replace(f'{separator} "', f'{separator}"') if is_padded else text, True
    lines = [line for line in text.split("\n") if separator in line]
    if separator == "\t" and len({line.count("\t") for line in lines}) == 1 and len(lines) + 2 >= text.count("\n"):
        # With as many tabs on each line, no cell runs over one. A stray quotation mark is then just text.
        return text, False
    if len({len(line.split()) for line in lines[1:]}) == 1:
        # Columns that are lined up with blanks have no empty cell.
        return "\n".join(separator.join(line.split()) for line in text.split("\n")), True
    return text, True


def _rows(text: str, separator: str, quoted: bool, number: int, where: object) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its first line."""
    csv.field_size_limit(LIMITS[LINE])
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, quotechar='"' if quoted else None, strict=True)
    start = number
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield start, cells if quoted else _unquoted(pa.array(cells)).to_pylist()
            start = number + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"{where}, line {start}: a quoted cell does not end where it should ({error}). "
            'Close its quotation mark, and write one inside it as "".'
        ) from None


def _unquoted(cells: pa.Array) -> pa.Array:
    inside = compute.replace_substring(compute.utf8_slice_codeunits(cells, 1, -1), '""', '"')
    return compute.if_else(compute.match_substring_regex(cells, r'^"([^"]|"")*"$'), inside, cells)


def _cells(text: str, separator: str, quoted: bool, names: list[str], number: int, where: object) -> pd.DataFrame:
    content, table = f"{text}\n".encode(), None
    with contextlib.suppress(pa.ArrowInvalid):
        table = arrow.read_csv(
            pa.py_buffer(content),
            arrow.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
            arrow.ParseOptions(
                delimiter=separator,
                quote_char='"' if quoted else False,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(f' \t"{separator}') else "skip",
            ),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    # Arrow lets an open quotation mark swallow the rows after it.
    if table is None or ('"' in text and any(compute.any(compute.match_substring(c, "\n")).as_py() for c in table)):
        for line, cells in _rows(text, separator, quoted, number, where):
            if len(cells) != len(names):
                raise UserError(
                    f"{where}, line {line} has {len(cells)} cells where the table has {len(names)}: "
                    f"{listing(cells, 5)}. Complete or remove the line, and put quotes around any cell that holds the "
                    "separator."
                )
    if table is None:
        raise UserError(f"Cannot split {where} into cells after line {number}. Save it again as CSV.")
    return (table if quoted or '"' not in text else pa.table(list(map(_unquoted, table)), names)).to_pandas()
