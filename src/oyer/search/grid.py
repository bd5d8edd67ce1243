"""The pairs of family and feature set that the settings ask for, and why some cannot run."""

from oyer.data.dataset import Dataset
from oyer.errors import UserError
from oyer.families import check_family, family_names, get_family
from oyer.features.sets import FeatureSet, UnavailableError, resolve
from oyer.search.problem import Problem
from oyer.search.records import BASELINE
from oyer.search.settings import TuneSettings

NO_FEATURES = FeatureSet(name="none", parts=())


def chosen_families(settings: TuneSettings) -> list[str]:
    names = family_names() if "all" in settings.families else settings.families
    for name in [*names, *settings.fixed]:
        check_family(name)
    return [name for name in dict.fromkeys(names) if name != BASELINE]


def chosen_feature_sets(dataset: Dataset, names: tuple[str, ...]) -> tuple[list[FeatureSet], dict[str, str]]:
    """The feature sets that the data supplies, and the reason for each that it does not."""
    found, reasons = [], {}
    for name in dict.fromkeys(names):
        try:
            found.append(resolve(name, dataset))
        except UnavailableError as reason:
            reasons[name] = str(reason)
    if not found:
        listed = "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
        raise UserError(f"No feature set can be built ({listed}). Change tune.feature_sets, or the columns' kinds.")
    return found, reasons


def obstacle(problem: Problem, name: str, feature_set: FeatureSet) -> str | None:
    """Why the family cannot run on the feature set, if it cannot."""
    family = get_family(name)
    if problem.task.kind not in family.tasks:
        return f"{name} does not do {problem.task.kind}"
    if family.style == "counts" and feature_set.is_signed:
        return f"{name} needs counts, and {feature_set.name} can be negative"
    if problem.vectors is None and any(part.encoder == "glove" for part in feature_set.parts):
        return "there are no word vectors"
    return family.unsuited(problem.shape(feature_set))
