"""New rows against the training rows: what has moved, and whether a score has fallen by more than chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from oyer.datasets.declaration import Splitting
from oyer.diagnosis.drift import LEAST_ROWS, distance_between, independent, steady_kinds
from oyer.diagnosis.tested import Table, Tested
from oyer.evaluation.metrics import Answers
from oyer.schema import get_kind
from oyer.schema.schema import Schema

MOST_ROWS, MOST_RELATED = 20_000, 30
# The chance of a false alarm from the columns, from their relations, from the answers, and from the score.
COLUMNS_ALPHA, RELATIONS_ALPHA, ANSWERS_ALPHA, SCORE_ALPHA = 0.01, 0.002, 0.002, 0.004
# With very many rows any change is beyond chance. These are worth an alarm.
LEAST_DISTANCE, LEAST_CORRELATION, LEAST_FALL = 0.05, 0.15, 0.01


def compare_columns(train: pd.DataFrame, new: pd.DataFrame, schema: Schema, splitting: Splitting) -> Table:
    """For each column: its distance of 1, what has changed if that is beyond chance, its gaps and its new levels."""
    before, after = (independent(frame, splitting, MOST_ROWS) for frame in (train, new))
    kinds, is_enough = steady_kinds(before, schema, splitting.time), min(len(before), len(after)) >= LEAST_ROWS
    tests = {name: list(_tests(before[name], after[name], kind)) if is_enough else [] for name, kind in kinds.items()}
    least, table = COLUMNS_ALPHA / max(sum(map(len, tests.values())), 1), {}
    for name, own in tests.items():
        moved = [(distance, what) for distance, p, what in own if p < least and distance >= LEAST_DISTANCE]
        distance, change = max(moved, default=(own[0][0] if own else 0.0, ""))
        unknown = new[name].notna() & ~new[name].isin(train[name].unique()) if kinds[name] == "category" else None
        table[name] = {
            "column": name,
            "distance": distance,
            "change": change,
            "gaps_before": _gaps(before[name]),
            "gaps": _gaps(after[name]),
            "new_categories": None if unknown is None else float(unknown.mean()),
        }
    steady = [name for name in kinds if not table[name]["change"] and schema.form(name) == "numbers"][:MOST_RELATED]
    for name, other, size in _relations(before[steady], after[steady]) if is_enough else ():
        if not table[name]["change"]:
            table[name] |= {"distance": min(size, 1.0), "change": f"how it goes with {other}"}
    rows: Table = list(table.values())
    return sorted(rows, key=lambda row: (not row["change"], -row["distance"]))


def _gaps(values: pd.Series) -> float:
    return float((values.isna() | (values == "") if isinstance(values.dtype, pd.StringDtype) else values.isna()).mean())


def _tests(before: pd.Series, after: pd.Series, kind: str) -> Iterator[tuple[float, float, str]]:
    """A distance, its p and what it compares. A number that is mostly one value is also compared without that."""
    yield *distance_between(before, after, kind), "its values"
    if get_kind(kind).form == "numbers":
        usual = before.value_counts(dropna=False)
        rest = [values[values.notna() & (values != usual.index[0])] for values in (before, after)]
        if usual.iloc[0] > len(before) / 3 and min(map(len, rest)) >= LEAST_ROWS:
            yield *distance_between(rest[0], rest[1], kind), "its values, but for the usual one"
        elif before.dtype.kind == "f" and min(before.count(), after.count()) >= LEAST_ROWS:
            # A change of scale about zero moves the tails and leaves the middle.
            spreads = [(values.dropna() - before.median()).abs() for values in (before, after)]
            yield *distance_between(spreads[0], spreads[1], kind), "its spread"


def _relations(before: pd.DataFrame, after: pd.DataFrame) -> list[tuple[str, str, float]]:
    """Columns whose rank correlation has changed, as when two with like values are swapped. The largest come first."""
    ranks = [frame.rank() for frame in (before, after)]
    standard = [(own - own.mean()).div(own.std()).fillna(0).to_numpy() for own in ranks]
    change = np.abs(np.subtract(*(values.T @ values / len(values) for values in standard)))
    # The products of both samples give one variance, which holds also for a column that is nearly constant.
    squares = np.square(np.vstack(standard))
    errors = np.sqrt((squares.T @ squares / len(squares) + 0.1) * (1 / len(before) + 1 / len(after)))
    pairs, found = list(combinations(range(before.shape[1]), 2)), []
    for i, j in pairs:
        if change[i, j] >= LEAST_CORRELATION and 2 * len(pairs) * ndtr(-change[i, j] / errors[i, j]) < RELATIONS_ALPHA:
            found += [(before.columns[a], before.columns[b], float(change[i, j])) for a, b in ((i, j), (j, i))]
    return sorted(found, key=lambda entry: -entry[2])


def compare_answers(before: Answers, after: Answers) -> dict[str, float | bool]:
    """By the value or the positive class's probability; with more classes, by that of the likeliest."""
    if min(len(before.values), len(after.values)) < LEAST_ROWS:
        return {"distance": 0.0, "moved": False}
    series = [pd.Series(a.values[:, -1] if a.values.shape[1] < 3 else a.values.max(axis=1)) for a in (before, after)]
    distance, p = distance_between(series[0], series[1], "number")
    return {"distance": distance, "moved": bool(p < ANSWERS_ALPHA and distance >= LEAST_DISTANCE)}


@dataclass(frozen=True)
class Release:
    """A version's scores when it was registered, and the rows behind each. Either score may be NaN."""

    test: float
    test_rows: int
    cv: float
    train_rows: int


def compare_score(score: float, rows: int, sample: Tested, release: Release) -> dict[str, float | bool]:
    """`score` is on all the labelled `rows`, and its noise is found on a `sample` of them.

    A fall is judged against the test and cross-validated scores together, since a small test set is itself noisy.
    """
    size = len(sample.truth)
    noise = sample.resampler().standard_error(sample.answers, 200) * np.sqrt(size) if size else np.nan
    known = [(s, n) for s, n in [(release.test, release.test_rows), (release.cv, release.train_rows)] if np.isfinite(s)]
    behind = sum(count for _, count in known) or 1
    expected = sum(own * count for own, count in known) / behind if known else np.nan
    margin = max(ndtri(1 - SCORE_ALPHA) * noise * np.sqrt(1 / rows + 1 / behind), LEAST_FALL * abs(expected))
    low, high = score + np.array([-1.96, 1.96]) * noise / np.sqrt(rows)
    at_release = release.test if np.isfinite(release.test) else release.cv
    fell = bool(rows >= LEAST_ROWS and expected - score > margin)
    return {"score": score, "low": float(low), "high": float(high), "at_release": at_release, "fell": fell}
