"""Ratios, products, sums and differences of two numbers, which a tree needs many splits to follow."""

from itertools import combinations
from typing import Self

import numpy as np

from oyer.encoders.crossfit import targets_of
from oyer.encoders.encoder import Encoder
from oyer.encoders.misc import attributes, side_by_side
from oyer.encoders.rows import Rows
from oyer.encoders.scales import Scale

MOST_ROWS, MOST_CLASSES, MOST_COLUMNS, MOST_KEPT = 4000, 3, 10, 16
LEAST_VALUES = 8
# An operation, its two columns, and a factor for the second.
Formula = tuple[str, int, int, float]
OPERATIONS = {"sum": np.add, "product": np.multiply, "ratio": np.divide}


class Arithmetic(Encoder):
    """It keeps those that best explain what a quick booster on the plain numbers leaves, as ranks."""

    tabular = True

    @property
    def key(self) -> tuple[object, ...]:
        return type(self).__name__, self.part

    def fit(self, rows: Rows, y: np.ndarray) -> Self:
        sample = np.random.default_rng(self.seed).permutation(len(rows))[:MOST_ROWS]
        numbers, targets = (
            [column[sample] for column in attributes(self.part, rows)[0]],
            targets_of(y[sample], MOST_CLASSES),
        )
        usable = [i for i, column in enumerate(numbers) if len(np.unique(column[np.isfinite(column)])) >= LEAST_VALUES]
        self.formulas_: list[tuple[Formula, Scale]] = []
        if len(usable) > 1:
            gains, left = _boost(numbers, targets)
            formulas = _formulas(numbers, sorted(usable, key=lambda i: -gains[i])[:MOST_COLUMNS])
            values = [_apply(formula, numbers) for formula in formulas]
            gains = _boost(values, left)[0]
            best = np.argsort(-gains, kind="stable")[:MOST_KEPT]
            self.formulas_ = [(formulas[i], Scale.fit(values[i])) for i in best if gains[i]]
        return self

    def transform(self, rows: Rows) -> np.ndarray:
        numbers = attributes(self.part, rows)[0]
        ranks = [scale.ranks(_apply(formula, numbers)) / (len(scale.knots) / 800) for formula, scale in self.formulas_]
        return side_by_side(ranks, len(rows)).astype(np.float32)


def _formulas(numbers: list[np.ndarray], columns: list[int]) -> list[Formula]:
    """Columns of about one size are taken to share a unit. A ratio needs a true zero, so values of one sign."""
    finite = {i: numbers[i][np.isfinite(numbers[i])] for i in columns}
    spreads = {i: float((v / np.abs(v).max()).std() * np.abs(v).max()) for i, v in finite.items()}
    found: list[Formula] = []
    for i, j in combinations(columns, 2):
        factor = spreads[i] / spreads[j]
        found += [("sum", i, j, sign * (1.0 if 1 / 3 < factor < 3 else factor)) for sign in (1, -1)]
        if all(finite[k].min() >= 0 or finite[k].max() <= 0 for k in (i, j)):
            found += [(operation, i, j, 1.0) for operation in ("ratio", "product")]
    return found


def _apply(formula: Formula, numbers: list[np.ndarray]) -> np.ndarray:
    operation, first, second, factor = formula
    with np.errstate(all="ignore"):
        return np.asarray(OPERATIONS[operation](numbers[first], factor * numbers[second]))


def _boost(columns: list[np.ndarray], targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's gain, and what is left of the targets."""
    import lightgbm

    matrix = side_by_side([np.unique(column, return_inverse=True)[1] for column in columns], len(targets))
    settings = {"num_leaves": 8, "learning_rate": 0.2, "feature_fraction": 0.5, "max_bin": 31, "force_col_wise": True}
    settings |= {"verbose": -1, "num_threads": 1, "feature_pre_filter": False}
    gains, left, rows = np.zeros(len(columns)), targets.copy(), lightgbm.Dataset(matrix.astype(np.float32))
    for target in left.T:
        booster = lightgbm.train(settings, rows.set_label(target / (spread := target.std() or 1)), 30)
        gains += booster.feature_importance("gain")
        target -= spread * booster.predict(matrix.astype(np.float32), num_threads=1)
    return gains, left
