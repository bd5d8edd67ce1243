"""Runs of two to five characters, weighted by how rare they are. Each column has its own.

They serve where words do not: misspellings, inflections, compounds, and scripts without spaces.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.bow import Bag
from oyer.encoders.encoder import ENTRY_BYTES, Style
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.terms import MIXER, Terms, count_codes, stack, words_of
from oyer.encoders.text_model import TextModel
from oyer.schema.schema import Schema

LENGTHS = range(2, 6)
MOST_RUNS = 50_000
# A long text has words enough, so only its start is read.
MOST_CHARACTERS = 500
BATCH = 2000


class Characters(Bag):
    about = "runs of two to five characters"
    takes = ("text", "category", "list")
    by_name_only = ("category", "list")
    default = "extra"
    uses_idf = True
    has_margins = margins_only = is_apart = True

    @classmethod
    def prepare(
        cls, part: Part, table: pd.DataFrame, schema: Schema, done: set[Key], model: TextModel | None
    ) -> dict[Key, Any]:
        found: dict[Key, Any] = {}
        for name in (name for name in part.columns if ("characters", name) not in done):
            codes, texts = pd.factorize(table[name])
            dropped = schema.dropped_words if schema.kinds[name] == "text" else ()
            found["characters", name] = count_runs([*texts.tolist(), ""], dropped)[codes]
        return found

    @classmethod
    def fit_bytes(cls, part: Part, rows: Rows, vectors: Vectors | None, style: Style) -> int:
        return int(ENTRY_BYTES * sum(terms.counts.nnz for terms, _ in cls.counted(part, rows)))

    @classmethod
    def counted(cls, part: Part, rows: Rows) -> list[tuple[Terms, int]]:
        return [(rows.get("characters", name), MOST_RUNS) for name in part.columns]


def count_runs(texts: Sequence[str], dropped: Sequence[str]) -> Terms:
    return stack([_count_batch(texts[start : start + BATCH], dropped) for start in range(0, len(texts), BATCH)])


def _count_batch(texts: Sequence[str], dropped: Sequence[str]) -> Terms:
    """A run lies within one word and the spaces around it."""
    unwanted = {word for phrase in dropped for word in words_of(phrase)}
    kept = ([word for word in words_of(text[: 2 * MOST_CHARACTERS]) if word not in unwanted] for text in texts)
    lines = [f" {b' '.join(words).decode()[:MOST_CHARACTERS]} " for words in kept]
    points = np.frombuffer("".join([*lines, " " * LENGTHS[-1]]).encode("utf-32-le"), dtype="<u4").astype(np.uint64)
    count, is_letter = len(points) - LENGTHS[-1], points != ord(" ")
    hashes, is_whole = np.zeros((count, len(LENGTHS)), dtype=np.uint64), np.zeros((count, len(LENGTHS)), dtype=bool)
    run, is_inside = points[:count], np.ones(count, dtype=bool)
    for place, length in enumerate(LENGTHS):
        hashes[:, place] = run = run * MIXER + points[length - 1 : count + length - 1]
        is_whole[:, place] = is_inside if place else is_letter[:count] | is_letter[1 : count + 1]
        is_inside = is_inside & is_letter[length - 1 : count + length - 1]
    ends = np.append(0, is_whole.sum(axis=1).cumsum())[np.cumsum([0, *map(len, lines)])]
    codes, keys = pd.factorize(hashes[is_whole])
    return count_codes(ends, codes, keys, None)


ENCODER = Characters
