"""Any family's estimator, fitted to any task."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from oyer.archive import Code
from oyer.encoders.encoder import Matrix
from oyer.families.conversion import as_scorer
from oyer.families.family import Family, Shape
from oyer.families.stopping import Examples, Stepwise, stop_early
from oyer.models.model import Model, Target
from oyer.models.plugin import Plugin
from oyer.models.scorer import Scorer

MOST_GROWTH = 5


@dataclass(frozen=True)
class Learned:
    """`scores` are those of the held rows. `steps` is the best number of them, or 0 if it does not learn in steps."""

    scorer: Scorer | None
    scores: np.ndarray
    steps: int = 0


@dataclass(frozen=True)
class Fitting:
    """A fit that is scored on `held` rows, which in `parts` may stop it early. With no parts, `steps` end it.

    Unless the model is `wanted`, its scorers may be left out. A user's own estimator is kept `as_code`.
    """

    estimator: Any
    family: Family
    shape: Shape
    balance: str = "none"
    power: str = "plain"
    parts: Sequence[tuple[np.ndarray, np.ndarray]] = ()
    steps: Sequence[int] = ()
    wanted: bool = True
    as_code: bool = False

    def fit(self, train: Examples, held: Examples) -> tuple[Model, np.ndarray, tuple[int, ...]]:
        """The model, the held rows' scores, and the best number of steps for each scorer."""
        shape, model = self.shape, Model((), self.family.style)
        if shape.regression:
            model = replace(model, target=(target := Target.fit(train.y, self.power)))
            found = [self._learn(0, *(replace(rows, y=target.encode(rows.y)) for rows in (train, held)))]
        elif shape.task == "multilabel" and self.family.multioutput and self.balance == "none":
            found = [self._learn(0, replace(train, y=train.y.astype(int)), held)]
        else:
            columns = [rows.y.T.astype(int) if shape.task == "multilabel" else [rows.y] for rows in (train, held)]
            labels = [(replace(train, y=own), replace(held, y=other)) for own, other in zip(*columns, strict=True)]
            present = tuple(np.unique(own.y) for own, _ in labels)
            found = [self._classify(number, *rows, present[number]) for number, rows in enumerate(labels)]
            model = replace(model, present=present, classes=2 if shape.task == "multilabel" else shape.classes)
        model = replace(model, scorers=tuple(learned.scorer for learned in found))
        return model, model.joined([learned.scores for learned in found]), tuple(learned.steps for learned in found)

    def _classify(self, number: int, train: Examples, held: Examples, present: np.ndarray) -> Learned:
        if len(present) == 1:
            return Learned(None, np.zeros((len(held.y), 1)))
        y, codes = (
            np.searchsorted(present, train.y),
            np.where(np.isin(held.y, present), present.searchsorted(held.y), -1),
        )
        train, held = replace(train, y=y), replace(held, y=codes)
        shares = np.bincount(y, train.weights) / train.weights.sum()
        if self.balance == "weights" and (isinstance(self.estimator, Stepwise) or _weight_parameter(self.estimator)):
            train = replace(train, weights=train.weights / shares[y])
        elif self.balance != "none":
            rows = resample(y, self.balance, self.shape.seed)
            train = Examples(train.matrix[rows], y[rows], train.weights[rows])
        return self._learn(number, train, held if self.balance == "none" else _weighed(held, 1 / shares))

    def _learn(self, number: int, train: Examples, held: Examples) -> Learned:
        estimator = clone(self.estimator)
        if not isinstance(estimator, Stepwise):
            _fit(estimator, train.matrix, train.y, train.weights, self.shape.seed)
            scorer = Plugin(Code(estimator), self.family.style != "tree") if self.as_code else as_scorer(estimator)
            return Learned(scorer, scorer.scores(held.matrix))
        train = replace(train, weights=train.weights / train.weights.mean())
        if self.parts:
            scores, steps = stop_early(estimator.steps(train, held.matrix), held, self.parts)
            return Learned(estimator.scorer_after(steps) if self.wanted else None, scores, steps)
        taken = islice(estimator.steps(train, None), self.steps[number] if self.steps else None)
        steps = deque(enumerate(taken, 1), maxlen=1)[0][0]
        scorer = estimator.scorer_after(steps)
        return Learned(scorer, scorer.scores(held.matrix), steps)


def _weighed(rows: Examples, by_class: np.ndarray) -> Examples:
    return replace(rows, weights=rows.weights * by_class[rows.y])


def _weight_parameter(estimator: Any) -> str | None:
    name, last = estimator.steps[-1] if isinstance(estimator, Pipeline) else (None, estimator)
    return f"{name}__sample_weight".removeprefix("None__") if has_fit_parameter(last, "sample_weight") else None


def _fit(estimator: Any, matrix: Matrix, y: np.ndarray, weights: np.ndarray, seed: int) -> Any:
    """An estimator that takes no weights gets each row about as often as its weight says."""
    if np.ptp(weights) and (parameter := _weight_parameter(estimator)):
        return estimator.fit(matrix, y, **{parameter: weights / weights.mean()})
    if np.ptp(weights):
        times = np.round(weights / max(weights.min(), weights.mean() / MOST_GROWTH)).clip(min=1)
        rows = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(y)), times.astype(int)))
        matrix, y = matrix[rows], y[rows]
    return estimator.fit(matrix, y)


def resample(y: np.ndarray, balance: str, seed: int) -> np.ndarray:
    """Row numbers in which every class is as common as the largest or, when under-sampling, the smallest.

    With many classes, one of them large, the rows would not fit in memory, so they grow at most MOST_GROWTH times.
    """
    random = np.random.default_rng(seed)
    counts = np.bincount(y)
    size = counts.min() if balance == "undersample" else min(counts.max(), MOST_GROWTH * len(y) // len(counts))
    drawn = [np.resize(random.permutation(np.flatnonzero(y == label)), size) for label in range(len(counts))]
    return random.permutation(np.concatenate(drawn))
