"""A regression's intervals, learned from its out-of-fold errors."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from oyer.datasets.declaration import Part
from oyer.encoders.misc import Misc
from oyer.families.gradient_boosting import Booster
from oyer.families.stopping import Examples, stop_early
from oyer.predictor.intervals import Intervals, Scales
from oyer.search.data import TrainingData

MOST_ROWS, BANDS, LEAST_BAND_UNITS, QUANTILES = 12_000, 5, 150, 501
SETTINGS = {"learning_rate": 0.15, "num_leaves": 8, "max_depth": 4, "min_child_samples": 30, "force_col_wise": True}


def fit_intervals(data: TrainingData, columns: Collection[str], predicted: np.ndarray) -> Intervals:
    """`predicted` is for the plan's scored rows. Each half of the units is scaled by a model of the other's errors."""
    sample = np.sort(np.random.default_rng(data.seed).permutation(len(predicted))[:MOST_ROWS])
    scored, predicted = data.plan.scored_rows[sample], predicted[sample]
    rows, errors, weights = data.rows[scored], np.abs(data.y[scored] - predicted), data.weights[scored]
    units = np.unique(data.plan.units[scored], return_inverse=True)[1]
    part = Part(encoder="misc", columns=tuple(name for name in columns if ("attribute", name) in rows.prepared))
    encoders = (Misc(part, "tree").fit(rows, errors),) if part.columns else ()
    size = float(np.sqrt(errors).mean() ** 2) or 1.0
    scales = Scales(encoders, _between(predicted, 64), (), size)
    inputs, roots, found, scorers = scales.inputs(rows, predicted), np.sqrt(errors / size) - 1, errors / size, []
    for half in (units % 2 == 0, units % 2 == 1) if units.max() > 20 else ():
        own, other = (Examples(inputs[side], roots[side], weights[side]) for side in (half, ~half))
        booster = Booster(80, SETTINGS | {"max_bin": 64})
        scorers.append(booster.scorer_after(stop_early(booster.steps(own, other.matrix), other, ())[1]))
        found[~half] = errors[~half] / scales.of(other.matrix, (scorers[-1],))
    edges = _between(predicted, int(np.clip((units.max() + 1) // LEAST_BAND_UNITS, 1, BANDS)))
    if np.bincount(np.searchsorted(edges, predicted)).min() < LEAST_BAND_UNITS / 3:
        edges = edges[:0]
    bands = [np.searchsorted(edges, predicted) == band for band in range(len(edges) + 1)]
    grid = np.linspace(0, 1, QUANTILES)
    quantiles = [np.quantile(found[band], grid, weights=weights[band], method="inverted_cdf") for band in bands]
    counts = [len(np.unique(units[band])) for band in bands]
    return Intervals(replace(scales, scorers=tuple(scorers)), edges, np.array(quantiles), np.array(counts))


def _between(values: np.ndarray, parts: int) -> np.ndarray:
    """Cuts into about equal parts. Each lies between two values, so rounding moves no prediction across it."""
    different = np.unique(values)
    below = np.unique(different.searchsorted(np.quantile(values, np.arange(1, parts) / parts, method="lower")))
    below = below[below < len(different) - 1]
    return np.asarray(different[below] / 2 + different[below + 1] / 2)
