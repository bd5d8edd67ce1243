"""What a study asks of each trial beyond its family's own settings, and the trials that it starts with."""

from oyer.encoders.derived import DERIVED
from oyer.encoders.sets import FeatureSet, get_encoder
from oyer.families.family import Family, Params, Shape, Trial
from oyer.models.model import POWERS
from oyer.search.portfolio import PORTFOLIO


def has_attributes(feature_set: FeatureSet) -> bool:
    return any(get_encoder(part.encoder).tabular for part in feature_set.parts)


def ask_features(trial: Trial, family: Family, shape: Shape, is_table: bool) -> None:
    """Which features to learn in the fold, and the scale of a skewed target."""
    if family.derives and is_table:
        trial.suggest_categorical("derived", DERIVED)
    if family.derives and shape.skewed:
        trial.suggest_categorical("target", POWERS)


def first_trials(name: str, family: Family, shape: Shape, is_table: bool) -> list[Params]:
    """For a plain table, the family's part of the portfolio; then its own guesses."""
    learned = [family.sized(params, shape) for own, params in PORTFOLIO if own == name and is_table and not shape.wide]
    usual = {"derived": "levels", "target": "plain"} if family.derives else {}
    return [*learned, *(usual | guess for guess in family.guesses(shape))] or [{}]
