"""The largest input that Oyer accepts."""

from oyer.errors import UserError

CELL, LINE = "characters in a cell", "characters in a line"
LIMITS = {"rows": 10_000_000, "columns": 20_000, "classes": 1_000, CELL: 5_000_000, LINE: 20_000_000}


def check_limit(what: str, found: int, where: object, advice: str = "") -> None:
    if found > LIMITS[what]:
        raise UserError(f"{where} has at least {found:,} {what}, and the limit is {LIMITS[what]:,}. {advice}".strip())
