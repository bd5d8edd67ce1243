"""Parquet. Columns keep their own types."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from oyer.readers.files import open_bytes
from oyer.readers.layout import Layout
from oyer.readers.limits import check_limit
from oyer.readers.names import check_names

BATCH_CELLS = 2_000_000


def read(path: Path, layout: Layout) -> Iterator[pd.DataFrame]:
    with open_bytes(path) as file:
        table = parquet.ParquetFile(file, coerce_int96_timestamp_unit="us")
        names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
        check_names(names, path)
        check_limit("columns", len(names), path)
        if not layout.known:
            check_limit("rows", table.metadata.num_rows, path, "Train on a sample.")
        for batch in table.iter_batches(max(100, BATCH_CELLS // max(len(names), 20)), columns=names):
            yield pa.table(list(map(_plain, batch.columns)), names).to_pandas(
                integer_object_nulls=True, date_as_object=False
            )


def _plain(column: pa.Array) -> pa.Array:
    """A dictionary of anything but text is only a way to store it."""
    if pa.types.is_dictionary(column.type) and column.type.value_type not in (pa.string(), pa.large_string()):
        return column.dictionary_decode()
    return column
