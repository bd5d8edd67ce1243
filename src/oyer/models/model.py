"""Any family's scorers, fitted to any task and asked for comparable scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oyer.encoders.encoder import Matrix, Style
from oyer.models.scorer import FLOOR, Scorer

POWERS = ("plain", "root", "log")


@dataclass(frozen=True)
class Target:
    """A regression's target as a model learns it: standardised, so that one search space suits any unit.

    A skewed one may first have its root or logarithm taken, from `low` and in units of `size`.
    """

    power: str
    low: float
    size: float
    centre: float = 0.0
    spread: float = 1.0
    most: float = np.inf

    @classmethod
    def fit(cls, y: np.ndarray, power: str) -> "Target":
        low = 0.0 if power == "plain" else min(float(y.min()), 0.0)
        size = float(np.abs(y).max() if power == "plain" else np.median(y - low) / 10 or np.mean(y - low) / 10) or 1.0
        values = cls(power, low, size).encode(y)
        most = np.inf if power == "plain" else float(values.max() + values.std())
        return cls(power, low, size, float(values.mean()), float(values.std()) or 1.0, most)

    def encode(self, y: np.ndarray) -> np.ndarray:
        values = (y - self.low) / self.size
        if self.power != "plain":
            values = (np.sqrt if self.power == "root" else np.log1p)(values.clip(min=0))
        return np.asarray((values - self.centre) / self.spread)

    def decode(self, scores: np.ndarray) -> np.ndarray:
        values = scores * self.spread + self.centre
        if self.power != "plain":
            values = (np.square if self.power == "root" else np.expm1)(values.clip(0, self.most))
        return np.asarray(values * self.size + self.low)


@dataclass(frozen=True)
class Model:
    """One scorer, or one for each label. Each has the classes that its rows had, in `present`.

    Where those were one class, there is no scorer. With no `present`, one scorer gives every label's probability.
    """

    scorers: tuple[Scorer | None, ...]
    style: Style
    present: tuple[np.ndarray, ...] = ()
    classes: int = 0
    target: Target | None = None

    def scores(self, matrix: Matrix) -> np.ndarray:
        """One column for a binary task (a margin) or a regression, and one per class or label otherwise."""
        return self.joined([s.scores(matrix) if s else np.zeros((matrix.shape[0], 1)) for s in self.scorers])

    def joined(self, found: Sequence[np.ndarray]) -> np.ndarray:
        """The model's scores, from each scorer's own."""
        if self.target:
            return self.target.decode(found[0])
        if not self.present:
            return np.asarray(np.log(found[0] + FLOOR) - np.log(1 - found[0] + FLOOR))
        return np.hstack([self._every_class(*pair) for pair in zip(found, self.present, strict=True)])

    def _every_class(self, found: np.ndarray, present: np.ndarray) -> np.ndarray:
        if found.shape[1] < len(present):
            if self.classes == 2:
                return found
            found = np.hstack([np.zeros_like(found), found])
        if len(present) < self.classes:
            known, found = found, np.repeat(found.min(axis=1, keepdims=True) + np.log(FLOOR), self.classes, axis=1)
            found[:, present] = known
        return found[:, 1:] - found[:, :1] if self.classes == 2 else found
