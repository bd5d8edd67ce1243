"""Draws the figures, writes the report, adds the test scores to MLflow, and prints the summary."""

from oyer.evaluation.metrics import Answers, metrics_for
from oyer.project.folder import Project
from oyer.project.tables import read_tables
from oyer.project.versions import Registered, open_registry
from oyer.report.card import model_card
from oyer.report.figures import draw_figures
from oyer.report.page import render_page
from oyer.report.summary import Summary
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
        [name for name in declared.columns if name not in tables.schema.columns and name != declared.group],
        result,
        metrics=read_json(reports / "metrics.json"),
        evaluation=read_json(reports / "evaluation.json"),
        findings=read_json(reports / "audit.json"),
        version=registration["version"],
        champion=project.read("predictions/champion.json")["version"],
    )
    figures = draw_figures(summary, project.params.report)
    for name, figure in figures.items():
        write_text(reports / "figures" / f"{name}.svg", figure.svg)
    write_text(reports / "index.html", render_page(summary, figures, project.params.report))
    with open_registry(project, writing=True) as registry:
        _log(project, registry, summary, registration["run_id"], registration["studies"])
        _score_refitted_champion(project, registry, registration["run_id"])
    print(format_leaderboard(reports / "leaderboard.csv"))
    print(format_summary(summary.sentences(), summary.findings, declared.epilogue))


def _log(project: Project, registry: Registry, summary: Summary, run_id: str, studies: dict[str, str]) -> None:
    client, result, winner = registry.client, summary.result, summary.result.winner
    for run, name in [*((studies[study.name], study.name) for study in result.ranked), (run_id, winner.name)]:
        scores = summary.evaluation["studies"][name]["scores"]
        if (found := if_present(client.get_run, run)) and found.info.lifecycle_stage == "active":
            registry.store.log(found, metrics={f"test_{metric}": score for metric, score in scores.items()})
    # The page itself stays out of the store: its list of mistakes quotes rows of the data.
    client.log_artifacts(run_id, str(project.reports / "figures"), "figures")
    for name in ("metrics.json", "leaderboard.csv", "audit.json"):
        client.log_artifact(run_id, str(project.reports / name))
    if summary.version in registry.versions():
        assert winner.candidate
        score, rows = winner.cv[result.metric], summary.metrics["rows"]["train"]
        card = model_card(summary.about, summary.task.target, winner.candidate, result, score, rows, summary)
        client.update_model_version(registry.name, summary.version, card)


def _score_refitted_champion(project: Project, registry: Registry, run_id: str) -> None:
    """A holder that this run refitted is in no study, so `evaluate` has not scored it."""
    version = registry.version("champion")
    run = version.run_id and if_present(registry.client.get_run, version.run_id)
    if run and run.data.tags.get(PARENT) == run_id and run.data.params.get("family") == REFITTED:
        tables = read_tables(project, "test")[1]
        test, task = tables.splits["test"], tables.task
        found = Registered(project, registry, version).respond(test, "The test data")[0]
        answers = Answers(found.iloc[:, 1 if task.classes else 0 :].to_numpy(), task.encode(found["label"]))
        metrics = metrics_for(task.kind, load_plugins(project.plugin_paths).metrics)
        truth = task.encode(test[task.target])
        registry.store.log(run, metrics={f"test_{name}": m.score(task, truth, answers) for name, m in metrics.items()})
