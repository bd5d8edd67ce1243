"""A dataset's files as tables of raw cells, by the reader that it names."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from oyer.datasets.aligned import read_aligned
from oyer.datasets.declaration import SPLITS, Declaration, File, Split
from oyer.datasets.sources import local_files, matching
from oyer.readers.layout import Layout
from oyer.readers.names import select_columns
from oyer.readers.proceedings import read_sitting
from oyer.readers.reuters import read_stories
from oyer.readers.table import open_table, stack


@dataclass(frozen=True)
class Raw:
    """One split's cells. `where` names them in messages, and the rest is what was found in their first file."""

    cells: pd.DataFrame
    where: str
    encoding: str | None = None
    sheet: str | None = None


def layout_of(declared: Declaration) -> Layout:
    vector = next((name for name, kind in declared.columns.items() if kind in ("counts", "vector")), "features")
    return Layout(declared.target, tuple(declared.columns), declared.header, vector, encoding=declared.encoding)


def read_file(path: Path, layout: Layout, where: str) -> Raw:
    table = open_table(path, layout)
    return Raw(table.whole(), where, table.encoding, table.sheet)


def read_files(declared: Declaration, folder: Path, files: list[File]) -> dict[Split, Raw]:
    """The rows of each split that has any file."""
    if declared.reader == "reuters":
        stories = pd.concat([read_stories(folder / file.path, declared.classes) for file in files])
        found = {split: stories[stories["split"] == split].reset_index(drop=True) for split in SPLITS[:2]}
        return {split: Raw(cells, f"The {split} data") for split, cells in found.items()}

    def read(file: File) -> Raw:
        if declared.reader == "proceedings":
            return Raw(read_sitting(folder / file.path), file.path)
        return read_file(folder / file.path, replace(layout_of(declared), sheet=file.sheet), file.path)

    raw = {}
    for split in SPLITS:
        own = [file for file in files if file.split == split]
        where = own[0].path if len(own) == 1 else f"The {split} data"
        if own and declared.reader == "aligned":
            raw[split] = Raw(read_aligned(layout_of(declared), declared.id, folder, own), where)
        elif own:
            with ThreadPoolExecutor(2) as threads:
                parts = list(threads.map(read, own))
            for part in parts if len(parts) > 1 else ():
                select_columns(part.cells, [n for n in declared.features if n not in declared.optional], part.where)
            raw[split] = replace(parts[0], cells=stack((part.cells for part in parts), where), where=where)
    return raw


def stream_new_rows(declared: Declaration, path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    """Rows to predict, a batch at a time: from a table, or from a file or folder in the dataset's own form."""
    if declared.reader == "aligned" and path.is_dir():
        files = tuple(file for file in declared.files if file.split == "eval")
        yield read_aligned(layout, declared.id, path, local_files(declared.model_copy(update={"files": files}), path))
        return
    for file in matching(path, declared.pattern or "*") if path.is_dir() else [path]:
        if declared.reader == "proceedings" and file.suffix.lower() == ".xml":
            yield read_sitting(file, unheard=True)
        elif declared.reader == "reuters" and file.suffix.lower() == ".sgm":
            yield read_stories(file, declared.classes)
        else:
            yield from open_table(file, layout)
