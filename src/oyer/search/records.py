"""What a search leaves on disk. MLflow and the reports only mirror it."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from oyer.encoders.sets import FeatureSet
from oyer.settings import Settings
from oyer.storage import FORMAT, read_json

Score = Annotated[float, BeforeValidator(lambda value: math.nan if value is None else value)]
BASELINE, ENSEMBLE, REFITTED = "baseline", "ensemble", "refitted champion"


class Recipe(Settings):
    family: str
    feature_set: FeatureSet
    params: dict[str, Any]


class Candidate(Settings):
    """Enough to rebuild a model: one recipe, or several with their weights."""

    recipes: tuple[Recipe, ...]
    weights: tuple[float, ...] = (1.0,)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for recipe in self.recipes for name in recipe.feature_set.columns))


class TrialRecord(Settings):
    """`race` is the score of the trial's first fit. Only a complete trial has a `cv_mean`, and only that ranks."""

    number: int
    key: str
    params: dict[str, Any]
    state: Literal["complete", "pruned", "failed"]
    started: float
    ended: float
    seconds: float
    race: Score = math.nan
    fold_scores: tuple[Score, ...] = ()
    cv_mean: Score = math.nan
    cv_std: Score = math.nan
    note: str = ""
    model: str | None = None


class StudyResult(Settings):
    """A study, or the ensemble. `model` is the key of its best model's file; a study with none has a `note`.

    `lead_error` is the standard error of the winner's cross-validated lead over it.
    """

    family: str
    feature_set: str
    key: str = ""
    trials: tuple[TrialRecord, ...] = ()
    note: str = ""
    model: str | None = None
    best_trial: int | None = None
    candidate: Candidate | None = None
    fold_scores: tuple[Score, ...] = ()
    cv_std: Score = math.nan
    lead_error: Score = math.nan
    cv: dict[str, Score] = {}
    train: dict[str, Score] = {}
    importance: dict[str, Score] = {}

    @property
    def name(self) -> str:
        return self.family if self.family in (BASELINE, ENSEMBLE) else f"{self.family} on {self.feature_set}"

    @property
    def seconds(self) -> float:
        return sum(trial.seconds for trial in self.trials)

    @property
    def state(self) -> str:
        if self.model:
            return "complete"
        return "failed" if any(trial.state == "failed" for trial in self.trials) else "skipped"


class SearchResult(Settings):
    """`studies` has those with a model first, best first. `key` names what was asked of the search.

    `started` and `ended` are its times by the clock.
    """

    format: int = FORMAT
    key: str
    data_key: str
    folds_key: str
    scoring_key: str
    metric: str
    folds: int
    seed: int
    corrected: Score
    started: float = 0.0
    ended: float = 0.0
    studies: tuple[StudyResult, ...]

    @classmethod
    def load(cls, folder: Path) -> "SearchResult":
        return cls.model_validate(read_json(folder / "search.json"))

    @property
    def ranked(self) -> list[StudyResult]:
        return [study for study in self.studies if study.model]

    @property
    def winner(self) -> StudyResult:
        return self.studies[0]

    @property
    def baseline(self) -> StudyResult:
        return next(study for study in self.studies if study.family == BASELINE)

    def trials_behind(self, candidate: Candidate) -> list[str]:
        """The key of the trial that found each of the candidate's recipes."""
        complete = [(s.family, s.feature_set, t) for s in self.studies for t in s.trials if t.state == "complete"]
        found = (
            next(
                (t.key for *names, t in complete if [*names, t.params] == [r.family, r.feature_set.name, r.params]), ""
            )
            for r in candidate.recipes
        )
        return list(filter(None, found))


def model_path(folder: Path, key: str | None) -> Path:
    return folder / f"{key}.zip"
