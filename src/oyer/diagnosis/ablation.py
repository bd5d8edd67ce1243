"""The part of the audit that fits models: each suspected leak with the score without it, and the learning curve."""

import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from oyer.diagnosis.finding import Finding
from oyer.diagnosis.leaks import Suspect, find_suspects
from oyer.diagnosis.tested import Table
from oyer.encoders.rows import Rows
from oyer.encoders.sets import FeatureSet, FeatureSets, UnavailableError, default_feature_sets
from oyer.evaluation.metrics import squared_error_name
from oyer.evaluation.wording import family_title, metric_title, score_text
from oyer.search.data import MOST_RACE_ROWS, TrainingData
from oyer.search.fits import Fit
from oyer.search.records import BASELINE, ENSEMBLE, Candidate, Recipe, SearchResult
from oyer.search.refit import cross_validate
from oyer.search.runner import Runner
from oyer.search.scoring import score_alone
from oyer.search.study import LEAST_RACING_ROWS
from oyer.search.trainer import Trainer

MOST_TRIED_ALONE = 3
COSTLY = ("deep_network", "transformer")


def stand_in(result: SearchResult) -> tuple[Recipe, float]:
    """A quick model like the winner, with its cross-validated score: a leading study's first trial."""
    singles = [study for study in result.ranked if study.family != ENSEMBLE]
    study = next((study for study in singles if study.family not in COSTLY), singles[0])
    trial = next(trial for trial in study.trials if trial.state == "complete")
    assert study.candidate
    return study.candidate.recipes[0].model_copy(update={"params": trial.params}), trial.cv_mean


def suspects_of(trainer: Trainer, result: SearchResult) -> tuple[list[Suspect], TrainingData]:
    """The suspects among all the columns, and the rows as prepared for that and for the stand-in."""
    schema, feature_sets = trainer.features.schema, [stand_in(result)[0].feature_set]
    for name in default_feature_sets(schema.kinds):
        with suppress(UnavailableError):
            found = FeatureSets(schema).resolve(name)
            feature_sets += [found] if not any(part.pairs for part in found.parts) else []
    data, error = trainer.data(feature_sets), squared_error_name(trainer.task)
    gain = 1 - result.winner.cv[error] / (result.baseline.cv[error] or np.nan)
    return find_suspects(trainer.train, data.rows, schema, trainer.task, gain), data


def without_columns(recipe: Recipe, columns: Collection[str]) -> Recipe:
    """With no column left, that is the baseline."""
    parts = [
        p.model_copy(update={"columns": tuple(c for c in p.columns if c not in columns)})
        for p in recipe.feature_set.parts
    ]
    left = FeatureSet(name=recipe.feature_set.name, parts=tuple(part for part in parts if part.columns))
    return recipe.model_copy(update={"feature_set": left} | ({} if left.parts else {"family": BASELINE, "params": {}}))


def learning_curve(runner: Runner, recipe: Recipe) -> Table:
    """Train and validation scores on growing samples of the last fold or, for small data, of every fold."""
    data = runner.data
    folds = list(range(data.plan.count))[-1 if len(data.y) >= LEAST_RACING_ROWS else 0 :]
    most = min(len(data.plan.folds[-1][0]), MOST_RACE_ROWS)
    sizes = [most // share for share in (1, 3, 9, 27) if most // share >= 10 or share == 1]
    fits = [Fit(recipe, fold, size, score_train=True) for size in sizes for fold in folds]
    scores: dict[int | None, list[list[float]]] = {}
    for fit, outcome in zip(fits, runner.run(fits), strict=True):
        if not outcome.error:
            train, valid = data.split(fit.split, fit.rows)
            scored, calibration = score_alone(data, outcome.scores, valid)
            answers = scored.decision.answers(calibration.values(outcome.train_scores))
            on_train = data.metric.score(data.task, data.y[train], answers, data.weights[train])
            scores.setdefault(fit.rows, []).append([on_train, scored.mean])
    means = {size: np.mean(found, axis=0).tolist() for size, found in reversed(scores.items())}
    return [{"rows": size, "train": train, "validation": valid} for size, (train, valid) in means.items()]


def _score(runner: Runner, recipe: Recipe) -> float:
    return cross_validate(runner, Candidate(recipes=(recipe,)))[0].mean


def ablate(trainer: Trainer, result: SearchResult, meanwhile: Callable[[Rows], None]) -> tuple[list[Finding], Table]:
    """A finding for each suspected leak, and the learning curve.

    `meanwhile` runs here while the workers fit, and is given the training rows as they were prepared.
    """
    (recipe, score), (suspects, data) = stand_in(result), suspects_of(trainer, result)
    pairs = [(recipe.family, recipe.feature_set)]
    trainer.plugins.family(recipe.family)  # The workers then share its imports.
    columns = [suspect.column for suspect in suspects if not suspect.words]
    together = len(columns) > MOST_TRIED_ALONE
    with trainer.runner(data, pairs) as runner, ThreadPoolExecutor(1) as thread:
        curve = thread.submit(learning_curve, runner, recipe)
        removed = {name: frozenset(columns if together else [name]) for name in columns}
        jobs = {names: thread.submit(_score, runner, without_columns(recipe, names)) for names in set(removed.values())}
        meanwhile(data.rows)
    scores = {suspect: jobs[removed[suspect.column]].result() for suspect in suspects if not suspect.words}
    for suspect in (suspect for suspect in suspects if suspect.words):
        with trainer.runner(trainer.data([recipe.feature_set], suspect.words), pairs) as runner:
            scores[suspect] = _score(runner, recipe)
    findings = []
    for suspect in suspects:
        key, names = ("words", suspect.words) if suspect.words else ("columns", (suspect.column,))
        which = "any suspect column" if together and not suspect.words else "them" if len(names) > 1 else "it"
        message = (
            f"{suspect.evidence} A quick {family_title(recipe.family, result.metric)} model on "
            f"{recipe.feature_set.name} has a cross-validated "
            f"{metric_title(result.metric)} of {score_text(result.metric, score)}, and "
            f"{score_text(result.metric, scores[suspect])} without {which}. "
            f"If this is not known at prediction time, set "
            f"drop.{key} to {json.dumps(names, ensure_ascii=False)} in params.yaml."
        )
        findings.append(Finding("leak", suspect.column, message, serious=True, score_without=scores[suspect]))
    return findings, curve.result()
