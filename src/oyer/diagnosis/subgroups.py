"""How the model does for each value of some columns, and which gaps between them are beyond chance."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from oyer.diagnosis.finding import Finding
from oyer.diagnosis.tested import Table, Tested
from oyer.encoders.terms import LEAST_SHOWN_ROWS
from oyer.errors import quote
from oyer.evaluation.metrics import METRICS, Metric, class_counts
from oyer.evaluation.wording import metric_title, score_text
from oyer.schema.cells import typed

MOST_LEVELS, BANDS, LEAST_COMPARED_ROWS = 12, 4, 20
ALPHA, SAMPLED_CELLS = 0.05, 300_000
# With very many rows any gap is beyond chance. This much, of 1 or of a regression's error, is worth a finding.
LEAST_GAP = 0.02
# Each is the share of positive answers among the rows of these true classes.
RATES = {"selection rate": [0, 1], "true positive rate": [1], "false positive rate": [0]}


def _rate(true: list[int]) -> Metric:
    def rate(*given: Any) -> np.ndarray:
        right, _, rows = class_counts(*given)
        positives = np.column_stack([rows[:, 0] - right[:, 0], right[:, 1]])
        return np.asarray(positives[:, true].sum(axis=1) / rows[:, true].sum(axis=1))

    return Metric(rate, ("binary",))


def _bound(value: Any) -> str:
    return f"{value:%Y-%m}" if isinstance(value, pd.Timestamp) else f"{float(f'{value:.4g}'):,.10g}"


def levels_of(values: pd.Series) -> pd.Series:
    """Numbers and dates in bands, and categories as they are, in order. The rare and the many are taken together."""
    if values.dtype.kind in "fM" and values.nunique() > BANDS + 2:
        bands = pd.qcut(values.rank(method="min"), BANDS, labels=False, duplicates="drop")
        ends = values.groupby(bands).agg(["min", "max"])
        names = {band: " to ".join(dict.fromkeys(map(_bound, own))) for band, *own in ends.itertuples()}
        levels, order = bands.map(names).astype("str").fillna(""), list(names.values())
    else:
        levels = typed(values)
        order = typed(values.drop_duplicates().sort_values()).tolist() if values.dtype.kind in "fM" else []
    counts = (levels := levels.replace("", "(missing)")).value_counts().head(MOST_LEVELS)
    shown = counts.index[counts >= LEAST_SHOWN_ROWS]
    order = [name for name in dict.fromkeys([*order, *shown]) if name in shown and name != "(others)"]
    return levels.where(levels.isin(shown), "(others)").astype(pd.CategoricalDtype([*order, "(others)"]))


def _measure(own: Tested, name: str, metric: Metric) -> dict[str, float]:
    samples = min(int(np.clip(SAMPLED_CELLS / own.answers.values.size, 30, 300)), metric.most_samples // 10)
    value, error = own.score(metric), own.resampler(metric).standard_error(own.answers, samples)
    if is_share := bool(0 <= value <= 1 and own.task.classes and not name.startswith("neg_")):
        # The bootstrap sees no spread in a rate of 0 or 1 (after Agresti and Coull).
        count = np.isin(own.truth, RATES[name]).sum() if name in RATES else len(own.truth)
        share = (value * count + 2) / (count + 4)
        error = max(error, np.sqrt(share * (1 - share) / (count + 4)))
    ends = value + np.array([-1.96, 1.96]) * error
    low, high = ends.clip(0, 1) if is_share else ends.clip(max=0) if name.startswith("neg_") and value <= 0 else ends
    return {"value": value, "error": float(error), "low": float(low), "high": float(high)}


def subgroups(tested: Tested, columns: Sequence[str], metric_name: str) -> Table:
    """A row for each level, with each measure's value, standard error and 95% interval."""
    measures, table = {metric_name: tested.metric}, []
    if tested.task.kind == "binary":
        measures |= {"roc_auc": METRICS["roc_auc"]} | {name: _rate(true) for name, true in RATES.items()}
    for column in columns:
        levels = levels_of(tested.rows[column])
        for level in levels.cat.remove_unused_categories().cat.categories:
            own = tested[(levels == level).to_numpy()]
            found = {name: _measure(own, name, metric) for name, metric in measures.items()}
            table.append({"column": column, "level": level, "rows": len(own.truth), "measures": found})
    return table


def find_gaps(table: Table, is_regression: bool) -> Iterator[Finding]:
    """For each column, the clearest gap in each measure, if it survives Bonferroni's correction over the table."""
    pairs = [
        (first, second, name)
        for first, second in combinations([row for row in table if row["rows"] >= LEAST_COMPARED_ROWS], 2)
        for name in first["measures"]
        if first["column"] == second["column"]
    ]
    least, gaps = ndtri(1 - ALPHA / 2 / max(len(pairs), 1)), dict[str, dict[str, tuple[float, str]]]()
    for first, second, name in pairs:
        own, other = first["measures"][name], second["measures"][name]
        gap, size = abs(own["value"] - other["value"]), abs(own["value"]) if is_regression else 1
        if gap > LEAST_GAP * size and (z := gap / (np.hypot(own["error"], other["error"]) or np.inf)) > least:
            sides = [
                f"{score_text(name, r['measures'][name]['value'])} for {quote(r['level'])}" for r in (first, second)
            ]
            found = gaps.setdefault(first["column"], {})
            found[name] = max(found.get(name, (0, "")), (z, f"{metric_title(name)} {' and '.join(sides)}"))
    for column, found in gaps.items():
        listed = "; ".join(text for _, text in found.values())
        yield Finding("subgroup", column, f"By {quote(column)}, the model differs by more than chance: {listed}.", True)
