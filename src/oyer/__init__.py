"""Oyer finds the best classifier for a data set, and can show why."""

import os
from typing import TYPE_CHECKING, Any

# Both libraries read these when they are imported, and child processes inherit them.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["DVC_NO_ANALYTICS"] = "1"

from oyer.errors import UserError

if TYPE_CHECKING:
    from oyer.api import Result, fit, load

__all__ = ["Result", "UserError", "fit", "load"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the command line starts without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'oyer' has no attribute {name!r}")
    from oyer import api

    return getattr(api, name)
