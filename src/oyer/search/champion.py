"""The champion rule: from facts to a decision with its reason. When in doubt, the holder stays."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from scipy.special import ndtri

from oyer.errors import listing
from oyer.evaluation.metrics import METRICS, Answers, squared_error_name
from oyer.evaluation.resampling import Resampler
from oyer.evaluation.wording import metric_title, number, score_text

# The chance that a winner which is no better clears the margin, before its selection is allowed for.
FALSE_PROMOTIONS = 0.1
# Standard errors by which a lead in squared error is beyond both chance and selection.
CLEAR_LEAD = 3.29
SAMPLED_CELLS = 4_000_000
Ground = Literal["first", "same", "pinned", "unscored", "dropped", "ablation", "leak", "better", "not better"]


@dataclass(frozen=True)
class Winner:
    """`corrected` is its cross-validated score, less what that owes to its selection among many trials."""

    version: str
    score: float
    corrected: float
    leaks: tuple[str, ...] = ()
    is_experiment: bool = False


@dataclass(frozen=True)
class Holder:
    """`score` is on this run's folds, or NaN with the reason in `failure`. `margin` is what chance could add to a lead.

    `dropped` is what it needs and the project has dropped, and `recorded` its score when it was registered.
    It `disobeys` the columns in which the project now wants the answer monotone. Its squared error is
    `behind` the winner's by so many standard errors.
    """

    version: str
    pinned: bool = False
    dropped: tuple[str, ...] = ()
    disobeys: tuple[str, ...] = ()
    recorded: str = ""
    score: float = math.nan
    failure: str = ""
    margin: float = 0.0
    behind: float = 0.0
    leaks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ruling:
    ground: Ground
    reason: str

    @property
    def crowns(self) -> bool:
        return self.ground in ("first", "dropped", "better")


def margin(resampler: Resampler, winner: Answers, holder: Answers) -> float:
    """The lead in out-of-fold score that chance seldom gives one of two equally good models."""
    samples = min(1000, max(50, SAMPLED_CELLS // winner.values.size))
    return resampler.widening(1 - FALSE_PROMOTIONS) * resampler.standard_errors([winner, holder], samples)[1]


def behind(resampler: Resampler, winner: Answers, holder: Answers) -> float:
    """Squared errors show a better model on fewer rows than a count of right answers does.

    The standard error is taken from the margin, so that it is widened when the units are few.
    """
    smooth = replace(resampler, metric=METRICS[squared_error_name(resampler.task)])
    lead, chance = smooth.score(winner) - smooth.score(holder), margin(smooth, winner, holder)
    return lead / chance * float(ndtri(1 - FALSE_PROMOTIONS)) if chance > 0 else 0.0


def rule(winner: Winner, holder: Holder | None, metric: str) -> Ruling:
    text = partial(score_text, metric, digits=4)
    own = f"Its cross-validated {metric_title(metric)} is {text(winner.score)}"
    if holder is None:
        return Ruling("first", f"{own}, and there was no champion.")
    name = f"version {holder.version}"
    if holder.version == winner.version:
        return Ruling("same", f"{own}.")
    if holder.pinned:
        return Ruling("pinned", f"{own}, but {name} was chosen by hand.")
    if holder.dropped:
        both = f"{own}. Version {holder.version} had {holder.recorded}, and needs {listing(holder.dropped)}"
        if winner.is_experiment:
            return Ruling("ablation", f"{both}, which only this experiment drops.")
        return Ruling("dropped", f"{both}, which the project has dropped.")
    if holder.disobeys:
        both = (
            f"{own}. Version {holder.version} had {holder.recorded}, and is not monotone in {listing(holder.disobeys)}"
        )
        if winner.is_experiment:
            return Ruling("ablation", f"{both}, which only this experiment asks for.")
        return Ruling("dropped", f"{both}, as the project now asks.")
    if math.isnan(holder.score):
        return Ruling(
            "unscored", f"{own}, but {name} could not be scored on these folds: {holder.failure.rstrip('.')}."
        )
    both = (
        f"{own}, or {text(winner.corrected)} after allowing for its selection, against {text(holder.score)} for {name}"
    )
    if winner.leaks and not holder.leaks:
        return Ruling("leak", f"{both}. But it uses {listing(winner.leaks)}, which the audit suspects of a leak.")
    if min(winner.corrected, winner.score) - holder.score > holder.margin:
        return Ruling("better", f"{both} on the same folds.")
    if winner.score > holder.score and holder.behind > CLEAR_LEAD:
        return Ruling("better", f"{both} on the same folds, and its squared error is lower beyond chance.")
    return Ruling("not better", f"{both} on the same folds. It needed a lead of more than {number(holder.margin, 4)}.")
