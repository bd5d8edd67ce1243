"""A few more fits that explain a result: the learning curve, and the score without a suspected leak."""

import numpy as np

from oyer.evaluation.breakdown import Table
from oyer.features.sets import FeatureSet
from oyer.search.problem import MOST_RACE_ROWS, Fit
from oyer.search.records import ENSEMBLE, Recipe, SearchResult
from oyer.search.runner import Runner
from oyer.search.scoring import calibrate, decide
from oyer.search.study import LEAST_RACING_ROWS


def stand_in(result: SearchResult) -> tuple[Recipe, float]:
    """A quick model like the winner, with its cross-validated score: the best study's first complete trial."""
    study = next(study for study in result.ranked if study.family != ENSEMBLE)
    trial = next(trial for trial in study.trials if trial.state == "complete")
    assert study.candidate
    return study.candidate.recipes[0].model_copy(update={"params": trial.params}), trial.cv_mean


def without_columns(recipe: Recipe, columns: set[str]) -> Recipe:
    """With no column left, that is the baseline."""
    parts = [
        p.model_copy(update={"columns": tuple(c for c in p.columns if c not in columns)})
        for p in recipe.feature_set.parts
    ]
    left = FeatureSet(name=recipe.feature_set.name, parts=tuple(part for part in parts if part.columns))
    return recipe.model_copy(
        update={"feature_set": left} | ({} if left.parts else {"family": "baseline", "params": {}})
    )


def learning_curve(runner: Runner, recipe: Recipe) -> Table:
    """Train and validation scores on growing samples of the last fold or, for small data, of every fold."""
    problem = runner.problem
    folds = list(range(len(problem.folds)))[-1 if len(problem.y) >= LEAST_RACING_ROWS else 0 :]
    most = min(len(problem.folds[-1][0]), MOST_RACE_ROWS)
    sizes = [most // share for share in (1, 3, 9, 27) if most // share >= 10 or share == 1]
    fits = [Fit(recipe, fold, size, score_train=True) for size in sizes for fold in folds]
    scores: dict[int | None, list[list[float]]] = {}
    for fit, outcome in zip(fits, runner.run(fits), strict=True):
        if not outcome.error:
            train, valid = (problem.y[rows] for rows in problem.split(fit.fold, fit.rows))
            values, calibration = calibrate(problem, [outcome.scores], [valid])
            on_train = decide(problem, [calibration.values(outcome.train_scores)], [train])
            scores.setdefault(fit.rows, []).append([on_train.mean, decide(problem, values, [valid]).mean])
    means = {size: np.mean(found, axis=0).tolist() for size, found in reversed(scores.items())}
    return [{"rows": size, "train": train, "validation": valid} for size, (train, valid) in means.items()]
