"""Ridge regression with a Laplace kernel, in a metric that it learns from its own gradients.

That is the recursive feature machine (Radhakrishnan et al. 2024). Large data is cut into regions, each solved exactly.
"""

from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.base import BaseEstimator

from oyer.encoders.encoder import Matrix
from oyer.families.family import Family, Params, Shape, Trial, dense_only
from oyer.models.composed import Chain, Halves, Logarithm
from oyer.models.kernel import Kernel
from oyer.models.linear import Linear
from oyer.models.scorer import Scorer, dense, squared_distances, squared_norms

MOST_ROWS, REGION_ROWS, METRIC_ROWS = 100_000, 2500, 1500
MOST_DIMENSIONS, MOST_GRADIENTS = 48, 8


class KernelRidge(BaseEstimator):
    """`focus` is how far the metric follows the gradients: by each column alone, or in any direction if `rotate`."""

    def __init__(self, alpha: float, bandwidth: float, focus: float, rotate: bool, seed: int) -> None:
        self.alpha = alpha
        self.bandwidth = bandwidth
        self.focus = focus
        self.rotate = rotate
        self.seed = seed

    def fit(self, matrix: Matrix, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        values, random = dense(matrix), np.random.default_rng(self.seed)
        centre = values.mean(axis=0)
        values, is_regression = values - centre, y.dtype.kind == "f"
        targets = (y[:, None] if is_regression else y[:, None] == np.unique(y)).astype(np.float32)
        penalties = self.alpha / (np.ones(len(y)) if sample_weight is None else sample_weight)
        axes = self._scaled(np.eye(values.shape[1]), values)
        for _ in range(2):
            rows = random.permutation(len(y))[:METRIC_ROWS]
            axes = self._scaled(self._metric(values[rows], axes, targets[rows], penalties[rows]), values)
        found = Chain(((None, Linear(axes, -centre @ axes)),), _regions(values @ axes, targets, penalties))
        self.scorer_ = found if is_regression else Logarithm(found, unbounded=True)
        return self

    def _scaled(self, axes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """So that two rows are usually 1 / bandwidth apart."""
        usual = np.sqrt(2 * (values[:: len(values) // 2000 + 1] @ axes).var(axis=0).sum()) or 1.0
        return np.asarray(axes / usual / self.bandwidth, dtype=np.float32)

    def _metric(self, values: np.ndarray, axes: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        points = values @ axes
        weights, distances = _solve(points, targets - targets.mean(axis=0), penalties), _distances(points)
        slopes = np.exp(-distances) / np.where(distances < 2e-3, np.inf, distances)
        products = np.eye(len(axes)) * 1e-12
        for own in weights.T[np.argsort(-targets.sum(axis=0))[: MOST_GRADIENTS if targets.shape[1] > 2 else 1]]:
            gradients = (slopes @ (own[:, None] * points) - (slopes @ own)[:, None] * points) @ axes.T
            products += gradients.T @ gradients
        sizes, directions = np.linalg.eigh(products if self.rotate else np.diag(products.diagonal()))
        found = directions * (sizes.clip(min=0) / sizes.mean() + 0.01) ** (self.focus / 2)
        # The directions in which the rows differ least are left out.
        spread = (values @ found).T
        return np.asarray(found @ np.linalg.eigh(spread @ spread.T)[1][:, -max(MOST_DIMENSIONS, len(axes) // 4) :])


def _distances(points: np.ndarray) -> np.ndarray:
    found = squared_distances(points, points, squared_norms(points))
    np.fill_diagonal(found, 0)
    return np.asarray(np.sqrt(found, out=found))


def _solve(points: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Rounding in float32 can leave the kernel short of definite. A larger penalty mends that."""
    kernel = _distances(points - points.mean(axis=0))
    np.exp(np.negative(kernel, out=kernel), out=kernel)
    kernel.flat[:: len(kernel) + 1] += penalties.clip(1e-4, 1e6)
    try:
        return np.asarray(cho_solve(cho_factor(kernel.T, overwrite_a=True, check_finite=False), targets))
    except np.linalg.LinAlgError:
        if penalties.min() > 1:
            raise
        return _solve(points, targets, 4 * penalties.clip(1e-4))


def _regions(points: np.ndarray, targets: np.ndarray, penalties: np.ndarray) -> Scorer:
    """The rows are halved across their longest axis, with a tenth of them on both sides."""
    if len(points) <= REGION_ROWS:
        mean = targets.mean(axis=0)
        return Kernel(points, _solve(points, targets - mean, penalties), mean, 1.0, laplace=True)
    direction = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, -1]
    along = points @ direction
    order, size = np.argsort(along, kind="stable"), int(0.55 * len(points))
    sides = (_regions(points[rows], targets[rows], penalties[rows]) for rows in (order[:size], order[-size:]))
    return Halves(direction, float(np.median(along)) + 1e-5, *sides)


def build(trial: Trial, shape: Shape) -> Any:
    return KernelRidge(
        alpha=trial.suggest_float("alpha", 1e-3, 3, log=True),
        bandwidth=trial.suggest_float("bandwidth", 0.5, 10, log=True),
        focus=trial.suggest_float("focus", 0.2, 1.2),
        rotate=trial.suggest_categorical("rotate", [False, True]),
        seed=shape.seed,
    )


def guesses(shape: Shape) -> list[Params]:
    return [{"alpha": 0.02, "bandwidth": 3.0, "focus": 0.8, "rotate": False}]


def unsuited(shape: Shape) -> str | None:
    return dense_only(shape) or (f"it would keep more than {MOST_ROWS:,} rows" if shape.rows > MOST_ROWS else None)


FAMILY = Family(build, guesses, style="dense", unsuited=unsuited, slow=True, derives=True)
