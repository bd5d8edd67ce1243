"""One family on one feature set: an Optuna study whose trials race on a first fit before they get every fold."""

import contextlib
import math
import warnings
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from oyer.errors import UserError, choices, quote
from oyer.evaluation.calibration import Calibration, Decision
from oyer.families import get_family
from oyer.features.sets import FeatureSet
from oyer.search.problem import MOST_RACE_ROWS, Fit, Outcome, Problem
from oyer.search.records import BASELINE, Recipe, TrialRecord
from oyer.search.runner import OUT_OF_TIME, Job
from oyer.search.scoring import Scored, calibrate, decide, fold_truths
from oyer.search.settings import TuneSettings
from oyer.storage import digest

# Below this, one fold is too noisy to judge a trial by, and all of them are cheap.
LEAST_RACING_ROWS = 2000
MOST_KEPT_CELLS = 1_000_000


@dataclass(frozen=True)
class Finisher:
    """A trial that ran on every fold. `refit_seconds` is an estimate."""

    number: int
    recipe: Recipe
    scored: Scored
    calibration: Calibration
    race: tuple[float, float] | None
    refit_seconds: float


class Study:
    """Trials run one after another and depend only on this study's past, so no number of workers changes them."""

    def __init__(self, problem: Problem, family: str, feature_set: FeatureSet, settings: TuneSettings) -> None:
        self.problem, self.family_name, self.feature_set = problem, family, feature_set
        self.family, self.shape = get_family(family), problem.shape(feature_set)
        self.balance = ("none",) if family == BASELINE or self.shape.regression else settings.balance
        self.fixed = settings.fixed.get(family, {})
        self.key = problem.key(family, feature_set, feature_set.name, problem.metric, self.balance, self.fixed)
        self.trials: list[TrialRecord] = []
        self.finishers: list[Finisher] = []
        self.finishing: dict[int, tuple[Calibration, Decision]] = {}
        self.busy = False
        self._encoding_seconds = 0.0
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        seed = int(digest(problem.seed, family, feature_set.name), 16) % 2**32
        self._optuna = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=3)
        )
        guesses = self.family.guesses(self.shape)
        self._guesses = [guess | {"balance": balance} for guess in guesses for balance in self.balance]
        self._races: list[optuna.trial.FrozenTrial] = []

    @property
    def best(self) -> Finisher | None:
        return self.finishers[0] if self.finishers else None

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    def start_trial(self) -> Job:
        self.busy = True
        return self._trial()

    def recipe(self, params: dict[str, Any]) -> Recipe:
        return Recipe(family=self.family_name, feature_set=self.feature_set, params=params)

    def _ask(self) -> optuna.Trial:
        number = len(self.trials)
        self._optuna.enqueue_trial((self._guesses[number] if number < len(self._guesses) else {}) | self.fixed)
        trial = self._optuna.ask()
        try:
            with warnings.catch_warnings(action="ignore"):
                self.family.build(trial, self.shape)
        except (TypeError, ValueError) as error:
            if not self.fixed:
                raise
            raise UserError(f"tune.fixed.{self.family_name} has a value that the family cannot take: {error}") from None
        if self.balance != ("none",):
            trial.suggest_categorical("balance", self.balance)
        known = {*trial.params, *(name for guess in self._guesses for name in guess)}
        if wrong := next((name for name in self.fixed if name not in known), None):
            raise UserError(
                f"tune.fixed.{self.family_name} has the key {quote(wrong)}. {choices(wrong, sorted(known))}"
            )
        return trial

    def _trial(self) -> Job:
        trial = self._ask()
        spent: list[Outcome] = []
        found = yield from self._evaluate(self.recipe(trial.params), spent)
        if error := next((outcome.error for outcome in spent if outcome.error), None):
            found |= {"state": "pruned" if error == OUT_OF_TIME else "failed", "note": error}
        record = TrialRecord(
            number=trial.number,
            key=digest(self.key, trial.number, trial.params, found["state"], found.get("note")),
            params=trial.params,
            started=min(outcome.started for outcome in spent),
            seconds=sum(sum(outcome.seconds) for outcome in spent),
            **found,
        )
        self.trials.append(record)
        self.busy = False
        if math.isfinite(record.race):
            trial.report(record.race, step=0)
            self._races.append(
                optuna.trial.create_trial(params=trial.params, distributions=trial.distributions, value=record.race)
            )
        if math.isfinite(record.cv_mean):
            self._optuna.tell(trial, record.cv_mean)
        else:
            self._optuna.tell(trial, state=TrialState.PRUNED if record.state == "pruned" else TrialState.FAIL)

    def _evaluate(self, recipe: Recipe, spent: list[Outcome]) -> Generator[list[Fit], list[Outcome], dict[str, Any]]:
        """Return the trial's state and scores, and add each outcome to `spent`."""
        problem = self.problem
        fits = [Fit(recipe, fold) for fold in range(len(problem.folds))]
        heat = None
        if len(problem.y) >= LEAST_RACING_ROWS:
            sampled = len(problem.folds[0][0]) > 2 * MOST_RACE_ROWS
            heat = Fit(recipe, 0, MOST_RACE_ROWS) if sampled else fits[0]
        # With no trial to beat, all the fits can start at once.
        first = fits if heat is None else [heat] if self.best else [heat, *(fit for fit in fits if fit is not heat)]
        spent += yield first
        if any(outcome.error for outcome in spent):
            return {}
        race, found = None, {}
        if heat:
            scored = self._score([spent[0].scores], [problem.y[problem.split(0, heat.rows)[1]]])
            race, found = scored.rank, {"race": scored.mean}
            if self.best and self.best.race and all(new < old for new, old in zip(race, self.best.race, strict=True)):
                return found | {"state": "pruned", "fold_scores": () if heat.rows else scored.fold_scores}
            if self.best:
                spent += yield [fit for fit in fits if fit is not heat]
        if any(outcome.error for outcome in spent):
            return found
        outcomes = spent[-len(fits) :]
        scored = self._score([outcome.scores for outcome in outcomes], fold_truths(problem))
        number = len(self.trials)
        self.finishers.append(
            Finisher(number, recipe, scored, self.finishing[number][0], race, self._refit_seconds(outcomes))
        )
        self.finishers.sort(key=lambda finisher: finisher.scored.rank, reverse=True)
        del self.finishers[max(2, MOST_KEPT_CELLS // sum(answers.values.size for answers in scored.answers)) :]
        scores = {"fold_scores": scored.fold_scores, "cv_mean": scored.mean, "cv_std": scored.std}
        return {"race": scored.mean, "state": "complete"} | found | scores

    def _score(self, scores: list[np.ndarray], truths: list[np.ndarray]) -> Scored:
        values, calibration = calibrate(self.problem, scores, truths)
        scored = decide(self.problem, values, truths, tuned=self.family_name != BASELINE)
        self.finishing[len(self.trials)] = calibration, scored.decision
        return scored

    def _refit_seconds(self, outcomes: list[Outcome]) -> float:
        encoding, fitting, scoring = np.mean([outcome.seconds for outcome in outcomes], axis=0)
        self._encoding_seconds = max(self._encoding_seconds, encoding)
        train, valid = (np.mean([len(fold[side]) for fold in self.problem.folds]) for side in (0, 1))
        growth, scored_rows = len(self.problem.y) / train, len(self.problem.split(None)[1])
        return float(
            (2 * self._encoding_seconds + fitting * growth**0.3 + scoring * scored_rows / valid / growth**0.5) * growth
        )

    def importance(self) -> dict[str, float]:
        """How much each setting moves the score of the first fit, which every trial has."""
        study = optuna.create_study(direction="maximize")
        study.add_trials(self._races)
        if len({trial.value for trial in self._races}) > 2:
            with contextlib.suppress(ValueError, RuntimeError), warnings.catch_warnings(action="ignore"):
                return {name: float(share) for name, share in optuna.importance.get_param_importances(study).items()}
        return {}
