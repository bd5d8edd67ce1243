"""A comparison study's figures, page and terminal summary."""

import math
from functools import partial

import pandas as pd

from oyer.evaluation.ranking import SCORES, Ranking
from oyer.evaluation.wording import family_title, metric_title, number, shown
from oyer.report.charts import Chart, score_map, settings_map
from oyer.report.page import render
from oyer.report.summary import settings_text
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
    figures, metrics = {}, cells.groupby("dataset")["metric"].first()
    for dataset, means in ranking.means.groupby("dataset", sort=False):
        table = means.pivot_table("test", "family", "train_share").rename_axis(index=None, columns="share for training")
        table = table.rename(index=partial(family_title, metric=metrics[dataset]))
        chart = Chart(str(dataset), f"Mean {metric_title(metrics[dataset])} on the test rows. Darker is better.")
        figures[f"scores_{dataset}"] = score_map(chart, table, metrics[dataset])
    for (dataset, family), found in cells.groupby(["dataset", "family"], sort=False):
        trials = (
            pd.DataFrame([trial for tried in found["trials"] for trial in tried]).dropna(subset="score").dropna(axis=1)
        )
        if names := list(trials.columns.drop("score"))[:2]:
            chart = Chart(f"{family} on {dataset}", f"Mean validation {metric_title(metrics[dataset])} in each range.")
            figures[f"settings_{dataset}_{family}"] = settings_map(chart, trials, names, metrics[dataset], "mean")
    return figures


def render_comparison(name: str, cells: pd.DataFrame, ranking: Ranking, figures: dict[str, Chart]) -> str:
    keys = ["dataset", "train_share", "family"]
    settings = cells.groupby(keys).agg(
        params=("params", lambda repeats: "; ".join(map(settings_text, repeats))), metric=("metric", "first")
    )
    rows = [
        row
        | {score: shown(row["metric"], row[score]) for score in SCORES}
        | {"family": family_title(row["family"], row["metric"]), "metric": metric_title(row["metric"])}
        | {"train_share": f"{row['train_share']:.0%}"}
        for row in ranking.means.merge(settings.reset_index(), on=keys).to_dict("records")
    ]
    return render("comparison.html", title=name, conclusion=conclusion(ranking), rows=rows, figures=figures)
