"""From recipes to predictors, fitted to all the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oyer.archive import Code, loads
from oyer.encoders.terms import Terms
from oyer.errors import UserError
from oyer.evaluation.calibration import Calibration, Decision, values_of
from oyer.evaluation.metrics import Answers
from oyer.predictor.intervals import Intervals
from oyer.predictor.predictor import Member, Predictor
from oyer.predictor.recall import Recall
from oyer.schema.schema import Schema
from oyer.search.data import TrainingData
from oyer.search.errors import fit_intervals
from oyer.search.fits import Fit, Outcome
from oyer.search.records import Candidate
from oyer.search.runner import Runner
from oyer.search.scoring import OutOfFold, Scored, every_score, score_blend, scores_on
from oyer.storage import digest


@dataclass(frozen=True)
class Refit:
    fit: Fit
    outcome: Outcome
    calibration: Calibration


@dataclass(frozen=True)
class FinalModel:
    """Refitted recipes with their weights. The models stay packed until the predictor is asked for.

    Intervals, and whether to remember rows, are learned from its `out_of_fold` answers, if it has any.
    """

    data: TrainingData
    refits: Sequence[Refit]
    weights: Sequence[float]
    decision: Decision
    out_of_fold: Answers | None = None

    @property
    def candidate(self) -> Candidate:
        return Candidate(recipes=tuple(refit.fit.recipe for refit in self.refits), weights=tuple(self.weights))

    @property
    def schema(self) -> Schema:
        return self.data.schema.only(self.candidate.columns)

    @cached_property
    def key(self) -> str:
        data = self.data
        fits = [data.fit_key(refit.fit) for refit in self.refits]
        formulas = [data.plugins.fingerprints.get(("COLUMNS", name)) for name in self.schema.columns]
        return digest(data.scoring_key, fits, list(self.weights), repr(self.schema), repr(data.task), formulas)

    def predictor(self) -> Predictor:
        data, schema, members = self.data, self.schema, []
        for weight, refit in zip(self.weights, self.refits, strict=True):
            encoders, model = loads(refit.outcome.model, True, data.text_model.folder if data.text_model else None)
            members.append(Member(weight, tuple(encoders), model, refit.calibration))
        prepared = [(key, data.rows.get(*key)) for name in self.candidate.columns for key in [("attribute", name)]]
        levels: Any = {key: found.keys for key, found in prepared if isinstance(found, Terms)}
        formulas = {name: Code(data.plugins.columns[name]) for name in schema.columns if name not in schema.inputs}
        typical = data.typical.only(self.candidate.columns)
        is_read = any(part.model for recipe in self.candidate.recipes for part in recipe.feature_set.parts)
        rest: Any = typical, *self._learned, data.text_model if is_read else None
        return Predictor(schema, data.task, tuple(members), self.decision, levels, formulas, *rest)

    @cached_property
    def _learned(self) -> tuple[Recall | None, Intervals | None]:
        data, answers, columns, recall = self.data, self.out_of_fold, set(self.candidate.columns), None
        if answers is None:
            return None, None
        if data.is_shuffled and not data.monotone and not data.plan.is_joint:
            rows = data.plan.scored_rows
            sources = tuple(k for k in data.rows.prepared if k[0] in ("attribute", "words") and columns >= set(k[1:]))
            flags, weights = data.task.flags(data.y[rows]), data.weights[rows]
            recall = Recall.fit(data.rows[rows], tuple(sorted(sources)), flags, weights, answers.values)
        is_regression = data.task.kind == "regression"
        return recall, fit_intervals(data, self.candidate.columns, answers.choices) if is_regression else None

    def record(self, scored: Scored) -> dict[str, Any]:
        """Its part of a StudyResult."""
        logits = sum(w * r.calibration.logits(r.outcome.scores) for w, r in zip(self.weights, self.refits, strict=True))
        answers = self.decision.answers(values_of(self.data.task, np.asarray(logits)))
        train = scores_on(self.data, self.data.split(None)[1], answers)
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
    data, fits = runner.data, [runner.data.fits(recipe, len(plan.splits)) for recipe in candidate.recipes]
    outcomes = iter(finished(runner, [fit for own in fits for fit in own]))
    members = [OutOfFold(data, own[0].recipe, data.by_split([next(outcomes) for _ in own])) for own in fits]
    return score_blend(members, dict.fromkeys([*range(plan.count), None], candidate.weights)), members


def refit(runner: Runner, candidate: Candidate) -> tuple[FinalModel, Scored]:
    scored, members = cross_validate(runner, candidate)
    outcomes = finished(runner, [member.refit for member in members])
    refits = [Refit(m.refit, outcome, m.calibrations[None]) for m, outcome in zip(members, outcomes, strict=True)]
    return FinalModel(runner.data, refits, candidate.weights, scored.decision, Answers.join(scored.answers)), scored
