"""The `tune` section of params.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from oyer.settings import Settings

Balance = Literal["none", "weights", "oversample", "undersample"]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class TuneSettings(Settings):
    families: Names = Field(("random_forest", "gradient_boosting", "logistic_regression", "svm"), min_length=1)
    feature_sets: Names | None = Field(None, min_length=1)
    metric: str | None = None
    folds: int | None = Field(None, ge=2, le=100)
    trials: PositiveInt | None = None
    time_budget: PositiveFloat | None = None
    balance: Annotated[tuple[Balance, ...], BeforeValidator(_listed)] = Field(("none",), min_length=1)
    fixed: dict[str, dict[str, Any]] = {}
    ensemble: bool = True
    keep_trial_models: bool = False
    workers: int | None = Field(None, ge=1, le=512)
    scheduler: str | None = None
