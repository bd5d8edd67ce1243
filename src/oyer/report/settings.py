"""The `report` section of params.yaml."""

from pydantic import Field

from oyer.settings import Settings


class ReportSettings(Settings):
    title: str | None = None
    drivers: int = Field(15, ge=1, le=40)
    mistakes: int = Field(10, ge=0, le=50)
