"""How far off a regression may be: conformal intervals, wider where the out-of-fold errors were larger."""

import math
from dataclasses import dataclass

import numpy as np

from oyer.encoders.encoder import Encoder
from oyer.encoders.rows import Rows
from oyer.errors import UserError
from oyer.models.scorer import Scorer, dense


@dataclass(frozen=True)
class Scales:
    """The usual size of a row's error, in units of `size`, from its prediction and its columns."""

    encoders: tuple[Encoder, ...]
    knots: np.ndarray
    scorers: tuple[Scorer, ...]
    size: float

    def inputs(self, rows: Rows, predicted: np.ndarray) -> np.ndarray:
        ranks = np.searchsorted(self.knots, predicted)[:, None]
        return np.hstack([ranks, *(dense(encoder.transform(rows)) for encoder in self.encoders)], dtype=np.float32)

    def of(self, inputs: np.ndarray, scorers: tuple[Scorer, ...]) -> np.ndarray:
        """The scorers give the root of the error, less its mean of 1."""
        roots = 1 + sum((scorer.scores(inputs)[:, 0] for scorer in scorers), np.zeros(len(inputs))) / max(
            len(scorers), 1
        )
        return np.asarray(np.square(roots.clip(min=0.05)) * self.size)


@dataclass(frozen=True)
class Intervals:
    """`edges` cut the predictions into bands. Each has evenly spaced quantiles of its errors over their scales.

    `units` is how many independent rows, groups or blocks of time each band learned from.
    """

    scales: Scales
    edges: np.ndarray
    quantiles: np.ndarray
    units: np.ndarray

    def around(self, rows: Rows, predicted: np.ndarray, level: float, floor: float) -> dict[str, np.ndarray]:
        if level > (most := math.floor(1e5 - 1e5 / (self.units.sum() + 1)) / 1e5):
            raise UserError(f"The training rows are too few for an interval of {level}. Ask for at most {most}.")
        levels, grid = (level * (self.units + 1) / self.units).clip(max=1), np.linspace(0, 1, self.quantiles.shape[1])
        factors = np.array([np.interp(own, grid, found) for own, found in zip(levels, self.quantiles, strict=True)])
        scales = self.scales.of(self.scales.inputs(rows, predicted), self.scales.scorers)
        widths = factors[np.searchsorted(self.edges, predicted)] * scales
        return {"lower": np.maximum(predicted - widths, floor), "upper": predicted + widths}
