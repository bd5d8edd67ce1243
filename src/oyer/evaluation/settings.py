"""The `evaluate` section of params.yaml."""

from pydantic import Field

from oyer.settings import Settings


class EvaluateSettings(Settings):
    samples: int = Field(1000, ge=100, le=100_000)
    alpha: float = Field(0.05, gt=0, lt=1)
