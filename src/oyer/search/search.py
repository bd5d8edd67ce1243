"""The whole search: run the studies, refit their best, form the ensemble, and rank."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import optuna

from oyer.errors import UserError
from oyer.evaluation.metrics import Answers
from oyer.search.ensemble import select_ensemble
from oyer.search.fits import Fit
from oyer.search.grid import Grid
from oyer.search.records import ENSEMBLE, SearchResult, StudyResult
from oyer.search.refit import FinalModel, Refit
from oyer.search.runner import OUT_OF_TIME, Runner
from oyer.search.schedule import Schedule
from oyer.search.scoring import OutOfFold, Scored
from oyer.search.settings import TuneSettings
from oyer.search.study import Study

NO_TIME = "the time budget ran out first"
Progress = Callable[[list[Study]], None]


@dataclass(frozen=True)
class Search:
    """A finished search. `models` has every model that the result names, by key.

    `out_of_fold` are the winner's answers for the plan's scored rows. `seconds` is the time that a budget covers.
    """

    result: SearchResult
    models: dict[str, FinalModel]
    studies: dict[str, optuna.Study]
    out_of_fold: Answers
    seconds: float

    @property
    def winner(self) -> FinalModel:
        return self.models[str(self.result.winner.model)]


@dataclass(frozen=True)
class Finalist:
    record: StudyResult
    model: FinalModel
    scored: Scored
    out_of_fold: OutOfFold | None = None


def search(runner: Runner, grid: Grid, settings: TuneSettings, started: float, progress: Progress) -> Search:
    """`started` is the monotonic time from which the budget counts."""
    data = runner.data
    studies, others = [Study(data, family, features, settings) for family, features in grid.pairs], list(grid.skipped)
    # The baseline comes first and outside the budget, so that there is always a model.
    runner.drive(lambda: None if studies[0].trials or studies[0].busy else studies[0].start_trial())
    found = _finalists(runner, studies[:1], math.inf)
    Schedule(studies, settings, runner, started, lambda: progress(studies)).run()
    progress(studies)
    found |= _finalists(runner, studies[1:], started + 1.05 * (settings.time_budget or math.inf))
    models = _refit_trials(runner, studies) if settings.keep_trial_models else {}
    finalists = []
    for study in studies:
        trials = [t.model_copy(update={"model": models[t.key].key}) if t.key in models else t for t in study.trials]
        details = {"trials": tuple(trials), "importance": study.importance()}
        if isinstance(finalist := found.get(study, NO_TIME), Finalist):
            finalists.append(replace(finalist, record=finalist.record.model_copy(update=details)))
        else:
            faults = [trial.note for trial in study.trials if trial.state == "failed"]
            note = f"every trial failed: {faults[0]}" if faults and not study.best else finalist
            others.append(study.record().model_copy(update=details | {"note": note}))
    if len(finalists) < 2 and not any(study.note == NO_TIME for study in others):
        raise UserError("No study gave a model. " + " ".join(f"{study.name}: {study.note}." for study in others[:8]))
    if settings.ensemble and len(finalists) > 2:
        finalists += _ensemble(finalists[1:])
    seconds = time.monotonic() - started
    finalists.sort(key=lambda finalist: finalist.scored.rank, reverse=True)
    tried = [finalist.scored for finalist in finalists]
    tried += [finisher.scored for study in studies for finisher in study.finishers[1:]]
    systems = [Answers.join(scored.answers) for scored in tried]
    # Large data needs fewer bootstrap samples, because each is close to the rest.
    optimism = data.resampler().optimism(systems, int(np.clip(500_000 / len(data.y), 10, 200)))
    result = SearchResult(
        key=grid.key,
        data_key=data.data_key,
        folds_key=data.plan.key,
        scoring_key=data.scoring_key,
        metric=data.metric_name,
        folds=data.plan.count,
        seed=data.seed,
        corrected=finalists[0].scored.mean - optimism,
        studies=(*(finalist.record for finalist in finalists), *others),
    )
    every = {model.key: model for model in [*models.values(), *(finalist.model for finalist in finalists)]}
    return Search(result, every, {s.optuna.study_name: s.optuna for s in studies[1:] if s.trials}, systems[0], seconds)


def _finalists(runner: Runner, studies: list[Study], deadline: float) -> dict[Study, Finalist | str]:
    """Each study's best trial refitted, or why it is not. The leaders go first, in case time runs out."""
    plan = runner.data.plan
    ranked = sorted(((s, s.best) for s in studies if s.best), key=lambda pair: pair[1].scored.rank, reverse=True)
    splits = [None, *range(plan.routine, len(plan.splits))]
    outcomes = iter(runner.run([Fit(best.recipe, split) for _, best in ranked for split in splits], deadline))
    found: dict[Study, Finalist | str] = {}
    for study, best in ranked:
        refit, *inner = own = [next(outcomes) for _ in splits]
        if error := next((outcome.error for outcome in own if outcome.error), None):
            found[study] = NO_TIME if error == OUT_OF_TIME else f"its refit failed: {error}"
            continue
        answers, scored = best.out_of_fold, best.scored
        if inner:
            answers, scored = study.score([*answers.scores, *(outcome.scores for outcome in inner)])
        model = FinalModel(runner.data, [Refit(best.recipe, refit, answers.calibrations[None])], [1.0], scored.decision)
        record = study.record().model_copy(update=model.record(scored) | {"best_trial": best.number})
        found[study] = Finalist(record, model, scored, answers)
    return found


def _refit_trials(runner: Runner, studies: list[Study]) -> dict[str, FinalModel]:
    """A model for each trial that has a score, by the trial's key."""
    trials = [(study, trial) for study in studies for trial in study.trials if trial.number in study.finishing]
    outcomes = runner.run([Fit(study.recipe(trial.params), None) for study, trial in trials])
    found = {}
    for (study, trial), outcome in zip(trials, outcomes, strict=True):
        calibration, decision = study.finishing[trial.number]
        if not outcome.error:
            refit = Refit(study.recipe(trial.params), outcome, calibration)
            found[trial.key] = FinalModel(runner.data, [refit], [1.0], decision)
    return found


def _ensemble(pool: list[Finalist]) -> list[Finalist]:
    """The ensemble, unless the selection keeps a single model."""
    weights, scored = select_ensemble([finalist.out_of_fold for finalist in pool if finalist.out_of_fold])
    chosen = [i for i in np.argsort(-weights, kind="stable") if weights[i]]
    if len(chosen) < 2:
        return []
    refits = [pool[i].model.refits[0] for i in chosen]
    model = FinalModel(pool[0].model.data, refits, weights[chosen].tolist(), scored.decision)
    sets = dict.fromkeys(name for i in chosen for name in pool[i].record.feature_set.split("+"))
    record = StudyResult(family=ENSEMBLE, feature_set="+".join(sets), key=model.key, **model.record(scored))
    return [Finalist(record, model, scored)]
