"""Files that each hold some columns of the same rows, aligned by line."""

from pathlib import Path

import numpy as np
import pandas as pd

from oyer.datasets.declaration import File
from oyer.errors import UserError
from oyer.readers.files import text_blocks
from oyer.readers.layout import Layout
from oyer.readers.names import column_key, select_columns
from oyer.readers.table import open_table


def read_aligned(layout: Layout, identifier: str | None, folder: Path, files: list[File]) -> pd.DataFrame:
    tables = [_read(layout, identifier, folder / file.path, file.column) for file in files]
    columns: dict[str, pd.Series] = {}
    for file, table in zip(files, tables, strict=True):
        if len(table) != len(tables[0]):
            raise UserError(
                f"{file.path} has {len(table):,} rows and {files[0].path} has {len(tables[0]):,}. "
                "They must hold the same examples in the same order."
            )
        for name in table:
            if not columns.setdefault(name, table[name]).equals(table[name]):
                raise UserError(f"{file.path} and {files[0].path} differ in {name}, so their rows are not aligned.")
    return pd.DataFrame(columns)


def _read(layout: Layout, identifier: str | None, path: Path, column: str | None) -> pd.DataFrame:
    if column is None:
        return open_table(path, layout).whole()
    if column == identifier:
        return pd.DataFrame({column: [word for _, text in text_blocks(path, "utf-8") for word in text.split()]})
    batches = open_table(path, Layout(layout.target, vector=column))
    return pd.concat([b if column in b else _pack(b, layout.target, column, path) for b in batches], ignore_index=True)


def _pack(table: pd.DataFrame, target: str, column: str, path: Path) -> pd.DataFrame:
    """A table with a column per feature, in libsvm form counting from 1."""
    labels = select_columns(table, [target], path)
    names = [name for name in table if column_key(name) != column_key(target) and not name.startswith("Unnamed: ")]
    try:
        matrix = table[names].to_numpy(dtype=object).astype(float)
    except ValueError as error:
        raise UserError(f"{path} must hold only numbers: {error}.") from None
    vectors = [" ".join(f"{i + 1}:{row[i]:.9g}" for i in np.flatnonzero(row)) for row in matrix]
    return labels.assign(**{column: vectors})
