"""From recipes to predictors, fitted to all the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oyer.errors import UserError
from oyer.evaluation.calibration import Calibration, Decision
from oyer.evaluation.metrics import all_scores
from oyer.predictor import Member, Predictor
from oyer.search.ensemble import blend
from oyer.search.problem import Fit, Outcome, Problem
from oyer.search.records import Candidate, Recipe
from oyer.search.runner import Runner
from oyer.search.scoring import Scored, calibrate, decide, fold_truths
from oyer.storage import code_digest, digest, unpack


@dataclass(frozen=True)
class Refit:
    recipe: Recipe
    outcome: Outcome
    calibration: Calibration


@dataclass(frozen=True)
class Assembly:
    """Refitted recipes with their weights. The models stay packed until the predictor is asked for."""

    problem: Problem
    refits: Sequence[Refit]
    weights: Sequence[float]
    decision: Decision

    @property
    def candidate(self) -> Candidate:
        return Candidate(recipes=tuple(refit.recipe for refit in self.refits), weights=tuple(self.weights))

    @property
    def key(self) -> str:
        fits = [self.problem.fit_key(Fit(refit.recipe, None)) for refit in self.refits]
        code = code_digest("predictor.py", "evaluation/calibration.py", "search/scoring.py")
        return digest(self.problem.context, fits, list(self.weights), code)

    def predictor(self) -> Predictor:
        members = []
        for weight, refit in zip(self.weights, self.refits, strict=True):
            encoders, model = unpack(refit.outcome.model)
            members.append(Member(weight, tuple(encoders), model, refit.calibration))
        return Predictor(self.problem.dataset, tuple(members), self.decision)

    def train_scores(self) -> dict[str, float]:
        values = sum(w * r.calibration.values(r.outcome.scores) for w, r in zip(self.weights, self.refits, strict=True))
        truth = self.problem.y[self.problem.split(None)[1]]
        return all_scores(self.problem.task, truth, self.decision.answers(np.asarray(values)))


def finished(runner: Runner, fits: list[Fit]) -> list[Outcome]:
    """The outcomes of fits that must all succeed."""
    outcomes = runner.run(fits)
    for fit, outcome in zip(fits, outcomes, strict=True):
        if outcome.error:
            raise UserError(f"{fit.recipe.family} on {fit.recipe.feature_set.name} failed: {outcome.error}")
    return outcomes


def cross_validate(runner: Runner, candidate: Candidate) -> tuple[Scored, list[Calibration]]:
    """Score a finished candidate on the runner's problem, with its settings and weights as they are."""
    problem = runner.problem
    truths, folds = fold_truths(problem), range(len(problem.folds))
    outcomes = iter(finished(runner, [Fit(recipe, fold) for recipe in candidate.recipes for fold in folds]))
    members = [calibrate(problem, [next(outcomes).scores for _ in folds], truths) for _ in candidate.recipes]
    pool = [decide(problem, values, truths) for values, _ in members]
    values = [blend(pool, np.array(candidate.weights), fold) for fold in folds]
    return decide(problem, values, truths), [calibration for _, calibration in members]


def rebuild(runner: Runner, candidate: Candidate, to_beat: float) -> tuple[float, Assembly | None]:
    """The candidate's cross-validated score and, unless that falls short, its refit."""
    scored, calibrations = cross_validate(runner, candidate)
    if not scored.mean >= to_beat:
        return scored.mean, None
    outcomes = finished(runner, [Fit(recipe, None) for recipe in candidate.recipes])
    refits = [Refit(*found) for found in zip(candidate.recipes, outcomes, calibrations, strict=True)]
    return scored.mean, Assembly(runner.problem, refits, candidate.weights, scored.decision)
