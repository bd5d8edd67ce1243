"""One thing that the audit has to say."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    kind: str
    column: str | None
    message: str
    serious: bool = False
    score_without: float | None = None
