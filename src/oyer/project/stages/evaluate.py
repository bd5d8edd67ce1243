"""Scores every study's best model on the test rows, and audits the data. The winner is already chosen."""

from collections.abc import Iterator
from dataclasses import asdict

from oyer.datasets.declaration import SPLITS
from oyer.diagnosis.assessment import assess
from oyer.diagnosis.finding import Finding
from oyer.errors import listing
from oyer.evaluation.wording import metric_title, score_text
from oyer.project.folder import Project
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer, read_predictor
from oyer.report.spreadsheet import write_csv
from oyer.report.tables import history, leaderboard, write_plots
from oyer.search.records import SearchResult
from oyer.storage import FORMAT, read_json, write_json


def run(project: Project) -> None:
    (declared, tables), result = read_tables(project, *SPLITS), SearchResult.load(project.models)
    trainer, reports = project_trainer(project, declared, tables), project.reports
    found = assess(
        trainer,
        result,
        lambda key: read_predictor(project, key),
        tables,
        declared,
        project.params.evaluate,
    )
    found.details["plots"]["history"] = history(result)
    write_json(reports / "metrics.json", found.metrics)
    write_json(reports / "audit.json", [*found.findings, *map(asdict, _unpublished(project))])
    write_json(reports / "evaluation.json", {"format": FORMAT} | found.details)
    write_csv(reports / "leaderboard.csv", [leaderboard(result, found.details["studies"], declared.title)])
    write_plots(reports / "plots", found.details["plots"])
    score = score_text(result.metric, found.metrics["test"][result.metric], 4)
    print(f"{declared.title}: test {metric_title(result.metric)} {score}")


def _unpublished(project: Project) -> Iterator[Finding]:
    files = read_json(project.raw / "manifest.json")["files"]
    if names := [file["path"] for file in files if not file["as_published"]]:
        message = f"These files differ from the published ones, so the scores may too: {listing(names, 4)}."
        yield Finding("source", None, message)
