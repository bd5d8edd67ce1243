"""Excel and OpenDocument sheets. Cells keep their own types."""

import io
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import python_calamine

from oyer.errors import UserError, choices, quote
from oyer.readers.files import open_bytes, suffix
from oyer.readers.layout import HEAD_ROWS, Layout, check_totals, data_rows, find_header
from oyer.readers.names import match_names


def _shown(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def read(path: Path, layout: Layout) -> tuple[str, pd.DataFrame]:
    """The name and table of the stated sheet, or else of the first visible one with the most of the expected names."""
    with open_bytes(path) as file:
        book = python_calamine.load_workbook(io.BytesIO(file.read()))
    names = [s.name for s in book.sheets_metadata if s.visible == python_calamine.SheetVisibleEnum.Visible]
    if layout.sheet and not (names := list(match_names([layout.sheet], book.sheet_names).values())):
        raise UserError(f"{path} has no sheet {quote(layout.sheet)}. {choices(layout.sheet, book.sheet_names)}")
    merging = suffix(path) != ".ods"
    if not (
        sheets := [sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=merging)).height]
    ):
        raise UserError(f"{path} is empty.")
    sheet = max(sheets, key=lambda s: layout.matches(map(_shown, chain(*s.to_python(nrows=HEAD_ROWS)))))
    rows: list[list[Any]] = sheet.to_python()
    filled = [number for number, row in enumerate(rows) if any(str(cell).strip() for cell in row)]
    names, start = find_header([list(map(_shown, rows[number])) for number in filled[:HEAD_ROWS]], layout, path)
    first, (top, left) = filled[start] if filled[start:] else len(rows), sheet.start or (0, 0)
    for (r0, c0), (r1, c1) in sheet.merged_cell_ranges or ():
        r0, c0, r1, c1 = r0 - top, c0 - left, r1 - top, min(c1 - left, len(names) - 1)
        if r0 >= first and 0 <= c0 <= c1:
            for row in rows[r0 : r1 + 1]:
                row[c0 : c1 + 1] = [rows[r0][c0]] * (c1 + 1 - c0)
        elif start and r0 <= filled[start - 1] <= r1 and 0 <= c0 <= c1 and (c1 > c0 or r1 > r0):
            raise UserError(f"{path}: the header {quote(rows[r0][c0])} is a merged cell. Give each column one name.")
    frame = pd.DataFrame(rows[first:], columns=names, dtype=object)
    frame = data_rows(frame.mask(frame == ""))
    check_totals(frame, f"{path}, row {top + filled[-1] + 1}")
    return sheet.name, frame.infer_objects()
