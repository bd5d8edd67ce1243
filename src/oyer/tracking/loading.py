"""Logged models, loaded as any MLflow user would. `python -m` on this module answers rows in a fresh process."""

import json
import logging
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model

from oyer.errors import UserError
from oyer.search.records import Candidate
from oyer.storage import check_format


class Loaded:
    """`columns` has the kind of each column that the model needs."""

    def __init__(self, uri: str) -> None:
        metadata = read_metadata(uri)
        self.columns: dict[str, Any] = json.loads(metadata["columns"])
        # Compiled copies of the bundled code would be written into the store.
        previous, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            self.model = mlflow.pyfunc.load_model(uri, suppress_warnings=True)
        finally:
            sys.dont_write_bytecode = previous

    def predict(self, records: pd.DataFrame) -> pd.DataFrame:
        try:
            answers: pd.DataFrame = self.model._model_impl.predict(records)
        except MlflowException as error:
            raise UserError(error.message) from None
        return answers


def read_metadata(uri: str) -> dict[str, Any]:
    metadata = Model.load(uri).metadata or {}
    if "oyer_format" not in metadata:
        raise UserError(f"The model at {uri} was not made by Oyer.")
    check_format(metadata["oyer_format"], f"The model at {uri}")
    return dict(metadata)


def read_candidate(uri: str) -> Candidate:
    return Candidate.parse(json.loads(read_metadata(uri)["candidate"]), f"The description of {uri}")


@contextmanager
def fresh_answers(folder: Path, records: pd.DataFrame) -> Iterator[Callable[[], pd.DataFrame]]:
    """Start a process that loads the model and answers the records. Yield a function that waits for the answers."""
    rows, answers = folder.with_suffix(".rows"), folder.with_suffix(".answers")
    records.to_parquet(rows)
    command = [sys.executable, "-P", "-m", __name__, str(folder), str(rows), str(answers)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:

        def wait() -> pd.DataFrame:
            errors = process.communicate()[1]
            if process.returncode:
                raise UserError(
                    f"The new model does not load in a fresh process, so the champion stays:\n{errors[-1500:]}"
                )
            return pd.read_parquet(answers)

        try:
            yield wait
        finally:
            process.kill()


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    Loaded(sys.argv[1]).model.predict(pd.read_parquet(sys.argv[2])).to_parquet(sys.argv[3])
