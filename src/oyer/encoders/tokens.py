"""A pretrained model's own tokens, for the family that fine-tunes it. A row ends in -1s."""

from typing import Any, Self

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.embedding import documents
from oyer.encoders.encoder import CELL_BYTES, Encoder, Style
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.text_model import TextModel
from oyer.schema.schema import Schema

MOST_TOKENS = 128


def _ends(ids: list[int], room: int) -> list[list[int]]:
    """The start and the end of a long text, which say most."""
    return [ids if len(ids) <= room else ids[: room - room // 3] + ids[-(room // 3) :]]


class Tokens(Encoder):
    about = "the text as a pretrained model reads it"
    takes = ("text",)
    needs_model = is_dense = True
    only_style = "tokens"

    @classmethod
    def prepare(
        cls, part: Part, table: pd.DataFrame, schema: Schema, done: set[Key], model: TextModel | None
    ) -> dict[Key, Any]:
        if not model or (key := ("tokens", *part.columns)) in done:
            return {}
        found = np.full((len(table), MOST_TOKENS), -1, dtype=np.float32)
        for row, (ids,) in zip(found, model.tokens(documents(part, table, schema), _ends, MOST_TOKENS), strict=True):
            row[: len(ids)] = ids
        return {key: found}

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        return MOST_TOKENS

    @classmethod
    def fit_bytes(cls, part: Part, rows: Rows, vectors: Vectors | None, style: Style) -> int:
        return CELL_BYTES * len(rows) * MOST_TOKENS

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        return self

    def transform(self, rows: Rows) -> np.ndarray:
        return np.asarray(rows.get("tokens", *self.part.columns))


ENCODER = Tokens
