"""What scikit-learn takes for X (a DataFrame, an array or a sparse matrix) as a table of raw cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from oyer.readers.frame import from_frame
from oyer.schema.schema import guess_kinds
from oyer.schema.vector import ENTRIES

VECTOR = "features"


def _checked(rows: Any) -> Any:
    if isinstance(rows, pd.DataFrame):
        return rows
    if hasattr(rows, "to_pandas"):
        return rows.to_pandas()
    # NumPy would make text of the numbers in a list that also has text.
    if isinstance(rows, list) and np.asarray(rows[:100]).dtype.kind == "U":
        rows = np.array(rows, dtype=object)
    return check_array(rows, accept_sparse="csr", dtype=None, ensure_all_finite=False)


@dataclass(frozen=True)
class Inputs:
    """The form of the training rows. Later rows may come in any form: by name if both have names, or else by place."""

    names: list[str]
    is_named: bool
    is_sparse: bool

    @classmethod
    def of(cls, rows: Any) -> tuple["Inputs", pd.DataFrame, dict[str, str]]:
        """Also the table, and its columns' kinds. An array of numbers has no codes or identifiers."""
        rows = _checked(rows)
        is_named = isinstance(rows, pd.DataFrame) and all(isinstance(name, str) for name in rows.columns)
        names = list(rows.columns) if is_named else [f"x{place}" for place in range(rows.shape[1])]
        inputs = cls(names, is_named, sparse.issparse(rows))
        table = inputs.table(rows, "Oyer")
        if inputs.is_sparse:
            return inputs, table, {VECTOR: "vector"}
        is_plain = isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf"
        return inputs, table, dict.fromkeys(table, "number") if is_plain else guess_kinds(table)

    def table(self, rows: Any, owner: str) -> pd.DataFrame:
        rows = _checked(rows)
        if self.is_named and isinstance(rows, pd.DataFrame) and all(isinstance(name, str) for name in rows.columns):
            return from_frame(rows, "X")
        if rows.shape[1] != len(self.names):
            raise ValueError(
                f"X has {rows.shape[1]} features, but {owner} is expecting {len(self.names)} features as input."
            )
        if self.is_sparse:
            matrix = sparse.csr_matrix(rows, dtype=float)
            entries = np.empty(matrix.nnz, ENTRIES)
            entries["index"], entries["value"] = matrix.indices + 1, np.nan_to_num(matrix.data).clip(-1e30, 1e30)
            return pd.DataFrame({VECTOR: np.fromiter(np.split(entries, matrix.indptr[1:-1]), object, matrix.shape[0])})
        frame = pd.DataFrame(rows.toarray() if sparse.issparse(rows) else rows).infer_objects()
        return from_frame(frame.set_axis(self.names, axis=1), "X")
