"""One model's test answers in detail: curves, classes, subgroups and mistakes, each as rows of a table."""

import textwrap
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from oyer.datasets.declaration import ID
from oyer.evaluation.metrics import PER_CLASS, Answers, Metric, class_counts
from oyer.schema.cells import as_typed, typed
from oyer.schema.schema import Schema
from oyer.schema.task import Task

Table = list[dict[str, Any]]
POINTS, BINS, MISTAKES, MOST_LEVELS = 200, 10, 50, 12


def _records(**columns: Any) -> Table:
    return [{str(k): v for k, v in row.items()} for row in pd.DataFrame(columns).round(6).to_dict("records")]


def _thinned(**curve: np.ndarray) -> Table:
    """At most POINTS of a curve, evenly spaced along it."""
    points = np.nan_to_num(list(curve.values()))
    length = np.abs(np.diff(points, prepend=points[:, :1])).sum(axis=0).cumsum()
    kept = np.unique(np.searchsorted(length, np.linspace(0, length[-1], POINTS)))
    return _records(**dict(zip(curve, points[:, kept], strict=True)))


def curves(task: Task, truth: np.ndarray, answers: Answers) -> dict[str, Table]:
    """For the positive class or, with more than two, all pairs of row and class pooled."""
    true, scores = task.flags(truth), answers.values
    if task.kind == "binary":
        true, scores = true[:, 1], scores[:, 1]
    true, scores = true.ravel(), scores.ravel()
    if task.kind == "regression":
        bins = pd.Series(scores).rank(method="first").to_numpy() * BINS // (len(scores) + 1)
        step = len(truth) // 1000 + 1
        found = {"fit": _records(true=truth[::step], predicted=scores[::step])}
    else:
        bins = np.minimum(scores * BINS // 1, BINS - 1)
        with warnings.catch_warnings(action="ignore"):
            fallout, hits, _ = roc_curve(true, scores)
            precision, recall, _ = precision_recall_curve(true, scores)
        found = {
            "roc": _thinned(false_positive_rate=fallout, true_positive_rate=hits),
            "precision_recall": _thinned(recall=recall[-2::-1], precision=precision[-2::-1]),
        }
    groups = pd.DataFrame({"predicted": scores, "observed": true}).groupby(bins)
    return found | {"calibration": _records(**groups.mean(), rows=groups.size())}


def confusion(task: Task, labels: pd.Series, answers: Answers) -> Table:
    if not task.has_one_label:
        return []
    pairs = pd.DataFrame({"actual": labels.to_numpy(), "predicted": task.decode(answers.choices)})
    return _records(**pairs.value_counts(sort=False).rename("rows").reset_index())


def per_class(task: Task, truth: np.ndarray, answers: Answers) -> Table:
    if not task.classes:
        return []
    counts = [count[0] for count in class_counts(task, truth, answers, np.ones((1, len(truth))))]
    return _records(
        label=task.classes, rows=counts[2].astype(int), **{name: score(*counts) for name, score in PER_CLASS.items()}
    )


def subgroups(
    test: pd.DataFrame, schema: Schema, declared: tuple[str, ...], metric: Metric, task: Task, answers: Answers
) -> Table:
    """By the declared `subgroups` or else by the first few categories that have few levels."""
    coarse = [n for n, kind in schema.kinds.items() if kind == "category" and 1 < test[n].nunique() <= MOST_LEVELS]
    table, truth = [], task.encode(test[task.target])
    for name in [name for name in declared if name in test] or coarse[:3]:
        levels = typed(test[name]).replace("", "(missing)")
        for level, size in levels.value_counts().head(MOST_LEVELS).items():
            rows = (levels == level).to_numpy()
            score = metric.score(task, truth[rows], answers[rows])
            table.append({"column": name, "level": level, "rows": int(size), "score": score})
    return table


def mistakes(test: pd.DataFrame, schema: Schema, task: Task, answers: Answers) -> Table:
    """The wrong answers that the model was surest of or, for a regression, the largest errors."""
    truth, kinds = task.encode(test[task.target]), schema.kinds
    errors = answers.values - task.flags(truth)
    sureness = errors.max(axis=1) if task.has_one_label else np.abs(errors).max(axis=1)
    wrong = np.flatnonzero((answers.choices != truth).reshape(len(truth), -1).any(axis=1))
    rows = wrong[np.argsort(-sureness[wrong], kind="stable")[:MISTAKES]]
    shown = sorted(
        (n for n, k in kinds.items() if k not in ("counts", "vector")),
        key=lambda n: kinds[n] != "text",
    )
    return _records(
        example_id=test[ID].to_numpy()[rows],
        actual=test[task.target].to_numpy()[rows],
        predicted=task.decode(answers.choices[rows]),
        sureness=sureness[rows],
        excerpt=[_excerpt(row[shown[:8]]) for _, row in test.iloc[rows].iterrows()],
    )


def _excerpt(row: pd.Series) -> str:
    cells = (f"{name}: {text[:300]}" for name, value in row.items() if (text := as_typed(value)))
    return textwrap.shorten("; ".join(cells), 220, placeholder=" …")
