"""Word vectors in word2vec's or GloVe's text format."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from oyer.errors import UserError
from oyer.readers.files import open_bytes
from oyer.readers.table import DAMAGE


def read_vectors(path: Path) -> pd.DataFrame:
    """A row of float32 numbers for each word, with the lower-case words as the index."""
    try:
        with open_bytes(path) as file:
            has_header = len(file.readline().split()) == 2
        with open_bytes(path) as file:
            table = pd.read_csv(
                file, sep=" ", header=None, skiprows=int(has_header), quoting=csv.QUOTE_NONE, index_col=0,
                dtype={0: str}, keep_default_na=False, na_values=[""],
            )  # fmt: skip
        table = table.dropna(how="all").dropna(axis=1, how="all").astype(np.float32)
        if table.empty or table.isna().any(axis=None):
            raise ValueError("its lines differ in length")
    except (ValueError, *DAMAGE) as error:
        raise UserError(f"`vectors` must have a word and its numbers on each line. {path.name}: {error}") from None
    table.index = table.index.fillna("").str.lower()
    return table[~table.index.duplicated()].rename(columns=str).rename_axis("word")
