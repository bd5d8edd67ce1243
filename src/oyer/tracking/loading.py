"""Logged models, loaded as any MLflow user would. `python -m` on this module answers rows in a fresh process."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
import yaml
from mlflow.models import Model

from oyer.errors import UserError
from oyer.storage import check_format
from oyer.tracking.store import quietly


def read_description(folder: Path) -> Model:
    """`Model.load` would take the path for a URI."""
    return Model.from_dict(yaml.load((folder / "MLmodel").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def read_metadata(folder: Path) -> dict[str, Any]:
    """What Oyer noted about the model; nothing if it is someone else's."""
    metadata = dict(read_description(folder).metadata or {})
    check_format(metadata.get("oyer_format", 0), f"The model in {folder}")
    return metadata if "oyer_format" in metadata else {}


def load_model(folder: Path) -> Any:
    # Compiled copies of the bundled code would be written into the store.
    previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        with quietly():
            return mlflow.pyfunc.load_model(str(folder), suppress_warnings=True)
    finally:
        sys.dont_write_bytecode = previous


def fresh_answers(folder: Path, records: pd.DataFrame) -> pd.DataFrame:
    rows, answers = folder.with_suffix(".rows"), folder.with_suffix(".answers")
    records.to_parquet(rows)
    command = [sys.executable, "-P", "-m", __name__, str(folder), str(rows), str(answers)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(
            f"The new model does not load in a fresh process, so the champion stays:\n{done.stderr[-1500:]}"
        )
    return pd.read_parquet(answers)


if __name__ == "__main__":
    load_model(Path(sys.argv[1])).predict(pd.read_parquet(sys.argv[2])).to_parquet(sys.argv[3])
