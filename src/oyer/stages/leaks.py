"""The part of the evaluation that fits models: each suspected leak with the score without it; the learning curve."""

import json
from contextlib import suppress

import pandas as pd

from oyer.data.dataset import Dataset
from oyer.data.tables import without
from oyer.data.task import Task
from oyer.evaluation.audit import Finding
from oyer.evaluation.breakdown import Table
from oyer.evaluation.leaks import Suspect, find_suspects
from oyer.evaluation.metrics import squared_error_name
from oyer.features.sets import UnavailableError, resolve
from oyer.search.probes import learning_curve, stand_in, without_columns
from oyer.search.records import BASELINE, Candidate, Recipe, SearchResult
from oyer.search.refit import cross_validate
from oyer.search.runner import Runner
from oyer.stages.project import Project
from oyer.stages.training import load_problem, open_runner

MOST_TRIED_ALONE = 3


def probe(project: Project, dataset: Dataset, train: pd.DataFrame, result: SearchResult) -> tuple[list[Finding], Table]:
    recipe, score = stand_in(result)
    feature_sets = [recipe.feature_set]
    for name in ("misc", "bow", "vector"):
        with suppress(UnavailableError):
            feature_sets.append(resolve(name, dataset.model_copy(update={"feature_sets": {}})))
    problem = load_problem(project, dataset, feature_sets, train)
    error = squared_error_name(Task.of(dataset))
    baseline = next(study for study in result.ranked if study.family == BASELINE)
    suspects = find_suspects(train, problem.rows, dataset, 1 - result.winner.cv[error] / baseline.cv[error])
    columns = [suspect.column for suspect in suspects if not suspect.words]
    together = len(columns) > MOST_TRIED_ALONE
    scores: dict[Suspect, float] = {}
    with open_runner(project, problem, [recipe.feature_set]) as runner:
        curve = learning_curve(runner, recipe)
        for suspect in (suspect for suspect in suspects if not suspect.words):
            scores[suspect] = _score(runner, without_columns(recipe, set(columns) if together else {suspect.column}))
    for suspect in (suspect for suspect in suspects if suspect.words):
        reduced = load_problem(project, without(dataset, (), suspect.words), [recipe.feature_set], train)
        with open_runner(project, reduced, [recipe.feature_set]) as runner:
            scores[suspect] = _score(runner, recipe)
    findings = []
    for suspect in suspects:
        key, names = ("words", suspect.words) if suspect.words else ("columns", (suspect.column,))
        which = "any suspect column" if together and not suspect.words else "them" if len(names) > 1 else "it"
        message = (
            f"{suspect.evidence} A quick {recipe.family} model on {recipe.feature_set.name} has a cross-validated "
            f"{result.metric} of {score:.4f}, and {scores[suspect]:.4f} without {which}. "
            f"If this is not known at prediction time, set "
            f"drop.{key} to {json.dumps(names, ensure_ascii=False)} in params.yaml."
        )
        findings.append(Finding("leak", suspect.column, message, serious=True, score_without=scores[suspect]))
    return findings, curve


def _score(runner: Runner, recipe: Recipe) -> float:
    return cross_validate(runner, Candidate(recipes=(recipe,)))[0].mean
