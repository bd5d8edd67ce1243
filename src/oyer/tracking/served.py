"""What MLflow loads to serve a model. It runs from the model's own copy of the code."""

import pickle
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from oyer.errors import UserError
from oyer.predictor import Predictor
from oyer.storage import unpack

PACKAGE = __name__.partition(".")[0]


class OwnCode(pickle.Unpickler):
    """Finds Oyer's classes in this copy of the package, whatever the copy is called."""

    def find_class(self, module: str, name: str) -> Any:
        package, dot, rest = module.partition(".")
        return super().find_class(PACKAGE + dot + rest if package == "oyer" else module, name)


class Served:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def get_raw_model(self) -> Predictor:
        return self.predictor

    def predict(self, records: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        try:
            return self.predictor.predict(records)
        except UserError as error:
            # The server hides the text of any other exception from its client.
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> Served:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="xgboost")
        return Served(unpack(Path(path).read_bytes(), OwnCode))
