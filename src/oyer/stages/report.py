"""Draws the figures, writes the report, adds the test scores to MLflow, and prints the verdict."""

import multiprocessing
import os

from pebble import concurrent

from oyer.processes import exit_with
from oyer.reporting.card import model_card
from oyer.reporting.terminal import format_leaderboard, format_summary
from oyer.reporting.verdict import Verdict
from oyer.search.records import SearchResult
from oyer.stages.clean import read_dataset
from oyer.stages.project import Project
from oyer.storage import read_json, write_text


def run(project: Project) -> None:
    dataset, result, reports = read_dataset(project), SearchResult.load(project.models), project.reports
    registration = read_json(project.registration)
    verdict = Verdict(
        dataset,
        result,
        metrics=read_json(reports / "metrics.json"),
        evaluation=read_json(reports / "evaluation.json"),
        findings=read_json(reports / "audit.json"),
        version=registration["version"],
        champion=read_json(project.predictions / "champion.json")["version"],
    )
    # Drawing and loading MLflow take about as long as each other, so each gets a core.
    drawing = concurrent.process(_draw, context=multiprocessing.get_context("fork"))(project, verdict)
    from oyer.tracking.store import open_store

    with open_store(project.home, writing=True) as store:
        run_id, winner = registration["run_id"], result.winner
        runs = [(registration["studies"][study.name], study.name) for study in result.ranked]
        for run, name in [*runs, (run_id, winner.name)]:
            scores = verdict.evaluation["studies"][name]["scores"]
            store.log(store.client.get_run(run), metrics={f"test_{metric}": score for metric, score in scores.items()})
        drawing.result()
        # The page itself stays out of the store: its list of mistakes quotes rows of the data.
        store.client.log_artifacts(run_id, str(reports / "figures"), "figures")
        for name in ("metrics.json", "leaderboard.csv", "audit.json"):
            store.client.log_artifact(run_id, str(reports / name))
        assert winner.candidate
        card = model_card(
            dataset, winner.candidate, result, winner.cv[result.metric], verdict.metrics["rows"]["train"], verdict
        )
        store.client.update_model_version(dataset.name, verdict.version, card)
    print(format_leaderboard(reports / "leaderboard.csv"))
    print(format_summary(verdict.sentences(), verdict.findings, dataset.epilogue))


def _draw(project: Project, verdict: Verdict) -> None:
    exit_with(os.getppid())
    from oyer.reporting.figures import draw_figures
    from oyer.reporting.page import render_page

    figures = draw_figures(verdict, project.params.report)
    for name, figure in figures.items():
        write_text(project.reports / "figures" / f"{name}.svg", figure.svg)
    write_text(project.reports / "index.html", render_page(verdict, figures, project.params.report))
