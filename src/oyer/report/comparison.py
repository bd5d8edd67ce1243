"""A comparison study's figures, page and terminal summary."""

import math

import pandas as pd

from oyer.evaluation.ranking import Ranking
from oyer.report.charts import Chart, heat_map, score_format, settings_map
from oyer.report.page import render
from oyer.report.summary import number
from oyer.report.terminal import align


def conclusion(ranking: Ranking) -> str:
    order = ", ".join(f"{family} ({rank:.2f})" for family, rank in ranking.ranks.items())
    test = (
        "There are too few for Friedman's test."
        if math.isnan(ranking.p)
        else f"Friedman's test gives p = {ranking.p:.2g}."
    )
    pairs = f"{ranking.blocks} pair" + "s" * (ranking.blocks != 1)
    return f"By mean rank on the test rows, over {pairs} of data set and partition: {order}. {test}"


def format_comparison(ranking: Ranking) -> str:
    rows = [
        [r.dataset, f"{r.train_share:.0%}", r.family, *map(number, (r.train, r.validation, r.test))]
        for r in ranking.means.itertuples()
    ]
    return "\n".join(
        [align([["data set", "share", "family", "train", "validation", "test"], *rows], 3), conclusion(ranking)]
    )


def comparison_figures(cells: pd.DataFrame, ranking: Ranking) -> dict[str, Chart]:
    figures = {}
    for dataset, means in ranking.means.groupby("dataset", sort=False):
        table = means.pivot_table("test", "family", "train_share").rename_axis(index=None, columns="share for training")
        figures[f"scores_{dataset}"] = heat_map(Chart(str(dataset), "Mean test score."), table, score_format(table))
    for (dataset, family), found in cells.groupby(["dataset", "family"], sort=False):
        trials = (
            pd.DataFrame([trial for tried in found["trials"] for trial in tried]).dropna(subset="score").dropna(axis=1)
        )
        if names := list(trials.columns.drop("score"))[:2]:
            chart = Chart(f"{family} on {dataset}", "Mean validation score of the trials in each range.")
            figures[f"settings_{dataset}_{family}"] = settings_map(chart, trials, names, "mean")
    return figures


def render_comparison(name: str, cells: pd.DataFrame, ranking: Ranking, figures: dict[str, Chart]) -> str:
    def chosen(params: dict[str, object]) -> str:
        return ", ".join(f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in params.items())

    keys = ["dataset", "train_share", "family"]
    settings = cells.groupby(keys)["params"].agg(lambda repeats: "; ".join(map(chosen, repeats))).reset_index()
    rows = ranking.means.merge(settings, on=keys).to_dict("records")
    return render("comparison.html", title=name, conclusion=conclusion(ranking), rows=rows, figures=figures)
