"""Scores every study's best model on the test rows, and audits the data. The winner is already chosen."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import pandas as pd

from oyer.data.dataset import SPLITS, Dataset
from oyer.data.task import Task
from oyer.errors import listing
from oyer.evaluation import breakdown
from oyer.evaluation.audit import Finding, audit
from oyer.evaluation.metrics import METRICS, Answers, all_scores, metrics_for
from oyer.evaluation.resampling import holm, intervals, paired_test
from oyer.features.rows import prepare
from oyer.processes import release_memory
from oyer.reporting.spreadsheet import write_csv
from oyer.reporting.tables import history, leaderboard, write_plots
from oyer.search.drivers import column_effects, word_effects
from oyer.search.records import SearchResult, model_path
from oyer.stages.clean import read_clean, read_dataset
from oyer.stages.leaks import probe
from oyer.stages.project import Project
from oyer.storage import FORMAT, read_json, read_pickle, write_json

# Rows times samples for the intervals of the metrics that choose nothing, and for any on a very large test set.
SIDE_CELLS, MAIN_CELLS = 2_000_000, 40_000_000


def run(project: Project) -> None:
    dataset, result = read_dataset(project), SearchResult.load(project.models)
    splits = {split: read_clean(project, split) for split in SPLITS}
    with ThreadPoolExecutor(1) as thread:
        probes = thread.submit(probe, project, dataset, splits["train"], result)
        findings = audit(splits, dataset, result.folds, read_json(project.clean / "cleaning.json"))
        details = score_test(project, dataset, result, splits["test"])
        release_memory()
        leaks, curve = probes.result()
    findings = sorted([*leaks, *findings, *_unpublished(project)], key=lambda finding: not finding.serious)
    details["plots"] |= {"learning_curve": curve, "history": history(result)}
    winner = result.winner
    metrics = {
        "dataset": dataset.name,
        "synthetic": dataset.synthetic,
        "metric": result.metric,
        "winner": {"family": winner.family, "feature_set": winner.feature_set},
        "rows": {split: len(frame) for split, frame in splits.items()},
        "cv": winner.cv | {"corrected": result.corrected},
        "train": winner.train,
        "test": details["studies"][winner.name]["scores"],
    }
    write_json(project.reports / "metrics.json", metrics)
    write_json(project.reports / "audit.json", [asdict(finding) for finding in findings])
    write_json(
        project.reports / "evaluation.json", {"format": FORMAT, "alpha": project.params.evaluate.alpha} | details
    )
    write_csv(project.reports / "leaderboard.csv", [leaderboard(result, details["studies"], dataset)])
    write_plots(project.reports / "plots", details["plots"])
    print(f"{dataset.title}: test {result.metric} {details['studies'][winner.name]['scores'][result.metric]:.4f}")


def score_test(project: Project, dataset: Dataset, result: SearchResult, test: pd.DataFrame) -> dict[str, Any]:
    task, metric, seed = Task.of(dataset), METRICS[result.metric], project.params.seed
    truth, studies = task.encode(test[dataset.target]), result.ranked
    recipes = [recipe for study in studies if study.candidate for recipe in study.candidate.recipes]
    rows = prepare(test, dataset, [part for recipe in recipes for part in recipe.feature_set.parts])
    winner = read_pickle(model_path(project.models, result.winner.model))
    answers: list[Answers] = [winner.answer(rows)]
    answers += [read_pickle(model_path(project.models, study.model)).answer(rows) for study in studies[1:]]
    settings, best = project.params.evaluate, answers[0]
    samples = min(settings.samples, max(100, MAIN_CELLS // len(truth)))
    # The smallest p that a test can give is 1 / (swaps + 1), and Holm's correction multiplies that.
    swaps = max(samples, int(2 * len(answers) / settings.alpha))
    p_values = [paired_test(metric, task, truth, best, rival, swaps, seed) for rival in answers[1:]]
    tests = zip(
        [1.0, *p_values], [1.0, *holm(p_values)], intervals(metric, task, truth, answers, samples, seed), strict=True
    )
    scores = {
        study.name: {
            "scores": all_scores(task, truth, found),
            "interval": interval,
            "p": p,
            "p_holm": adjusted,
            "ties": adjusted >= settings.alpha,
        }
        for study, found, (p, adjusted, interval) in zip(studies, answers, tests, strict=True)
    }
    side_samples = min(samples, max(50, SIDE_CELLS // best.values.size))
    side = {n: intervals(m, task, truth, [best], side_samples, seed)[0] for n, m in metrics_for(task.kind).items()}
    return {
        "studies": scores,
        "intervals": side | {result.metric: scores[result.winner.name]["interval"]},
        "plots": breakdown.curves(task, truth, best)
        | {"confusion": breakdown.confusion(task, test[dataset.target], best)},
        "per_class": breakdown.per_class(task, truth, best),
        "subgroups": breakdown.subgroups(test, dataset, metric, truth, best),
        "mistakes": breakdown.mistakes(test, dataset, truth, best),
        "columns": column_effects(winner, rows, seed),
        "words": word_effects(winner, test, rows, best.values),
    }


def _unpublished(project: Project) -> Iterator[Finding]:
    if names := [
        file["path"] for file in read_json(project.raw / "manifest.json")["files"] if not file["as_published"]
    ]:
        yield Finding(
            "source", None, f"These files differ from the published ones, so the scores may too: {listing(names, 4)}."
        )
