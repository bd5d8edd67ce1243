"""What MLflow loads to serve a model. It runs from the model's own copy of the code."""

import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from oyer.archive import PACKAGE, STORED, loads
from oyer.datasets.hub import TEXT_MODEL
from oyer.encoders.sets import encoder_names
from oyer.errors import UserError
from oyer.predictor.answering import Answering, Extras
from oyer.readers.frame import check_cells, from_frame, from_records
from oyer.readers.names import select_columns
from oyer.schema import kind_names
from oyer.storage import package_path

WHERE = "The input"


@contextmanager
def _shown_to_the_client() -> Iterator[None]:
    """The server hides the text of any other exception."""
    try:
        yield
    except UserError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from None


class Served:
    def __init__(self, predictor: Answering) -> None:
        self.predictor = predictor
        if "mlflow.pyfunc.scoring_server.app" in sys.modules:
            _keep_cells_as_sent(sys.modules["mlflow.pyfunc.scoring_server"])

    def get_raw_model(self) -> Answering:
        return self.predictor

    def predict(self, records: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        with _shown_to_the_client():
            extras = Extras((params or {}).get("reasons", 0), (params or {}).get("interval") or None)
            answers = self.predictor.respond(records, WHERE, extras=extras, strict=True)[0]
        # JSON has no NaN.
        return answers.astype(object).where(answers.notna(), None) if extras.reasons else answers


def _keep_cells_as_sent(server: Any) -> None:
    """The server guesses types before a model sees a request: in CSV, `NA` becomes a gap and `1.250` a decimal.

    It also matches names only to the letter, and takes a record that spells them otherwise for gaps. It has no hook
    for this, so in its own process its two parsers are replaced.
    """
    parse_json: Callable[..., Any] = server.infer_and_parse_data

    def inputs(frame: pd.DataFrame, schema: Any) -> pd.DataFrame:
        names = schema.input_names()
        frame = select_columns(from_frame(frame, WHERE), names, WHERE) if len(frame) else pd.DataFrame(columns=names)
        for name in names:
            check_cells(frame[name], WHERE)
        return frame

    def from_csv(csv_input: Any, schema: Any) -> pd.DataFrame:
        with _shown_to_the_client():
            try:
                cells = pd.read_csv(csv_input, header=None, dtype="str", keep_default_na=False, skip_blank_lines=False)
            except ValueError as error:
                raise UserError(f"{WHERE} is not CSV with a header: {error}") from None
            rows = cells[1:] if cells.shape[1] == 1 else cells[1:].dropna(how="all")
            return inputs(rows.set_axis(cells.iloc[0], axis=1), schema)

    def from_json(data: dict[str, Any], schema: Any) -> Any:
        records = data.get("dataframe_records")
        with _shown_to_the_client():
            if len(data) == 1 and isinstance(records, list) and all(isinstance(record, dict) for record in records):
                return inputs(from_records(records, schema.input_names(), WHERE), schema)
            return inputs(parse_json(data), schema) if "dataframe_split" in data else parse_json(data, schema)

    server.parse_csv_input, server.infer_and_parse_data = from_csv, from_json


def _load_pyfunc(path: str) -> Served:
    # Other models in this process will share this copy of the code, perhaps after its folder is gone.
    encoder_names()
    kind_names()
    for package in STORED:
        for module in pkgutil.iter_modules([str(package_path(package))], f"{PACKAGE}.{package}."):
            importlib.import_module(module.name)
    return Served(loads(Path(path).read_bytes(), True, Path(path).parents[1] / TEXT_MODEL))
