"""Columns whose values differ between the training rows and others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from oyer.datasets.declaration import Splitting
from oyer.diagnosis.finding import Finding
from oyer.encoders.terms import count_terms
from oyer.errors import quote
from oyer.schema import get_kind
from oyer.schema.schema import Schema
from oyer.schema.task import Task

LEAST_ROWS, MOST_ROWS = 30, 2000
DRIFT_P, DRIFT, SERIOUS_DRIFT = 1e-3, 0.15, 0.4


def independent(frame: pd.DataFrame, splitting: Splitting, most: int) -> pd.DataFrame:
    """A sample in which a group counts once."""
    rows = frame.sample(min(len(frame), 5 * most), random_state=0)
    return (rows.drop_duplicates(splitting.group) if splitting.group in rows else rows)[:most]


def steady_kinds(train: pd.DataFrame, schema: Schema, time: str | None) -> dict[str, str]:
    """The columns' kinds, less the column that orders the splits and any that rises with it: they differ by design."""
    kinds = schema.kinds
    if time:
        ranks = train[[time, *(n for n in kinds if n != time and schema.form(n) == "numbers")]].rank()
        clocks = {time, *(name for name in ranks if ranks[name].std() and abs(ranks[name].corr(ranks[time])) > 0.99)}
        kinds = {name: kind for name, kind in kinds.items() if name not in clocks}
    return kinds


def find_drift(
    train: pd.DataFrame, other: pd.DataFrame, split: str, schema: Schema, task: Task, splitting: Splitting
) -> Iterator[Finding]:
    samples = [independent(frame, splitting, MOST_ROWS) for frame in (train, other)]
    if min(map(len, samples)) < LEAST_ROWS:
        return
    kinds = steady_kinds(samples[0], schema, splitting.time)
    if task.target in other and task.kind != "multilabel":
        kinds[task.target] = "number" if task.kind == "regression" else "category"
    for name, kind in kinds.items():
        distance, p = distance_between(samples[0][name], samples[1][name], kind)
        if distance >= DRIFT and p < DRIFT_P / len(kinds):
            message = f"{quote(name)} differs between the train and {split} rows (distance {distance:.2f} of 1)."
            yield Finding("drift", name, message, distance >= SERIOUS_DRIFT)


def distance_between(first: pd.Series, second: pd.Series, kind: str) -> tuple[float, float]:
    """Kolmogorov-Smirnov for ordered values; total variation over the commonest levels or words for the rest."""
    both = pd.concat([first, second], ignore_index=True)
    in_first = np.arange(len(both)) < len(first)
    if get_kind(kind).form == "numbers":
        ranks = both.rank(na_option="top").to_numpy()
        test = stats.ks_2samp(ranks[in_first], ranks[~in_first], method="asymp")
        return float(test.statistic), float(test.pvalue)
    if get_kind(kind).form == "terms":
        starts = both.str.slice(stop=2000) if kind == "text" else both
        terms = count_terms([starts.tolist()], kind == "text", (), with_pairs=False)[0]
        present = terms.select(np.sort(terms.commonest(100))) != 0
        table = np.vstack([np.asarray(present[side].sum(axis=0)) for side in (in_first, ~in_first)])
    else:
        counts = both.value_counts().head(20)
        # The test needs a few rows of each level to be expected on the smaller side.
        levels = both.where(both.isin(counts.index[counts * min(len(first), len(second)) >= 3 * len(both)]), "")
        table = pd.crosstab(in_first, levels.to_numpy()).to_numpy()
    if table.shape[1] < 2 or not table.sum(axis=1).all():
        return 0.0, 1.0
    shares = table / table.sum(axis=1, keepdims=True)
    distance = float(np.abs(shares[0] - shares[1]).sum() / 2)
    if get_kind(kind).form == "levels":
        return distance, float(stats.chi2_contingency(table).pvalue)
    # A text's words are not independent, so each is tested by itself, over the rows.
    tails = stats.hypergeom(len(both), table.sum(axis=0), len(first))
    return distance, float(min(1, 2 * table.shape[1] * np.minimum(tails.cdf(table[0]), tails.sf(table[0] - 1)).min()))
