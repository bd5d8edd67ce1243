"""Oyer finds the best model for a table or a set of texts, and can show why."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# Both libraries read these when they are imported, and child processes inherit them.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DVC_NO_ANALYTICS"] = "1"

from oyer.errors import UserError

if TYPE_CHECKING:
    from oyer.api.estimators import OyerClassifier, OyerRegressor
    from oyer.api.fit import Result, fit, load, monitor
    from oyer.families.family import Family

__all__ = ["Family", "OyerClassifier", "OyerRegressor", "Result", "UserError", "fit", "load", "monitor"]
_MODULES = {"Family": "families.family", "OyerClassifier": "api.estimators", "OyerRegressor": "api.estimators"}


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command line starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'oyer' has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, 'api.fit')}"), name)
