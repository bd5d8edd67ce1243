"""One family on one feature set: an Optuna study whose trials race on a first fit before they get every fold."""

import contextlib
import math
import warnings
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from oyer.encoders.sets import FeatureSet
from oyer.evaluation.calibration import Calibration, Decision
from oyer.families.fixed import Fixed
from oyer.search.data import MOST_RACE_ROWS, TrainingData
from oyer.search.ensemble import MOST_MEMBERS, Loss
from oyer.search.fits import Fit, Outcome
from oyer.search.records import BASELINE, Recipe, StudyResult, TrialRecord
from oyer.search.runner import OUT_OF_TIME, Job
from oyer.search.scoring import OutOfFold, Scored, score_alone, score_blend
from oyer.search.settings import TuneSettings
from oyer.search.space import ask_features, first_trials, has_attributes
from oyer.storage import digest

# Below this, one fold is too noisy to judge a trial by, and all of them are cheap.
LEAST_RACING_ROWS = 2000
MOST_KEPT_CELLS = 300_000
LEAST_GAIN = 0.002


@dataclass(frozen=True)
class Finisher:
    """A trial that ran on every fold. `refit_seconds` estimates the fits that it still needs if it is the best."""

    number: int
    out_of_fold: OutOfFold
    scored: Scored
    race: tuple[float, float] | None
    refit_seconds: float


class Study:
    """Trials run one after another and depend only on this study's past, so no number of workers changes them."""

    def __init__(self, data: TrainingData, family: str, feature_set: FeatureSet, settings: TuneSettings) -> None:
        self.data, self.family_name, self.feature_set = data, family, feature_set
        self.family, self.shape = data.plugins.family(family), data.shape(feature_set)
        self.balance = ("none",) if family == BASELINE or self.shape.regression else settings.balance
        self.fixed = settings.fixed.get(family, {})
        self.key = data.key(family, feature_set, feature_set.name, data.scoring_key, self.balance, self.fixed)
        self.trials: list[TrialRecord] = []
        self.finishers: list[Finisher] = []
        self.finishing: dict[int, tuple[Fit, Calibration, Decision]] = {}
        # The log odds on the first fold of the ensemble so far. A trial that would improve it is not pruned.
        self.ensemble: np.ndarray | None = None
        self.busy = False
        self._encoding_seconds = 0.0
        sampler = optuna.samplers.TPESampler(
            seed=int(digest(data.seed, family, feature_set.name), 16) % 2**32, n_startup_trials=3
        )
        self.optuna = optuna.create_study(study_name=self.record().name, direction="maximize", sampler=sampler)
        self.optuna.set_user_attr("metric", data.metric_name)
        guesses = first_trials(family, self.family, self.shape, has_attributes(feature_set))
        self._guesses = [guess | {"balance": balance} for guess in guesses for balance in self.balance]
        self._races: list[optuna.trial.FrozenTrial] = []

    @property
    def best(self) -> Finisher | None:
        return self.finishers[0] if self.finishers else None

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @property
    def is_exhausted(self) -> bool:
        """Whether it has had a trial, and has no setting to search."""
        return bool(self.trials) and not self.optuna.get_trials(deepcopy=False)[0].params

    def record(self) -> StudyResult:
        names: dict[str, Any] = {"family": self.family_name, "feature_set": self.feature_set.name, "key": self.key}
        return StudyResult(**names, trials=tuple(self.trials))

    def start_trial(self) -> Job:
        self.busy = True
        return self._trial()

    def recipe(self, params: dict[str, Any]) -> Recipe:
        return Recipe(family=self.family_name, feature_set=self.feature_set, params=params)

    def score(self, recipe: Recipe, outcomes: Sequence[Outcome]) -> tuple[OutOfFold, Scored]:
        out_of_fold = OutOfFold(self.data, recipe, outcomes)
        return out_of_fold, score_blend([out_of_fold], tuned=self.family_name != BASELINE)

    def _ask(self) -> tuple[optuna.Trial, dict[str, Any]]:
        number = len(self.trials)
        self.optuna.enqueue_trial(self._guesses[number] if number < len(self._guesses) else {})
        trial = self.optuna.ask()
        settings = Fixed(self.fixed, trial, self.family.aliases)
        # An error in a plug-in's `build` comes again in the fit, and fails the trial there.
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
            self.family.build(settings, self.shape)
        ask_features(settings, self.family, self.shape, has_attributes(self.feature_set))
        if self.balance != ("none",):
            settings.suggest_categorical("balance", self.balance)
        return trial, settings.params

    def _trial(self) -> Job:
        trial, params = self._ask()
        spent: list[Outcome] = []
        found = yield from self._evaluate(self.recipe(params), spent)
        if error := next((outcome.error for outcome in spent if outcome.error), None):
            found |= {"state": "pruned" if error == OUT_OF_TIME else "failed", "note": error}
        record = TrialRecord(
            number=trial.number,
            key=digest(self.key, trial.number, params, found["state"], found.get("note")),
            params=params,
            started=min(outcome.started for outcome in spent),
            ended=max(outcome.started + sum(outcome.seconds) for outcome in spent),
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
            self.optuna.tell(trial, record.cv_mean)
        else:
            self.optuna.tell(trial, state=TrialState.PRUNED if record.state == "pruned" else TrialState.FAIL)

    def _evaluate(self, recipe: Recipe, spent: list[Outcome]) -> Generator[list[Fit], list[Outcome], dict[str, Any]]:
        """Return the trial's state and scores, and add each outcome to `spent`."""
        data, number = self.data, len(self.trials)
        fits = data.fits(recipe, data.plan.routine)
        heat = None
        if len(data.y) >= LEAST_RACING_ROWS and not data.plan.is_joint:
            sampled = len(data.plan.folds[0][0]) > 2 * MOST_RACE_ROWS
            heat = Fit(recipe, 0, MOST_RACE_ROWS) if sampled else fits[0]
        # With no trial to beat, all the fits can start at once.
        first = fits if heat is None else [heat] if self.best else [heat, *(fit for fit in fits if fit is not heat)]
        spent += yield first
        if any(outcome.error for outcome in spent):
            return {}
        race, found = None, {}
        if heat:
            scored, calibration = score_alone(data, spent[0].scores, data.split(0, heat.rows)[1])
            race, found = scored.rank, {"race": scored.mean}
            self.finishing[number] = Fit(recipe, None, steps=spent[0].steps), calibration, scored.decision
            is_behind = self.best and self.best.race and np.less(race, self.best.race).all()
            if is_behind and (heat.rows or not self._adds(calibration.logits(spent[0].scores))):
                return found | {"state": "pruned", "fold_scores": () if heat.rows else scored.fold_scores}
            if self.best:
                spent += yield [fit for fit in fits if fit is not heat]
        if any(outcome.error for outcome in spent):
            return found
        outcomes = spent[-len(fits) :]
        out_of_fold, scored = self.score(recipe, data.by_split(outcomes))
        self.finishing[number] = out_of_fold.refit, out_of_fold.calibrations[None], scored.decision
        self.finishers.append(Finisher(number, out_of_fold, scored, race, self._refit_seconds(outcomes)))
        self.finishers.sort(key=lambda finisher: finisher.scored.rank, reverse=True)
        del self.finishers[
            max(MOST_MEMBERS, MOST_KEPT_CELLS // sum(answers.values.size for answers in scored.answers)) :
        ]
        scores = {"fold_scores": scored.fold_scores, "cv_mean": scored.mean, "cv_std": scored.std}
        return {"race": scored.mean, "state": "complete"} | found | scores

    def _adds(self, logits: np.ndarray) -> bool:
        """Whether some of this trial would improve the ensemble or, before there is one, a portfolio's best."""
        usual = self.ensemble
        if usual is None and self.best and self.family.derives and not self.shape.wide:
            usual = self.best.out_of_fold.logits(0)
        if usual is None:
            return False
        loss = Loss(self.data, self.data.plan.folds[0][1])
        return min(loss(usual + share * (logits - usual)) for share in (0.15, 0.3, 0.5)) < loss(usual) * (
            1 - LEAST_GAIN
        )

    def _refit_seconds(self, outcomes: list[Outcome]) -> float:
        plan = self.data.plan
        if outcomes[0].model:
            return 0.0
        encoding, fitting = np.mean([outcome.seconds for outcome in outcomes], axis=0)
        self._encoding_seconds = max(self._encoding_seconds, encoding)
        growth = len(self.data.y) / np.mean([len(train) for train, _ in plan.folds])
        refit = (1.5 * self._encoding_seconds + fitting * growth**0.3) * growth
        return float(refit + (len(plan.splits) - plan.routine) * (self._encoding_seconds + fitting))

    def importance(self) -> dict[str, float]:
        """How much each setting moves the score of the first fit, which every trial has.

        A setting that only some trials have is left out, or it would take the credit of the choice that it follows.
        """
        if len({trial.value for trial in self._races}) > 2:
            study = optuna.create_study(direction="maximize")
            study.add_trials(self._races)
            shared = sorted(set.intersection(*(set(trial.params) for trial in self._races)))
            with contextlib.suppress(ValueError, RuntimeError), warnings.catch_warnings(action="ignore"):
                shares = optuna.importance.get_param_importances(study, params=shared)
                return {name: float(share) for name, share in shares.items()}
        return {}
