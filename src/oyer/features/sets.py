"""Feature sets: named lists of encoders over columns. `a+b` is the union of two."""

from typing import Any

from oyer.data.dataset import Dataset, Kind, Part, column_key
from oyer.errors import UserError, choices, listing, quote
from oyer.features.bag import Bag
from oyer.features.encoder import Encoder, Style
from oyer.features.glove import Glove
from oyer.features.margins import Margins
from oyer.features.misc import Misc
from oyer.features.vector import Vector
from oyer.settings import Settings

ENCODERS: dict[str, tuple[type[Encoder], tuple[Kind, ...]]] = {
    "bow": (Bag, ("text", "counts")),
    "tfidf": (Bag, ("text", "counts")),
    "glove": (Glove, ("text",)),
    "misc": (Misc, ("number", "quantity", "category", "list", "date")),
    "vector": (Vector, ("vector", "counts")),
}


class UnavailableError(Exception):
    """The data cannot supply a feature set. The message is the reason."""


class FeatureSet(Settings):
    name: str
    parts: tuple[Part, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.columns))

    @property
    def is_signed(self) -> bool:
        return any(part.encoder in ("glove", "vector") or part.svd for part in self.parts)


def resolve(name: str, dataset: Dataset) -> FeatureSet:
    """The feature set with its columns filled in. Raises UnavailableError if the data lacks them."""
    parts = [found for part in dataset.parts_of(name) for found in _with_columns(part, dataset)]
    return FeatureSet(name=name, parts=tuple(dict.fromkeys(parts)))


def _with_columns(part: Part, dataset: Dataset) -> list[Part]:
    kinds = ENCODERS[part.encoder][1]
    features = dataset.features
    for name in part.columns:
        if name not in dataset.columns and name not in dataset.optional:
            raise UserError(f"A feature set has the column {quote(name)}. {choices(name, dataset.columns)}")
        if name in features and features[name] not in kinds:
            raise UserError(f"{part.encoder} cannot encode {quote(name)}, whose kind is {features[name]}.")
    every = [name for name, kind in features.items() if kind in kinds and (part.encoder, kind) != ("vector", "counts")]
    columns = sorted((name for name in part.columns or every if name in features), key=column_key)
    if not columns and part.otherwise:
        return _with_columns(part.otherwise, dataset)
    if not columns:
        wanted = f"column {listing(part.columns)}" if part.columns else f"column of kind {' or '.join(kinds)}"
        raise UnavailableError(f"the data has no {wanted}")
    # Text columns are joined into one document. Two columns of vectors would share indices, so each stands alone.
    alone = [(name,) for name in columns if features[name] in ("counts", "vector")]
    together = tuple(name for name in columns if (name,) not in alone)
    return [part.model_copy(update={"columns": names, "otherwise": None}) for names in [together, *alone] if names]


def make_encoders(parts: tuple[Part, ...], style: Style, seed: int = 0, vectors: Any = None) -> list[Encoder]:
    """An encoder for each part. Trees also get the margins of tf-idf and of ready-made vectors."""
    kinds = [ENCODERS[part.encoder][0] for part in parts]
    encoders = [kind(part, kind.effective_style(style), seed, vectors) for kind, part in zip(kinds, parts, strict=True)]
    attributes = next((part for part in parts if part.encoder == "misc"), None)
    texts = [part for part in parts if style == "tree" and part.encoder in ("tfidf", "vector") and not part.svd]
    return encoders + [Margins(part, style, seed, attributes=attributes) for part in texts]
