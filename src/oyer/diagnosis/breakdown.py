"""One model's test answers in detail: curves, classes and mistakes, each as rows of a table."""

import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from oyer.datasets.declaration import ID
from oyer.diagnosis.tested import Table, Tested, records
from oyer.evaluation.metrics import PER_CLASS, class_counts
from oyer.schema.cells import as_typed

POINTS, BINS, ERROR_BINS, MISTAKES, MOST_QUOTED = 200, 10, 30, 50, 6


def _thinned(**curve: np.ndarray) -> Table:
    """At most POINTS of a curve, evenly spaced along it."""
    points = np.nan_to_num(list(curve.values()))
    length = np.abs(np.diff(points, prepend=points[:, :1])).sum(axis=0).cumsum()
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], POINTS)))
    return records(**dict(zip(curve, points[:, kept].round(6), strict=True)))


def _mean_curve(curves: list[tuple[np.ndarray, np.ndarray]], x: str, y: str) -> Table:
    """The classes' mean height, so that its area is the mean of theirs, as in the scores."""
    if len(curves) < 2:
        return _thinned(**dict(zip((x, y), curves[0], strict=True))) if curves else []
    grid = np.unique([*np.linspace(0, 1, 1001), *np.geomspace(1e-5, 0.01, 50)])
    return _thinned(**{x: grid, y: np.mean([np.interp(grid, *curve) for curve in curves], axis=0)})


def curves(tested: Tested) -> dict[str, Table]:
    task, true, scores = tested.task, tested.task.flags(tested.truth), tested.answers.values
    if task.kind == "binary":
        true, scores = true[:, 1:], scores[:, 1:]
    if task.kind == "regression":
        bins = pd.Series(scores[:, 0]).rank(method="first").to_numpy() * BINS // (len(scores) + 1)
        counts, edges = np.histogram((scores - true)[:, 0], ERROR_BINS)
        shown = slice(None, None, len(true) // 1000 + 1)
        found = {
            "fit": records(true=true[shown, 0], predicted=scores[shown, 0]),
            "errors": records(low=edges[:-1], high=edges[1:], rows=counts),
        }
    else:
        bins = np.minimum(scores.ravel() * BINS // 1, BINS - 1)
        pairs = [pair for pair in zip(true.T, scores.T, strict=True) if 0 < pair[0].sum() < len(true)]
        with warnings.catch_warnings(action="ignore"):
            rocs = [roc_curve(*pair, sample_weight=tested.weights)[:2] for pair in pairs]
            recalls = [precision_recall_curve(*pair, sample_weight=tested.weights) for pair in pairs]
        found = {
            "roc": _mean_curve(rocs, "false_positive_rate", "true_positive_rate"),
            "precision_recall": _mean_curve([(r[-2::-1], p[-2::-1]) for p, r, _ in recalls], "recall", "precision"),
        }
    sums = pd.DataFrame({"predicted": scores.ravel(), "observed": true.ravel(), "weight": 1.0})
    groups = sums.mul(tested.weights.repeat(scores.shape[1]), axis=0).groupby(bins)
    means = groups.sum().div(groups["weight"].sum(), axis=0).drop(columns="weight")
    return found | {"calibration": records(**means, rows=groups.size())}


def costliest_class(costs: np.ndarray) -> int:
    """The one that it costs most to miss."""
    return int(len(costs) - 1 - costs.sum(axis=1)[::-1].argmax())


def cost_curve(tested: Tested) -> Table:
    """The cost per row of answering the costliest class from each probability up, and below that the best other."""
    if not tested.task.costs:
        return []
    costs, values, is_known = np.array(tested.task.costs), tested.answers.values, tested.truth >= 0
    chosen, expected = costliest_class(costs), values @ costs
    expected[:, chosen] = np.inf
    answered, otherwise = (np.where(is_known, costs[tested.truth, a], 1) for a in (chosen, expected.argmin(axis=1)))
    cuts = np.linspace(0, 1, 101)
    paid = [np.average(np.where(values[:, chosen] > cut, answered, otherwise), weights=tested.weights) for cut in cuts]
    return records(cut=cuts, cost=paid)


def confusion(tested: Tested) -> Table:
    """A true class that training lacks is not named: it may be anyone's stray text."""
    task = tested.task
    if not task.has_one_label:
        return []
    actual = np.array([*task.classes, "(not in training)"], dtype=object)[tested.truth]
    pairs = pd.DataFrame({"actual": actual, "predicted": task.decode(tested.answers.choices)})
    return records(**pairs.value_counts(sort=False).rename("rows").reset_index())


def per_class(tested: Tested) -> Table:
    task = tested.task
    if not task.classes:
        return []
    counts = [count[0] for count in class_counts(task, tested.truth, tested.answers, tested.weights[None])]
    scores = {name: score(*counts) for name, score in PER_CLASS.items()}
    return records(label=task.classes, rows=task.flags(tested.truth).sum(axis=0), **scores)


def mistakes(tested: Tested, columns: Sequence[str]) -> Table:
    """The wrong answers that the model was surest of or, for a regression, the largest errors.

    Each quotes the first few of `columns`. Of many labels, it gives those that were missed and those that were extra.
    """
    task, truth, answers = tested.task, tested.truth, tested.answers
    errors = answers.values - task.flags(truth)
    sureness = errors.max(axis=1) if task.has_one_label else np.abs(errors).max(axis=1)
    wrong = np.flatnonzero((answers.choices != truth).reshape(len(truth), -1).any(axis=1))
    worst = wrong[np.argsort(-sureness[wrong], kind="stable")[:MISTAKES]]
    rows, chosen, more = tested.rows.iloc[worst], answers.choices[worst], {}
    if task.kind == "multilabel":
        more = {"missed": task.decode(truth[worst] & ~chosen), "extra": task.decode(chosen & ~truth[worst])}
    return records(
        example_id=rows[ID].to_numpy(),
        actual=rows[task.target].to_numpy(),
        predicted=task.decode(chosen),
        sureness=sureness[worst],
        excerpt=[_excerpt(row) for _, row in rows[list(columns[:MOST_QUOTED])].iterrows()],
        **more,
    )


def _excerpt(row: pd.Series) -> str:
    cells = ((name, as_typed(value)) for name, value in row.items())
    return "; ".join(f"{name}: {textwrap.shorten(text[:400], 200, placeholder=' …')}" for name, text in cells if text)
