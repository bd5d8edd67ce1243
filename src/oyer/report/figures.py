"""The figures of a run. One that does not suit the task, or has nothing to show, is left out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from oyer.diagnosis.breakdown import costliest_class
from oyer.evaluation.wording import family_title, metric_title, number, shown
from oyer.report.charts import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    bars,
    heat_map,
    line_count,
    lines,
    score_map,
    settings_map,
    wrapped,
)
from oyer.report.settings import ReportSettings
from oyer.report.summary import Summary
from oyer.search.records import BASELINE, ENSEMBLE

Figures = Iterator[tuple[str, Chart]]
MOST_CLASSES, MOST_CHARTED_CLASSES, MOST_RIVALS, TUNED_STUDIES = 12, 4, 10, 1


def draw_figures(summary: Summary, settings: ReportSettings) -> dict[str, Chart]:
    """A name starts with the section of the report that shows the figure."""
    plots = {name: pd.DataFrame(rows) for name, rows in summary.evaluation["plots"].items()}
    test = _classes(summary, plots) if summary.task.classes else _values(summary, plots)
    return dict([*_models(summary), *test, *_search(summary), *_importance(summary, settings.drivers)])


def _models(summary: Summary) -> Figures:
    metric, ranked = summary.result.metric, summary.result.ranked
    singles = [study for study in ranked if study.family not in (BASELINE, ENSEMBLE)]
    cells = [(family_title(study.family, metric), study.feature_set, study.cv[metric]) for study in singles]
    table = pd.DataFrame(cells, columns=["family", "set", "score"]).pivot_table("score", "family", "set", sort=False)
    if table.size:
        chart = Chart("Family by feature set", f"Each study's best cross-validated {metric_title(metric)}.")
        yield "models_grid", score_map(chart, table.rename_axis(index=None, columns=None), metric)
    leaders = [study for study in ranked if study.family != BASELINE or study is ranked[0]][:MOST_RIVALS]
    names = [wrapped(summary.name(study), 34) for study in leaders]
    chart = Chart("The leaders on the test rows", "With 95% intervals. Orange is the winner, and blue ties with it.")
    height = 0.8 + (0.1 + 0.14 * line_count(names)) * len(leaders)
    with chart.axes(height, xlabel=metric_title(metric), ylim=(len(leaders) - 0.5, -0.5)) as axes:
        for place, study in enumerate(leaders):
            test = summary.evaluation["studies"][study.name]
            colour = ORANGE if place == 0 else BLUE if test["ties"] else GREY
            axes.plot([shown(metric, end) for end in test["interval"]], [place, place], color=colour)
            axes.plot([shown(metric, test["scores"][metric])], [place], "o", color=colour, markersize=4)
        axes.set_yticks(range(len(leaders)), names, size=8)
        axes.locator_params(axis="x", nbins=4)
    yield "models_intervals", chart


def _classes(summary: Summary, plots: dict[str, pd.DataFrame]) -> Figures:
    task, scores = summary.task, summary.metrics["test"]
    if len(plots["confusion"]) and len(task.classes) <= MOST_CLASSES:
        table = plots["confusion"].pivot_table("rows", "actual", "predicted")
        table = table.reindex(index=list(dict.fromkeys([*task.classes, *table.index])), columns=task.classes)
        chart = Chart("Confusion matrix", "Every test row, by true and predicted class.")
        yield "test_confusion", heat_map(chart, table, "{:.0f}".format, table.div(table.sum(axis=1), axis=0))
    if len(plots["cost"]):
        name = task.classes[costliest_class(np.array(task.costs))]
        chart = Chart("Cost", f"Of answering {name} from each probability up. Dotted: that of the stored decision.")
        with chart.axes(xlabel=wrapped(f"cut on the probability of {name}", 50), ylabel="cost per row") as axes:
            axes.plot(plots["cost"]["cut"], plots["cost"]["cost"])
            axes.axhline(-scores["neg_cost"], color=ORANGE, linestyle=":")
        yield "test_cost", chart
    scope = f"For the class {task.classes[1]}." if task.kind == "binary" else "The mean of the classes' curves."
    if len(plots["roc"]):
        chart = Chart("ROC curve", f"{scope} Its area is {number(scores['roc_auc'])}.")
        yield "test_roc", lines(chart, plots["roc"], "false_positive_rate", ["true_positive_rate"], diagonal=True)
        chart = Chart("Precision and recall", f"{scope} Average precision: {number(scores['average_precision'])}.")
        yield "test_precision_recall", lines(chart, plots["precision_recall"], "recall", ["precision"], ylim=(0, 1.03))
    chart = Chart("Calibration", "Test rows in bins of probability. On the dotted line it can be taken at face value.")
    yield "test_calibration", lines(chart, plots["calibration"], "predicted", ["observed"], diagonal=True)


def _values(summary: Summary, plots: dict[str, pd.DataFrame]) -> Figures:
    fit, errors, rows, target = plots["fit"], plots["errors"], summary.metrics["rows"]["test"], summary.task.target
    chart = Chart("Predicted against true", f"{len(fit):,} of the {rows:,} test rows, and the means of tenths of all.")
    with chart.axes(xlabel=wrapped(f"predicted {target}", 50), ylabel=wrapped(f"true {target}", 36)) as axes:
        axes.axline((fit["true"].mean(),) * 2, slope=1, color=GREY, linestyle=":")
        axes.plot(fit["predicted"], fit["true"], ".", alpha=0.4)
        axes.plot(plots["calibration"]["predicted"], plots["calibration"]["observed"], "o-", markersize=4)
        axes.locator_params(nbins=5)
    yield "test_fit", chart
    chart = Chart("Errors", f"Predicted less true, for all {rows:,} test rows.")
    with chart.axes(xlabel=wrapped(f"error in {target}", 50), ylabel="rows") as axes:
        axes.stairs(errors["rows"], [*errors["low"], errors["high"].iloc[-1]], fill=True)
        axes.locator_params(nbins=5)
    yield "test_errors", chart


def _search(summary: Summary) -> Figures:
    metric, plots = summary.result.metric, summary.evaluation["plots"]
    sign, title = shown(metric, 1), metric_title(metric)
    if plots["learning_curve"]:
        chart = Chart("Learning curve", "A quick model like the winner, on growing samples of the training rows.")
        curve = pd.DataFrame(plots["learning_curve"], dtype=float) * [1, sign, sign]
        yield "search_learning_curve", lines(chart, curve, "rows", ["train", "validation"], ylabel=title)
    if plots["history"]:
        history = pd.DataFrame(plots["history"])
        chart = Chart("Search history", "Trials that ran on every fold, and the best so far.")
        with chart.axes(xlabel="trial", ylabel=title) as axes:
            axes.plot(history["trial"], sign * history["score"], ".", color=GREY)
            axes.step(history["trial"], sign * history["best"], where="post", color=BLUE)
            axes.locator_params(axis="x", integer=True)
        yield "search_history", chart
    tuned = {study.family: study for study in reversed(summary.result.ranked) if any(t.params for t in study.trials)}
    for study in [study for study in summary.result.ranked if study in tuned.values()][:TUNED_STUDIES]:
        trials = pd.DataFrame([trial.params | {"score": trial.race} for trial in study.trials]).dropna(subset="score")
        ranked = sorted(
            trials.columns.drop("score"), key=lambda name: (trials[name].isna().any(), -study.importance.get(name, 0))
        )
        names = [name for name in ranked if trials[name].notna().all()][:2]
        if names and len(trials):
            chart = Chart(f"Settings of {summary.name(study)}", f"The best {title} in each range, on the first fold.")
            yield f"search_settings_{study.family}", settings_map(chart, trials, names, metric)
        if len(study.importance) > 1:
            chart = Chart(f"What matters in {summary.name(study)}", f"A rough estimate from {len(trials)} trials.")
            yield (
                f"search_importance_{study.family}",
                bars(chart, list(study.importance), list(study.importance.values()), "importance"),
            )


def _importance(summary: Summary, most: int) -> Figures:
    classes, unit = summary.task.classes, "probability" if summary.task.classes else "prediction"
    if columns := summary.evaluation["columns"][:most]:
        chart = Chart("Columns", "How far the answer moves when the column is shuffled among test rows.")
        yield (
            "importance_columns",
            bars(
                chart, [row["column"] for row in columns], [row["effect"] for row in columns], f"mean change in {unit}"
            ),
        )
    caption = "What a word adds in rows that have it, found by deleting it."
    caption += "" if "text" in summary.kinds.values() else " The data gives words only by number."
    for place, name in enumerate((classes or ("lower", "higher")) if len(classes) <= MOST_CHARTED_CLASSES else ()):
        if words := [row for row in summary.evaluation["words"] if row["towards"] == name][:most]:
            labels, effects = ([row[key] for row in words] for key in ("word", "effect"))
            chart, scale = Chart(f"Words towards {name}", caption), "log odds" if classes else summary.task.target
            yield f"importance_words_{place}", bars(chart, labels, effects, scale)
