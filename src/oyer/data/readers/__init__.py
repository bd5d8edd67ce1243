"""Readers turn files into tables of raw cells. A dataset's `reader` names one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from oyer.data.dataset import SPLITS, Dataset, File, Split
from oyer.data.readers.aligned import read_aligned
from oyer.data.readers.grid import Layout
from oyer.data.readers.proceedings import read_sitting
from oyer.data.readers.reuters import read_stories
from oyer.data.readers.table import read_table, stream_table
from oyer.data.sources import local_files, matching


def read_files(dataset: Dataset, folder: Path, files: list[File]) -> dict[Split, pd.DataFrame]:
    """The rows of each split that has any file."""
    if dataset.reader == "reuters":
        stories = pd.concat([read_stories(folder / file.path, dataset.classes) for file in files])
        return {split: stories[stories["split"] == split].reset_index(drop=True) for split in ("train", "test")}
    by_split = {split: found for split in SPLITS if (found := [file for file in files if file.split == split])}
    if dataset.reader == "aligned":
        return {split: read_aligned(dataset, folder, found) for split, found in by_split.items()}

    def read(file: File) -> pd.DataFrame:
        path = folder / file.path
        return read_sitting(path) if dataset.reader == "proceedings" else read_table(path, Layout.of(dataset))

    with ThreadPoolExecutor(2) as threads:
        return {split: pd.concat(threads.map(read, found), ignore_index=True) for split, found in by_split.items()}


def stream_new_rows(dataset: Dataset, path: Path) -> Iterator[pd.DataFrame]:
    """Rows to predict, a batch at a time: from a table, or from a file or folder in the dataset's own form."""
    if dataset.reader == "aligned" and path.is_dir():
        files = tuple(file for file in dataset.files if file.split == "eval")
        yield read_aligned(dataset, path, local_files(dataset.model_copy(update={"files": files}), path))
        return
    for file in matching(path, dataset.pattern or "*") if path.is_dir() else [path]:
        if dataset.reader == "proceedings" and file.suffix.lower() == ".xml":
            yield read_sitting(file, unheard=True)
        elif dataset.reader == "reuters" and file.suffix.lower() == ".sgm":
            yield read_stories(file, dataset.classes)
        else:
            yield from stream_table(file, Layout.of(dataset))
