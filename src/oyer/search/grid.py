"""The pairs of family and feature set that the settings ask for, and why some cannot run."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import optuna

from oyer.encoders.sets import FeatureSet, FeatureSets, UnavailableError, get_encoder
from oyer.errors import UserError, choices, listing, quote
from oyer.families.family import Family, Shape
from oyer.families.fixed import Fixed
from oyer.search.data import TrainingData
from oyer.search.memory import too_large
from oyer.search.plugins import Plugins
from oyer.search.records import BASELINE, StudyResult
from oyer.search.settings import DEFAULT_FAMILIES, TuneSettings
from oyer.search.space import ask_features
from oyer.storage import digest

FINE_TUNING = "transformer"
NO_FEATURES = FeatureSet(name="none", parts=())


@dataclass(frozen=True)
class Grid:
    """`pairs` starts with the baseline. `key` names the search before it has run."""

    pairs: list[tuple[str, FeatureSet]]
    skipped: list[StudyResult]
    key: str

    @classmethod
    def of(
        cls, data: TrainingData, feature_sets: list[FeatureSet], unavailable: dict[str, str], settings: TuneSettings
    ) -> "Grid":
        pairs, skipped = [(BASELINE, NO_FEATURES)], []
        for family in chosen_families(settings, data.plugins, data.text_model is not None):
            skipped += [StudyResult(family=family, feature_set=name, note=why) for name, why in unavailable.items()]
            for features in (found for found in feature_sets if reads(data.plugins.family(family), found)):
                shortage = None if settings.scheduler else too_large(data, family, features)
                if data.plugins.family(family).seconds and not (data.plan.is_joint or settings.folds):
                    shortage = "the time budget is too short for it"
                if reason := obstacle(data, family, features) or shortage:
                    skipped.append(StudyResult(family=family, feature_set=features.name, note=reason))
                else:
                    pairs.append((family, features))
        work = [data.key(family, features, features.name) for family, features in pairs]
        return cls(
            pairs, skipped, digest(data.scoring_key, work, settings.model_dump(exclude={"workers", "scheduler"}))
        )


def reads(family: Family, feature_set: FeatureSet) -> bool:
    """A text model's tokens are for the family that fine-tunes it, which takes nothing else."""
    styles = [get_encoder(part.encoder).only_style for part in feature_set.parts]
    return styles == [family.style] if family.style == "tokens" else not any(styles)


def chosen_families(settings: TuneSettings, plugins: Plugins, has_text_model: bool = False) -> list[str]:
    """By default, the usual ones, the user's own and, for a text model, its fine-tuning."""
    names = plugins.family_names if "all" in settings.families else settings.families
    more = [*plugins.families, *[FINE_TUNING] * has_text_model]
    names = [*names, *more] if names in (DEFAULT_FAMILIES, DEFAULT_FAMILIES[:4]) else names
    for name in [*names, *settings.fixed]:
        plugins.family(name)
    return [name for name in dict.fromkeys(names) if name != BASELINE]


def chosen_feature_sets(known: FeatureSets, names: tuple[str, ...]) -> tuple[list[FeatureSet], dict[str, str]]:
    """The feature sets that the data supplies, and the reason for each that it does not."""
    found, reasons = [], {}
    for name in dict.fromkeys(names):
        try:
            found.append(known.resolve(name))
        except UnavailableError as reason:
            reasons[name] = str(reason)
    if not found:
        listed = "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
        raise UserError(f"No feature set can be built ({listed}). Change tune.feature_sets, or the columns' kinds.")
    return found, reasons


def obstacle(data: TrainingData, name: str, feature_set: FeatureSet) -> str | None:
    """Why the family cannot run on the feature set, if it cannot."""
    family = data.plugins.family(name)
    if data.task.kind not in family.tasks:
        return f"{name} does not do {data.task.kind}"
    if family.style == "counts" and feature_set.is_signed:
        return f"{name} needs counts, and {feature_set.name} can be negative"
    if not family.monotone and (columns := data.constrained(feature_set)):
        return f"it cannot be made monotone in {listing(columns)}"
    if data.vectors is None and feature_set.needs_vectors:
        return "there are no word vectors"
    return family.unsuited(data.shape(feature_set))


def check_fixed(name: str, family: Family, fixed: dict[str, Any], shapes: list[Shape]) -> None:
    """Each fixed setting must be one that the family asks for, given the others, and of a type that it takes."""
    asked: set[str] = set()
    for shape in shapes:
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        for guess in [*family.guesses(shape), *[{}] * 5]:
            study.enqueue_trial(guess)
            settings = Fixed(fixed, study.ask(), family.aliases)
            try:
                with warnings.catch_warnings(action="ignore"):
                    family.build(settings, shape)
                    ask_features(settings, family, replace(shape, skewed=True), is_table=True)
            except (TypeError, ValueError) as error:
                raise UserError(f"tune.fixed.{name} has a value that the family cannot take: {error}.") from None
            asked |= set(settings.params)
    if wrong := next((key for key in fixed if key not in asked), None):
        raise UserError(
            f"tune.fixed.{name} has the key {quote(wrong)}, which does nothing. {choices(wrong, sorted(asked))}"
        )
