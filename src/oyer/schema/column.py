"""The settings with which a column's cells are parsed."""

from typing import Literal

from pydantic import Field

from oyer.settings import Settings

TaskKind = Literal["binary", "multiclass", "multilabel", "regression"]


class Spelling(Settings):
    """How to read `1,234`, `01/02/2024` and `01/02/50`. `century` is the first year that two digits can mean."""

    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    century: int | None = Field(None, ge=1000, le=9000)

    @property
    def stated(self) -> dict[str, object]:
        return self.model_dump(include=set(Spelling.model_fields), exclude_none=True)


class Column(Spelling):
    """Learned from the training rows, and then frozen.

    `thousands` is whether the values run high enough for `1,234` to be one. `kept` are the words for a gap, such as
    `na`, that are categories here. A column with `inputs` is derived from those by a plug-in.
    """

    kind: str
    thousands: bool = True
    unit: str | None = None
    kept: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None
