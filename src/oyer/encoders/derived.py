"""The features that a trial may ask to have learned from a table's columns, inside each fold."""

from collections.abc import Iterable

import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.arithmetic import Arithmetic
from oyer.encoders.characters import Characters
from oyer.encoders.contrasts import Contrasts
from oyer.encoders.encoder import Encoder
from oyer.encoders.margins import Margins
from oyer.encoders.rows import Rows
from oyer.encoders.targets import Targets
from oyer.schema.schema import Schema

DERIVED = ("none", "levels", "arithmetic", "both")
LEAST_SPELT_LEVELS, LEAST_SPELT_LETTERS, MOST_SPELT_ROWS = 100, 8, 200_000


def spelt_part(table: pd.DataFrame, schema: Schema, columns: Iterable[str]) -> Part:
    """The categories whose spelling may say something, such as job titles: many levels, and those in words."""

    def is_spelt(name: str) -> bool:
        levels = pd.Series(table[name].dropna().unique(), dtype="str")
        return len(levels) >= LEAST_SPELT_LEVELS and levels.str.count(r"[^\d\s.,-]").mean() >= LEAST_SPELT_LETTERS

    names = [name for name in columns if schema.form(name) == "levels" and len(table) <= MOST_SPELT_ROWS]
    return Part(encoder="characters", columns=tuple(filter(is_spelt, names)))


def derived_encoders(part: Part, derived: str, rows: Rows, seed: int) -> list[Encoder]:
    """`rows` have the characters of the spelt categories."""
    found: list[Encoder] = []
    if derived in ("levels", "both"):
        found.append(Targets(part, "dense", seed))
        if spelt := tuple(name for name in part.columns if ("characters", name) in rows.prepared):
            characters = Characters(Part(encoder="characters", columns=spelt), "linear", seed)
            found.append(Margins(characters, None, is_text=False))
    if derived in ("arithmetic", "both"):
        found += [Arithmetic(part, "dense", seed), Contrasts(part, "dense", seed)]
    return found
