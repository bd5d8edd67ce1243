"""The `tune` section of params.yaml."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from oyer.settings import Names, Settings, listed

Balance = Literal["none", "weights", "oversample", "undersample"]
DEFAULT_FAMILIES = ("random_forest", "gradient_boosting", "logistic_regression", "svm", "deep_network", "kernel_ridge")


def _typed(value: Any) -> Any:
    """A fixed setting's YAML text, as the number or truth value that it spells."""
    for read in (int, float, {"true": True, "false": False}.__getitem__) if isinstance(value, str) else ():
        with suppress(ValueError, KeyError):
            return read(value)
    return value


class TuneSettings(Settings):
    families: Names = Field(DEFAULT_FAMILIES, min_length=1)
    feature_sets: Names | None = Field(None, min_length=1)
    metric: str | None = None
    folds: int | None = Field(None, ge=2, le=100)
    trials: PositiveInt | None = None
    time_budget: PositiveFloat | None = None
    balance: Annotated[tuple[Balance, ...], BeforeValidator(listed)] = Field(("none",), min_length=1)
    fixed: dict[str, dict[str, Annotated[Any, BeforeValidator(_typed)]]] = {}
    ensemble: bool = True
    keep_trial_models: bool = False
    workers: int | None = Field(None, ge=1, le=512)
    scheduler: str | None = None
