"""Draws the figures, writes the report, adds the test scores to MLflow, and prints the summary."""

from typing import Any

from oyer.datasets.cleaning import weights_of
from oyer.evaluation.metrics import Answers, metrics_for
from oyer.project.folder import Project
from oyer.project.tables import read_tables
from oyer.project.versions import Registered, open_registry
from oyer.report.card import with_scores
from oyer.report.figures import draw_figures
from oyer.report.page import render_page
from oyer.report.summary import EMBEDDINGS, Summary
from oyer.report.terminal import format_leaderboard, format_summary
from oyer.search.plugins import load_plugins
from oyer.search.records import REFITTED, SearchResult
from oyer.storage import read_json, write_text
from oyer.tracking.registry import Registry
from oyer.tracking.store import PARENT, if_present


def run(project: Project) -> None:
    (declared, tables), result = read_tables(project), SearchResult.load(project.models)
    registration, reports = project.read("registry/run.json"), project.reports
    summary = Summary(
        declared,
        tables.task,
        tables.schema.kinds,
        [name for name in declared.columns if name not in (*tables.schema.columns, declared.group, declared.weight)],
        result,
        metrics=read_json(reports / "metrics.json"),
        evaluation=read_json(reports / "evaluation.json"),
        findings=read_json(reports / "audit.json"),
        version=registration["version"],
        champion=project.read("predictions/champion.json")["version"],
        reason=registration["reason"],
        all_rows=project.params.register_.all_rows,
    )
    figures = draw_figures(summary, project.params.report)
    for name, figure in figures.items():
        write_text(reports / "figures" / f"{name}.svg", figure.svg)
    for name, template in {"index.html": "report.html", "mistakes.html": "mistakes.html"}.items():
        write_text(reports / name, render_page(template, summary, figures, project.params.report))
    with open_registry(project, writing=True) as registry:
        _log(project, registry, summary, registration)
        _score_refitted_champion(project, registry, registration["run_id"])
    hint = EMBEDDINGS if summary.rests_on_text and not project.params.embeddings and not declared.synthetic else ""
    print(format_leaderboard(reports / "leaderboard.csv"))
    print(format_summary(summary.sentences(), summary.findings, declared.epilogue, hint))


def _log(project: Project, registry: Registry, summary: Summary, registration: dict[str, Any]) -> None:
    client, result, run_id = registry.client, summary.result, registration["run_id"]
    runs = [(registration["studies"][s.name], s.name, registration["models"][s.name]) for s in result.ranked]
    for run, name, model_id in [*runs, (run_id, result.winner.name, None)]:
        scores = {f"test_{metric}": score for metric, score in summary.evaluation["studies"][name]["scores"].items()}
        if (found := if_present(client.get_run, run)) and found.info.lifecycle_stage == "active":
            is_there = model_id and if_present(client.get_logged_model, model_id)
            registry.store.log(found, metrics=scores, model_id=model_id if is_there else None)
    client.log_artifacts(run_id, str(project.reports / "figures"), "figures")
    for name in ("index.html", "metrics.json", "leaderboard.csv", "audit.json"):
        client.log_artifact(run_id, str(project.reports / name))
    if version := registry.versions().get(summary.version):
        link = f"#/experiments/{registry.store.experiment(registry.name)}/runs/{run_id}/artifacts/index.html"
        serious = [f"Audit: {found['message']}" for found in summary.findings if found["serious"]]
        lines = [*summary.scores(), *filter(None, [version.tags.get("oyer.decision")]), *serious[:4]]
        client.update_model_version(registry.name, summary.version, with_scores(version.description or "", lines, link))


def _score_refitted_champion(project: Project, registry: Registry, run_id: str) -> None:
    """A holder that this run refitted is in no study, so `evaluate` has not scored it."""
    version = registry.version("champion")
    run = version.run_id and if_present(registry.client.get_run, version.run_id)
    is_refitted = run and run.data.tags.get(PARENT) == run_id and run.data.params.get("family") == REFITTED
    if is_refitted and (model := Registered(project, registry, version)).tags["oyer.rows"] == "train":
        declared, tables = read_tables(project, "test")
        test, task = tables.splits["test"], tables.task
        given = task, task.encode(test[task.target]), Answers.of(model.respond(test, "The test data")[0], task)
        metrics = metrics_for(task.kind, load_plugins(project.plugin_paths).metrics, task.costs)
        scores = {f"test_{name}": metric.score(*given, weights_of(test, declared)) for name, metric in metrics.items()}
        registry.store.log(run, metrics=scores)
