"""The order of families over many problems (Demsar 2006)."""

import math
from dataclasses import dataclass

import pandas as pd
from scipy import stats

SCORES = ["train", "validation", "test"]


@dataclass(frozen=True)
class Ranking:
    """`ranks` is each family's mean rank, best first, over `blocks` pairs of data set and partition."""

    means: pd.DataFrame
    ranks: pd.Series
    blocks: int
    p: float


def rank_families(cells: pd.DataFrame) -> Ranking:
    """Repeats are averaged first. Friedman's test needs three families, and uses the blocks that have them all."""
    means = cells.groupby(["dataset", "train_share", "family"], sort=False)[SCORES].mean().reset_index()
    blocks = means.pivot_table("test", ["dataset", "train_share"], "family").dropna()
    ranks = blocks.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    testable = blocks.shape[1] >= 3 and len(blocks) >= 2 and (blocks.nunique(axis=1) > 1).any()
    p = float(stats.friedmanchisquare(*blocks.to_numpy().T).pvalue) if testable else math.nan
    return Ranking(means, ranks, len(blocks), p)
