"""A pretrained model's vector for the text columns, read as one document."""

from typing import Any, Self

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import CELL_BYTES, Encoder, Style
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.terms import without_words, words_of
from oyer.encoders.text_model import TextModel
from oyer.schema.schema import Schema

# A row's usual length. Beside sparse words, which scale it down, it then counts as much as they do.
LENGTH = 3.0


def documents(part: Part, table: pd.DataFrame, schema: Schema) -> list[str]:
    """The shortest cell comes first, as a title does. Dropped words are gone before the model sees any."""
    dropped = [word.decode() for phrase in schema.dropped_words for word in words_of(phrase)]
    cells = zip(*(table[name].tolist() for name in part.columns), strict=True)
    return [without_words("\n".join(sorted(filter(None, row), key=len)), dropped) for row in cells]


class Embedding(Encoder):
    about = "a pretrained model's vector for the text"
    takes = ("text",)
    needs_model = is_dense = has_margins = margins_only = True

    @classmethod
    def prepare(
        cls, part: Part, table: pd.DataFrame, schema: Schema, done: set[Key], model: TextModel | None
    ) -> dict[Key, Any]:
        key = ("embedding", *part.columns)
        return {key: model.embed(documents(part, table, schema))} if model and key not in done else {}

    @classmethod
    def width(cls, part: Part, rows: Rows, vectors: Vectors | None) -> int:
        return int(rows.prepared["embedding", *part.columns].shape[1])

    @classmethod
    def fit_bytes(cls, part: Part, rows: Rows, vectors: Vectors | None, style: Style) -> int:
        return CELL_BYTES * len(rows) * cls.width(part, rows, vectors)

    @classmethod
    def effective_style(cls, style: Style) -> Style:
        return style if style == "dense" else "linear"

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        values = rows.get("embedding", *self.part.columns)
        length = np.sqrt(values.shape[1]) / 2 if self.style == "dense" else LENGTH
        self.centre_, spread = values.mean(axis=0), float(np.sqrt(values.var(axis=0).sum()))
        self.factor_ = float(length / spread) if spread > 1e-4 else 0.0
        return self

    def transform(self, rows: Rows) -> np.ndarray:
        return np.asarray((rows.get("embedding", *self.part.columns) - self.centre_) * self.factor_)


ENCODER = Embedding
