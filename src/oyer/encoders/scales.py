"""A column of numbers on a scale that its unit, offset and infinities do not change."""

from dataclasses import dataclass

import numpy as np

KNOTS = 256
# Splits and bins end at training values. Without rounding to a grid, a number that lost its last digits in JSON or
# CSV would fall on the other side.
GRID = 2.0**20


@dataclass(frozen=True)
class Scale:
    """`knots` are quantiles of the finite training values, less their `centre` and in units of `size`.

    Gaps count as the median. An infinity lies beyond every finite value. A column that never varied is always 0.
    """

    centre: float
    size: float
    knots: np.ndarray
    middle: int

    @classmethod
    def fit(cls, values: np.ndarray) -> "Scale":
        finite = np.sort(values[np.isfinite(values)])
        if not len(finite) or (finite[0] == finite[-1] and not np.isinf(values).any()):
            return cls(0, np.inf, np.zeros(1), 0)
        centre = finite[len(finite) // 2]
        different = np.unique(finite)
        spaced = np.linspace(0, 1, KNOTS)
        knots = np.unique(
            [centre, *(v for found in (finite, different) for v in found[(spaced * (len(found) - 1)).astype(int)])]
        )
        # Dividing first keeps the largest floats from overflowing.
        size = np.abs(knots).max() or 1.0
        return cls(centre / size, size, knots / size - centre / size, int(np.searchsorted(knots, centre)))

    def _shifted(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(values / self.size - self.centre)

    def ranks(self, values: np.ndarray) -> np.ndarray:
        """The place among the knots, from the median. It keeps the order of values that span many powers of ten."""
        if self.size == np.inf:
            return np.zeros(len(values))
        places = np.interp(self._shifted(values), self.knots, np.arange(len(self.knots)) - self.middle)
        places += np.where(np.isinf(values), np.sign(values), 0)
        return np.asarray(np.rint(np.where(np.isnan(places), 0, places) / KNOTS * GRID) / GRID)

    def linear(self, values: np.ndarray) -> np.ndarray:
        """The distance from the median, in units of the training range."""
        low, high = self.knots[[0, -1]]
        span = (high - low) or 1.0
        if not np.isfinite(shifted := self._shifted(values)).all():
            shifted = np.nan_to_num(shifted, posinf=high + span / 4, neginf=low - span / 4)
        return np.asarray(shifted.clip(-1e6 * span, 1e6 * span) / span)
