"""The figures of a run. One that does not suit the task, or has nothing to show, is left out."""

from collections.abc import Iterator

import pandas as pd

from oyer.report.charts import BLUE, GREY, ORANGE, Chart, bars, heat_map, lines, score_format, settings_map, short
from oyer.report.settings import ReportSettings
from oyer.report.summary import Summary
from oyer.search.records import BASELINE, ENSEMBLE

Figures = Iterator[tuple[str, Chart]]
MOST_CLASSES, MOST_RIVALS, TUNED_STUDIES = 30, 12, 2


def draw_figures(summary: Summary, settings: ReportSettings) -> dict[str, Chart]:
    """A name starts with the section of the report that shows the figure."""
    return dict([*_models(summary), *_test(summary), *_search(summary), *_importance(summary, settings.drivers)])


def _models(summary: Summary) -> Figures:
    metric, ranked = summary.result.metric, summary.result.ranked
    cells = [(s.family, s.feature_set, s.cv[metric]) for s in ranked if s.family not in (BASELINE, ENSEMBLE)]
    table = pd.DataFrame(cells, columns=["family", "set", "score"]).pivot_table("score", "family", "set", sort=False)
    if table.size:
        chart = Chart("Family by feature set", f"Each study's best cross-validated {metric}.")
        yield "models_grid", heat_map(chart, table.rename_axis(index=None, columns=None), score_format(table))
    shown = [study for study in ranked if study.family != BASELINE or study is ranked[0]][:MOST_RIVALS]
    chart = Chart(
        "The leaders on the test rows", "With 95% intervals. Orange is the winner; blue ties with it; grey does not."
    )
    with chart.axes(0.8 + 0.24 * len(shown), xlabel=metric, ylim=(len(shown) - 0.5, -0.5)) as axes:
        for place, study in enumerate(shown):
            test = summary.evaluation["studies"][study.name]
            colour = ORANGE if place == 0 else BLUE if test["ties"] else GREY
            axes.plot(test["interval"], [place, place], color=colour)
            axes.plot([test["scores"][metric]], [place], "o", color=colour, markersize=4)
        axes.set_yticks(range(len(shown)), [short(study.name, 34) for study in shown], size=8)
        axes.locator_params(axis="x", nbins=4)
    yield "models_intervals", chart


def _test(summary: Summary) -> Figures:
    plots, classes = (
        {name: pd.DataFrame(rows) for name, rows in summary.evaluation["plots"].items()},
        summary.task.classes,
    )
    if len(plots["confusion"]):
        table = plots["confusion"].pivot_table("rows", "actual", "predicted")
        mistaken = plots["confusion"].query("actual != predicted").groupby("actual")["rows"].sum()
        worst = set(mistaken.reindex(classes).fillna(0).nlargest(MOST_CLASSES).index)
        shown = [name for name in classes if name in worst]
        caption = "Test rows by true and predicted class." + (
            f" The {len(shown)} classes with most mistakes." if len(shown) < len(classes) else ""
        )
        table = table.reindex(index=shown, columns=shown)
        if table.notna().any(axis=None):
            shade = table.div(table.sum(axis=1), axis=0)
            yield "test_confusion", heat_map(Chart("Confusion matrix", caption), table, "{:.0f}", shade)
    if classes:
        scope = (
            f"For the class {short(classes[1], 40)}."
            if summary.task.kind == "binary"
            else "All classes pooled, each against the rest."
        )
        yield (
            "test_roc",
            lines(
                Chart("ROC curve", scope), plots["roc"], "false_positive_rate", ["true_positive_rate"], diagonal=True
            ),
        )
        yield (
            "test_precision_recall",
            lines(
                Chart("Precision and recall", scope), plots["precision_recall"], "recall", ["precision"], ylim=(0, 1.03)
            ),
        )
    else:
        fit, chart = plots["fit"], Chart("Predicted against true", "Up to 1,000 test rows.")
        with chart.axes(xlabel="predicted", ylabel="true") as axes:
            axes.axline((fit["true"].mean(),) * 2, slope=1, color=GREY, linestyle=":")
            axes.plot(fit["predicted"], fit["true"], ".", alpha=0.5)
            axes.locator_params(nbins=5)
        yield "test_fit", chart
        chart = Chart("Errors", "Predicted less true.")
        with chart.axes(xlabel="error", ylabel="rows") as axes:
            axes.hist(fit["predicted"] - fit["true"], bins=25)
            axes.locator_params(nbins=5)
        yield "test_errors", chart
    chart = Chart(
        "Calibration", "Test rows in bins of the prediction. On the dotted line it can be taken at face value."
    )
    yield "test_calibration", lines(chart, plots["calibration"], "predicted", ["observed"], diagonal=True)


def _search(summary: Summary) -> Figures:
    metric, plots = summary.result.metric, summary.evaluation["plots"]
    if plots["learning_curve"]:
        chart = Chart("Learning curve", "The leading study's first trial, on growing samples of the training rows.")
        yield (
            "search_learning_curve",
            lines(chart, pd.DataFrame(plots["learning_curve"]), "rows", ["train", "validation"], ylabel=metric),
        )
    if plots["history"]:
        history, chart = (
            pd.DataFrame(plots["history"]),
            Chart("Search history", "Trials that ran on every fold, and the best so far."),
        )
        with chart.axes(xlabel="trial", ylabel=metric) as axes:
            axes.plot(history["trial"], history["score"], ".", color=GREY)
            axes.step(history["trial"], history["best"], where="post", color=BLUE)
        yield "search_history", chart
    tuned = {study.family: study for study in reversed(summary.result.ranked) if any(t.params for t in study.trials)}
    for study in [study for study in summary.result.ranked if study in tuned.values()][:TUNED_STUDIES]:
        trials = pd.DataFrame([trial.params | {"score": trial.race} for trial in study.trials]).dropna(subset="score")
        ranked = sorted(
            trials.columns.drop("score"), key=lambda name: (trials[name].isna().any(), -study.importance.get(name, 0))
        )
        names = [name for name in ranked if trials[name].notna().all()][:2]
        if names and len(trials):
            chart = Chart(
                f"Settings of {study.name}", f"The best {metric} in each range, on the fit that every trial had."
            )
            yield f"search_settings_{study.family}", settings_map(chart, trials, names)
        if len(study.importance) > 1:
            chart = Chart(f"What matters in {study.name}", f"A rough estimate from {len(trials)} trials.")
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
    if words := sorted(summary.evaluation["words"][:most], key=lambda row: -row["effect"]):
        labels = [row["word"] if len(classes) <= 2 else f"{short(row['word'], 13)} → {row['towards']}" for row in words]
        towards = f" Positive is towards {short(classes[1], 40)}." if summary.task.kind == "binary" else ""
        numbered = " The data gives words only by number." if "text" not in summary.kinds.values() else ""
        chart = Chart("Words", f"What a word adds in test rows that have it, found by deleting it.{towards}{numbered}")
        yield "importance_words", bars(chart, labels, [row["effect"] for row in words], f"change in {unit}")
