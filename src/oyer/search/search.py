"""The whole search: run the studies, refit their best, form the ensemble, and rank."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from oyer.errors import UserError
from oyer.evaluation.metrics import METRICS, Answers
from oyer.evaluation.resampling import optimism
from oyer.features.sets import FeatureSet
from oyer.search.ensemble import select_ensemble
from oyer.search.grid import NO_FEATURES, chosen_families, obstacle
from oyer.search.memory import too_large
from oyer.search.plan import Plan
from oyer.search.problem import Fit, Problem
from oyer.search.records import BASELINE, ENSEMBLE, SearchResult, StudyResult
from oyer.search.refit import Assembly, Refit
from oyer.search.runner import OUT_OF_TIME, Runner
from oyer.search.scoring import Scored, every_score, fold_truths
from oyer.search.settings import TuneSettings
from oyer.search.study import Study

NO_TIME = "the time budget ran out first"


@dataclass(frozen=True)
class Found:
    """`models` has every model that the result names, by key. `seconds` is the time that a budget covers."""

    result: SearchResult
    models: dict[str, Assembly]
    seconds: float


@dataclass(frozen=True)
class Entry:
    study: StudyResult
    scored: Scored
    assembly: Assembly


def search(
    runner: Runner,
    feature_sets: list[FeatureSet],
    settings: TuneSettings,
    *,
    unavailable: dict[str, str] | None = None,
    started: float | None = None,
    progress: Callable[[list[Study]], None] = lambda studies: None,
) -> Found:
    """`started` is the monotonic time from which the budget counts."""
    problem, started = runner.problem, started or time.monotonic()
    studies, others = [Study(problem, BASELINE, NO_FEATURES, settings)], []
    for family in chosen_families(settings):
        others += [StudyResult(family=family, feature_set=n, note=reason) for n, reason in (unavailable or {}).items()]
        for feature_set in feature_sets:
            shortage = None if settings.scheduler else too_large(problem, family, feature_set)
            if reason := obstacle(problem, family, feature_set) or shortage:
                others.append(StudyResult(family=family, feature_set=feature_set.name, note=reason))
            else:
                studies.append(Study(problem, family, feature_set, settings))
    # The baseline comes first and outside the budget, so that there is always a model.
    runner.drive(lambda: None if studies[0].trials or studies[0].busy else studies[0].start_trial())
    assemblies = _refit_best(runner, studies[:1], math.inf)
    Plan(studies, settings, runner, started, lambda: progress(studies)).run()
    assemblies |= _refit_best(runner, studies[1:], started + 1.05 * (settings.time_budget or math.inf))
    models = _refit_trials(runner, studies) if settings.keep_trial_models else {}
    entries = []
    for study in studies:
        result = _describe(study, models)
        if study.best and isinstance(assembly := assemblies[study], Assembly):
            entries.append(_entry(result, study.best.scored, assembly, best_trial=study.best.number))
        else:
            faults = [trial.note for trial in study.trials if trial.state == "failed"]
            note = f"every trial failed: {faults[0]}" if faults and not study.best else assemblies.get(study, NO_TIME)
            others.append(result.model_copy(update={"note": note}))
    if len(entries) < 2 and not any(study.note == NO_TIME for study in others):
        raise UserError("No study gave a model. " + " ".join(f"{study.name}: {study.note}." for study in others[:8]))
    if settings.ensemble and len(entries) > 2:
        entries += _ensemble(problem, entries[1:])
    seconds = time.monotonic() - started
    entries.sort(key=lambda entry: entry.scored.rank, reverse=True)
    tried = [finisher.scored for study in studies for finisher in study.finishers]
    tried += [entry.scored for entry in entries if entry.study.family == ENSEMBLE]
    result_ = SearchResult(
        context=problem.context,
        data_key=problem.data_key,
        folds_key=problem.folds_key,
        metric=problem.metric,
        folds=len(problem.folds),
        seed=problem.seed,
        corrected=_corrected(problem, entries[0].scored, tried),
        studies=(*(entry.study for entry in entries), *others),
    )
    return Found(result_, {a.key: a for a in [*models.values(), *(entry.assembly for entry in entries)]}, seconds)


def _refit_best(runner: Runner, studies: list[Study], deadline: float) -> dict[Study, Assembly | str]:
    """Each study's best model, or why it has none. The leaders go first, in case time runs out."""
    ranked = sorted(((s, s.best) for s in studies if s.best), key=lambda pair: pair[1].scored.rank, reverse=True)
    outcomes = runner.run([Fit(best.recipe, None) for _, best in ranked], deadline)
    found: dict[Study, Assembly | str] = {}
    for (study, best), outcome in zip(ranked, outcomes, strict=True):
        if outcome.error:
            found[study] = NO_TIME if outcome.error == OUT_OF_TIME else f"its refit failed: {outcome.error}"
        else:
            found[study] = Assembly(
                runner.problem, [Refit(best.recipe, outcome, best.calibration)], [1.0], best.scored.decision
            )
    return found


def _refit_trials(runner: Runner, studies: list[Study]) -> dict[str, Assembly]:
    """A model for each trial that has a score, by the trial's key."""
    trials = [(study, trial) for study in studies for trial in study.trials if trial.number in study.finishing]
    outcomes = runner.run([Fit(study.recipe(trial.params), None) for study, trial in trials])
    found = {}
    for (study, trial), outcome in zip(trials, outcomes, strict=True):
        calibration, decision = study.finishing[trial.number]
        if not outcome.error:
            found[trial.key] = Assembly(
                runner.problem, [Refit(study.recipe(trial.params), outcome, calibration)], [1.0], decision
            )
    return found


def _describe(study: Study, models: dict[str, Assembly]) -> StudyResult:
    trials = [t.model_copy(update={"model": models[t.key].key}) if t.key in models else t for t in study.trials]
    names: dict[str, Any] = {"family": study.family_name, "feature_set": study.feature_set.name, "key": study.key}
    return StudyResult(**names, trials=tuple(trials), importance=study.importance())


def _entry(study: StudyResult, scored: Scored, assembly: Assembly, **more: Any) -> Entry:
    scores = {"cv": every_score(assembly.problem, scored), "train": assembly.train_scores(), "cv_std": scored.std}
    update = {"model": assembly.key, "candidate": assembly.candidate, "fold_scores": scored.fold_scores}
    return Entry(study.model_copy(update=update | scores | more), scored, assembly)


def _ensemble(problem: Problem, pool: list[Entry]) -> list[Entry]:
    """The ensemble, unless the selection keeps a single model."""
    weights, scored = select_ensemble(problem, [entry.scored for entry in pool])
    chosen = [i for i in np.argsort(-weights, kind="stable") if weights[i]]
    if len(chosen) < 2:
        return []
    assembly = Assembly(
        problem, [pool[i].assembly.refits[0] for i in chosen], weights[chosen].tolist(), scored.decision
    )
    sets = dict.fromkeys(name for i in chosen for name in pool[i].study.feature_set.split("+"))
    return [_entry(StudyResult(family=ENSEMBLE, feature_set="+".join(sets), key=assembly.key), scored, assembly)]


def _corrected(problem: Problem, winner: Scored, tried: list[Scored]) -> float:
    """Large data needs fewer bootstrap samples, because each is close to the rest."""
    truth = np.concatenate(fold_truths(problem))
    samples = int(np.clip(1_000_000 / len(truth), 10, 500))
    systems = [Answers.join(scored.answers) for scored in [winner, *tried]]
    return winner.mean - optimism(METRICS[problem.metric], problem.task, truth, systems, samples, problem.seed)
