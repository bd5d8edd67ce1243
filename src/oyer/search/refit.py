"""From recipes to predictors, fitted to all the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oyer.encoders.terms import Terms
from oyer.errors import UserError
from oyer.evaluation.calibration import Calibration, Decision
from oyer.predictor.predictor import Member, Predictor
from oyer.schema.schema import Schema
from oyer.search.data import TrainingData
from oyer.search.fits import Fit, Outcome
from oyer.search.records import Candidate, Recipe
from oyer.search.runner import Runner
from oyer.search.scoring import OutOfFold, Scored, every_score, score_blend, scores_on
from oyer.storage import digest, unpack


@dataclass(frozen=True)
class Refit:
    recipe: Recipe
    outcome: Outcome
    calibration: Calibration


@dataclass(frozen=True)
class FinalModel:
    """Refitted recipes with their weights. The models stay packed until the predictor is asked for."""

    data: TrainingData
    refits: Sequence[Refit]
    weights: Sequence[float]
    decision: Decision

    @property
    def candidate(self) -> Candidate:
        return Candidate(recipes=tuple(refit.recipe for refit in self.refits), weights=tuple(self.weights))

    @property
    def schema(self) -> Schema:
        return self.data.schema.only(self.candidate.columns)

    @cached_property
    def key(self) -> str:
        data = self.data
        fits = [data.fit_key(Fit(refit.recipe, None)) for refit in self.refits]
        formulas = [data.plugins.fingerprints.get(("COLUMNS", name)) for name in self.schema.columns]
        return digest(data.scoring_key, fits, list(self.weights), repr(self.schema), repr(data.task), formulas)

    def predictor(self) -> Predictor:
        data, schema, members = self.data, self.schema, []
        for weight, refit in zip(self.weights, self.refits, strict=True):
            encoders, model = unpack(refit.outcome.model)
            members.append(Member(weight, tuple(encoders), model, refit.calibration))
        prepared = [(key, data.rows.get(*key)) for name in self.candidate.columns for key in [("attribute", name)]]
        levels: Any = {key: found.keys for key, found in prepared if isinstance(found, Terms)}
        formulas = {name: data.plugins.columns[name] for name in schema.columns if name not in schema.inputs}
        return Predictor(schema, data.task, tuple(members), self.decision, levels, formulas)

    def record(self, scored: Scored) -> dict[str, Any]:
        """Its part of a StudyResult."""
        values = sum(w * r.calibration.values(r.outcome.scores) for w, r in zip(self.weights, self.refits, strict=True))
        train = scores_on(self.data, self.data.split(None)[1], self.decision.answers(np.asarray(values)))
        scores = {"cv": every_score(self.data, scored), "train": train, "cv_std": scored.std}
        return scores | {"model": self.key, "candidate": self.candidate, "fold_scores": scored.fold_scores}


def finished(runner: Runner, fits: list[Fit]) -> list[Outcome]:
    """The outcomes of fits that must all succeed."""
    outcomes = runner.run(fits)
    for fit, outcome in zip(fits, outcomes, strict=True):
        if outcome.error:
            raise UserError(f"{fit.recipe.family} on {fit.recipe.feature_set.name} failed: {outcome.error}")
    return outcomes


def cross_validate(runner: Runner, candidate: Candidate) -> tuple[Scored, list[OutOfFold]]:
    """Score a finished candidate on the runner's data, with its settings and weights as they are."""
    plan = runner.data.plan
    outcomes = iter(finished(runner, [Fit(r, split) for r in candidate.recipes for split in range(len(plan.splits))]))
    members = [OutOfFold(runner.data, [next(outcomes).scores for _ in plan.splits]) for _ in candidate.recipes]
    return score_blend(members, dict.fromkeys([*range(plan.count), None], candidate.weights)), members


def refit(runner: Runner, candidate: Candidate, scored: Scored, members: list[OutOfFold]) -> FinalModel:
    outcomes = finished(runner, [Fit(recipe, None) for recipe in candidate.recipes])
    found = zip(candidate.recipes, outcomes, (member.calibrations[None] for member in members), strict=True)
    return FinalModel(runner.data, [Refit(*parts) for parts in found], candidate.weights, scored.decision)
