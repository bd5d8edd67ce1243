"""The whole search: run the studies, refit their best, form the ensemble, and rank."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import optuna

from oyer.errors import UserError
from oyer.evaluation.metrics import Answers
from oyer.search.data import TrainingData
from oyer.search.ensemble import ensemble_weights, select_ensemble
from oyer.search.fits import Fit
from oyer.search.grid import Grid
from oyer.search.records import BASELINE, ENSEMBLE, SearchResult, StudyResult
from oyer.search.refit import FinalModel, Refit
from oyer.search.runner import OUT_OF_TIME, Runner
from oyer.search.schedule import Schedule, pool_of
from oyer.search.scoring import OutOfFold, Scored, score_blend
from oyer.search.settings import TuneSettings
from oyer.search.study import Study

NO_TIME = "the time budget ran out first"
MOST_SAMPLED_CELLS = 6_000_000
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


def search(runner: Runner, grid: Grid, settings: TuneSettings, started: float, progress: Progress) -> Search:
    """`started` is the monotonic time from which the budget counts."""
    data = runner.data
    studies, others = [Study(data, family, features, settings) for family, features in grid.pairs], list(grid.skipped)
    # The baseline comes first and outside the budget, so that there is always a model.
    runner.drive(lambda: None if studies[0].trials or studies[0].busy else studies[0].start_trial())
    found = _finalists(runner, studies[:1], False, math.inf)[0]
    Schedule(studies, settings, runner, started, lambda: progress(studies)).run()
    progress(studies)
    more, ensemble = _finalists(
        runner, studies[1:], settings.ensemble, started + 1.05 * (settings.time_budget or math.inf)
    )
    models = _refit_trials(runner, studies) if settings.keep_trial_models else {}
    finalists = []
    for study in studies:
        trials = [t.model_copy(update={"model": models[t.key].key}) if t.key in models else t for t in study.trials]
        details = {"trials": tuple(trials), "importance": study.importance()}
        if isinstance(finalist := (found | more).get(study, NO_TIME), Finalist):
            finalists.append(replace(finalist, record=finalist.record.model_copy(update=details)))
        else:
            faults = [trial.note for trial in study.trials if trial.state == "failed"]
            note = f"every trial failed: {faults[0]}" if faults and not study.best else finalist
            others.append(study.record().model_copy(update=details | {"note": note}))
    if len(finalists) < 2 and not any(study.note == NO_TIME for study in others):
        raise UserError("No study gave a model. " + " ".join(f"{study.name}: {study.note}." for study in others[:8]))
    seconds = time.monotonic() - started
    runners_up = [finisher.scored for study in studies for finisher in study.finishers[1:]]
    finalists, corrected = _ranked(data, finalists, ensemble, runners_up)
    result = SearchResult(
        key=grid.key,
        data_key=data.data_key,
        folds_key=data.plan.key,
        scoring_key=data.scoring_key,
        metric=data.metric_name,
        folds=data.plan.size,
        seed=data.seed,
        corrected=corrected,
        started=time.time() - (time.monotonic() - started),
        ended=time.time(),
        studies=(*(finalist.record for finalist in finalists), *others),
    )
    every = {model.key: model for model in [*models.values(), *(finalist.model for finalist in finalists)]}
    tuned = {study.optuna.study_name: study.optuna for study in studies[1:] if study.trials}
    return Search(result, every, tuned, Answers.join(finalists[0].scored.answers), seconds)


def _ranked(
    data: TrainingData, finalists: list[Finalist], ensemble: Finalist | None, runners_up: list[Scored]
) -> tuple[list[Finalist], float]:
    """The winner and then the rest, best first; and the winner's score, corrected for its selection.

    A single model's score is the best of many, and the ensemble's is not. So it must win after its correction.
    """
    finalists = sorted(finalists, key=lambda finalist: finalist.scored.rank, reverse=True)
    rivals = [Answers.join(scored.answers) for scored in [*(finalist.scored for finalist in finalists), *runners_up]]
    # Large data needs fewer bootstrap samples, because each is close to the rest.
    resampler, samples = data.resampler(), int(np.clip(MOST_SAMPLED_CELLS / len(rivals) / len(data.y), 8, 200))
    best = finalists[0].scored
    corrected = best.mean - resampler.optimism(rivals, samples)
    if ensemble and ensemble.scored.rank > (float(f"{corrected:.12g}"), best.smooth):
        finalists.insert(0, ensemble)
        corrected = ensemble.scored.mean - resampler.optimism([Answers.join(ensemble.scored.answers), *rivals], samples)
    elif ensemble:
        finalists[1:] = sorted([ensemble, *finalists[1:]], key=lambda finalist: finalist.scored.rank, reverse=True)
    samples = min(max(samples, 30), 100, data.metric.most_samples // 10)
    errors = resampler.standard_errors([Answers.join(found.scored.answers) for found in finalists], samples)
    records = (
        found.record.model_copy(update={"lead_error": error}) for found, error in zip(finalists, errors, strict=True)
    )
    return [replace(found, record=record) for found, record in zip(finalists, records, strict=True)], corrected


def _finalists(
    runner: Runner, studies: list[Study], with_ensemble: bool, deadline: float
) -> tuple[dict[Study, Finalist | str], Finalist | None]:
    """Each study's best trial refitted, or why it is not; and the ensemble, unless that keeps a single model.

    The ensemble's members and the leaders go first, in case time runs out.
    """
    data, plan = runner.data, runner.data.plan
    pool = [finisher.out_of_fold for _, finisher in pool_of(studies)] if with_ensemble else []
    weights = ensemble_weights(pool) if len(pool) > 1 else np.zeros(0)
    ranked = sorted(((s, s.best) for s in studies if s.best), key=lambda pair: pair[1].scored.rank, reverse=True)
    members = [pool[i] for i in np.argsort(-weights, kind="stable") if weights[i]]
    due = dict.fromkeys([*(best.out_of_fold for _, best in ranked[:1]), *members, *(b.out_of_fold for _, b in ranked)])
    inner = range(plan.routine, len(plan.splits))
    fits = [fit for found in due for fit in (found.refit, *(Fit(found.recipe, split) for split in inner))]
    outcomes, errors, refits = iter(runner.run(fits, deadline)), {}, {}
    for trial in due:
        refit, *rest = own = [next(outcomes) for _ in range(1 + len(inner))]
        if error := next((outcome.error for outcome in own if outcome.error), None):
            errors[trial] = NO_TIME if error == OUT_OF_TIME else f"its refit failed: {error}"
        else:
            whole = OutOfFold(data, trial.recipe, [*trial.outcomes, *rest]) if rest else trial
            refits[trial] = whole, Refit(trial.refit, refit, whole.calibrations[None])
    found: dict[Study, Finalist | str] = {
        study: errors[b.out_of_fold] for study, b in ranked if b.out_of_fold in errors
    }
    for study, best in (pair for pair in ranked if pair[0] not in found):
        whole, refitted = refits[best.out_of_fold]
        scored = score_blend([whole], tuned=study.family_name != BASELINE) if inner else best.scored
        model = FinalModel(data, [refitted], [1.0], scored.decision, Answers.join(scored.answers))
        record = study.record().model_copy(update=model.record(scored) | {"best_trial": best.number})
        found[study] = Finalist(record, model, scored)
    # Only trials that have all their fits can be weighed again.
    pool = [trial for trial in pool if trial in refits or not (inner or errors)]
    return found, _ensemble(data, pool, refits) if len(pool) > 1 else None


def _ensemble(
    data: TrainingData, pool: list[OutOfFold], refits: dict[OutOfFold, tuple[OutOfFold, Refit]]
) -> Finalist | None:
    weights, scored = select_ensemble([refits[trial][0] if trial in refits else trial for trial in pool])
    chosen = [i for i in np.argsort(-weights, kind="stable") if weights[i]]
    if len(chosen) < 2:
        return None
    members = [refits[pool[i]][1] for i in chosen]
    model = FinalModel(data, members, weights[chosen].tolist(), scored.decision, Answers.join(scored.answers))
    sets = dict.fromkeys(name for i in chosen for name in pool[i].recipe.feature_set.name.split("+"))
    record = StudyResult(family=ENSEMBLE, feature_set="+".join(sets), key=model.key, **model.record(scored))
    return Finalist(record, model, scored)


def _refit_trials(runner: Runner, studies: list[Study]) -> dict[str, FinalModel]:
    """A model for each trial that has a score, by the trial's key."""
    trials = {
        t.key: study.finishing[t.number] for study in studies for t in study.trials if t.number in study.finishing
    }
    outcomes = runner.run([fit for fit, _, _ in trials.values()])
    return {
        key: FinalModel(runner.data, [Refit(fit, outcome, calibration)], [1.0], decision)
        for (key, (fit, calibration, decision)), outcome in zip(trials.items(), outcomes, strict=True)
        if not outcome.error
    }
