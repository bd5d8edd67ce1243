"""Feature sets: named lists of encoders over columns. `a+b` is the union of two."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.derived import derived_encoders
from oyer.encoders.encoder import Encoder, Style
from oyer.encoders.margins import Margins
from oyer.encoders.rows import Key, Rows, Vectors
from oyer.encoders.text_model import TextModel
from oyer.errors import UserError, choices, listing, quote
from oyer.readers.names import column_key
from oyer.schema.schema import Schema
from oyer.settings import Settings
from oyer.storage import defined_in, modules_defining


def encoder_names() -> tuple[str, ...]:
    return modules_defining("encoders", "ENCODER")


def get_encoder(name: str) -> type[Encoder]:
    if name not in encoder_names():
        raise UserError(f"There is no encoder {quote(name)}. {choices(name, encoder_names())}")
    encoder: type[Encoder] = defined_in("encoders", name, "ENCODER")
    return encoder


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
        return any(get_encoder(part.encoder).is_signed(part) for part in self.parts)

    @property
    def needs_vectors(self) -> bool:
        return any(get_encoder(part.encoder).needs_vectors for part in self.parts)


@dataclass(frozen=True)
class FeatureSets:
    """Finds feature sets by name. `defined` are the dataset's own, which may name its `idle` columns in vain."""

    schema: Schema
    defined: Mapping[str, tuple[Part, ...]] = field(default_factory=dict)
    idle: Collection[str] = ()
    text_model: TextModel | None = None

    def resolve(self, name: str) -> FeatureSet:
        """The feature set with its columns filled in. Raises UnavailableError if the data lacks them."""
        known = {encoder: (Part(encoder=encoder),) for encoder in encoder_names()} | dict(self.defined)
        names = [name] if name in known else [found.strip() for found in name.split("+")]
        if wrong := next((found for found in names if found not in known), None):
            raise UserError(f"There is no feature set {quote(wrong)}. {choices(wrong, known)} Join several with +.")
        parts = [filled for found in names for part in known[found] for filled in self._with_columns(part)]
        return FeatureSet(name=name, parts=tuple(dict.fromkeys(parts)))

    def _with_columns(self, part: Part) -> list[Part]:
        encoder, kinds = get_encoder(part.encoder), self.schema.kinds
        for name in part.columns:
            if name not in kinds and name not in self.idle:
                raise UserError(f"A feature set has the column {quote(name)}. {choices(name, kinds)}")
            if name in kinds and kinds[name] not in encoder.takes:
                raise UserError(f"{part.encoder} cannot encode {quote(name)}, whose kind is {kinds[name]}.")
        columns = sorted((name for name in part.columns or _taken(encoder, kinds) if name in kinds), key=column_key)
        if not columns and part.otherwise:
            return self._with_columns(part.otherwise)
        if not columns:
            wanted = listing(part.columns) if part.columns else f"of kind {' or '.join(encoder.takes)}"
            raise UnavailableError(f"the data has no column {wanted}")
        if encoder.needs_model:
            if self.text_model is None:
                raise UnavailableError("`embeddings` names no text model")
            part = part.model_copy(update={"model": self.text_model.key})
        # Text columns are joined into one document. Two columns of vectors would share indices, so each stands alone.
        alone = [(name,) for name in columns if kinds[name] in ("counts", "vector")]
        together = tuple(name for name in columns if (name,) not in alone)
        part = encoder.completed(part)
        return [part.model_copy(update={"columns": names, "otherwise": None}) for names in [together, *alone] if names]


def _taken(encoder: type[Encoder], kinds: Mapping[str, str]) -> list[str]:
    return [name for name, kind in kinds.items() if kind in encoder.takes and kind not in encoder.by_name_only]


def default_feature_sets(kinds: Mapping[str, str]) -> list[str]:
    """Each encoder that has a column, and each rival with all the common ones."""
    useful = {name: get_encoder(name).default for name in encoder_names() if _taken(get_encoder(name), kinds)}
    rivals, common, extra = (
        [n for n, found in useful.items() if found == role] for role in ("rival", "common", "extra")
    )
    unions = ["+".join([rival, *common]) for rival in rivals] or ["+".join(common)]
    unions += ["+".join([rivals[-1], *extra, *common])] if rivals and extra else []
    return [name for name in dict.fromkeys([*rivals, *common, *unions]) if name]


def prepare(table: pd.DataFrame, schema: Schema, parts: Iterable[Part], model: TextModel | None = None) -> Rows:
    """Do the row-wise work that these parts need, on a clean table."""
    prepared: dict[Key, Any] = {}
    for part in sorted(parts, key=lambda part: not part.pairs):
        prepared |= get_encoder(part.encoder).prepare(part, table, schema, set(prepared), model)
    return Rows(prepared, len(table))


def make_encoders(
    parts: tuple[Part, ...],
    style: Style,
    derived: str,
    rows: Rows,
    seed: int = 0,
    vectors: Vectors | None = None,
    monotone: Collection[str] = (),
) -> list[Encoder]:
    """An encoder for each part; for trees, the margins of those that have them; and any that are `derived`.

    A `monotone` column goes into nothing that is learned from the label.
    """

    def make(part: Part, style: Style) -> Encoder:
        encoder = get_encoder(part.encoder)
        return encoder(part, encoder.effective_style(style), seed, vectors)

    tables = (part for part in parts if get_encoder(part.encoder).tabular)
    free = (p.model_copy(update={"columns": tuple(n for n in p.columns if n not in monotone)}) for p in tables)
    attributes = next((part for part in free if part.columns), None)
    wide = [part for part in parts if style == "tree" and get_encoder(part.encoder).has_margins and not part.svd]
    alone = [part for part in wide if get_encoder(part.encoder).margins_only]
    beside = {part: make(attributes, "linear") for part in wide if attributes and part not in alone}
    margins = [Margins(make(part, "linear"), beside.get(part)) for part in wide]
    learned = derived_encoders(attributes, derived, rows, seed) if attributes else []
    return [*(make(part, style) for part in parts if part not in alone), *margins, *learned]
