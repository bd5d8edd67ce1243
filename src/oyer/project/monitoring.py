"""The champion, and any other versions, on a file of new rows. Nothing is trained, and no alias moves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from oyer.diagnosis.drift import independent
from oyer.diagnosis.monitoring import MOST_ROWS, Release, compare_answers, compare_columns, compare_score
from oyer.diagnosis.tested import Tested
from oyer.errors import UserError
from oyer.evaluation.metrics import Answers, metrics_for
from oyer.evaluation.units import find_units
from oyer.project.answers import Reading
from oyer.project.folder import Project
from oyer.project.sampling import Seen
from oyer.project.tables import read_tables
from oyer.project.versions import Registered, open_registry
from oyer.readers.frame import from_frame
from oyer.report.card import as_text
from oyer.report.monitor import monitor_sentences, render_monitor
from oyer.search.plugins import load_plugins
from oyer.storage import FORMAT, digest, finite, write_json, write_text
from oyer.tracking.monitoring import log_monitor
from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.scorecard import scorecard


def monitor(
    project: Project, source: Path | pd.DataFrame, versions: Sequence[str], reading: Reading | None = None
) -> tuple[dict[str, Any], Path]:
    """Write the JSON and the page, and log them. Return the JSON's content and the page."""
    (declared, tables), reading = read_tables(project, "train", "test"), reading or Reading()
    with open_registry(project) as registry:
        found = {str(version.version): version for version in map(registry.version, ["champion", *versions])}
        models = {number: Registered(project, registry, version) for number, version in found.items()}
        metric = models[champion := next(iter(found))].tags.get("oyer.metric", declared.metric)
        releases = {number: _release(registry, version, metric) for number, version in found.items()}
    # The champion's own columns are watched, as far as the project still has them.
    watched = {*models[champion].schema.inputs, declared.time}
    schema = replace(tables.schema, columns={n: c for n, c in tables.schema.inputs.items() if n in watched})
    where = source if isinstance(source, Path) else "The DataFrame"
    stem = source.name.partition(".")[0] or "rows" if isinstance(source, Path) else "dataframe"
    seen = Seen(declared, tables.task, schema, models, where, reading.spelling)
    batches = reading.batches(project, source) if isinstance(source, Path) else [from_frame(source, where)]
    for batch in filter(len, batches):
        seen.add(batch)
    if not seen.rows:
        raise UserError(f"{where} has no rows.")
    columns = compare_columns(tables.splits["train"], seen.sample, schema, declared)
    for row in (row for row in columns if row["column"] in seen.unreadable):
        row |= {"distance": 1.0, "change": "it can no longer be read"}
    scores, judged = _scores(project, seen, metric, releases)
    content: dict[str, Any] = {
        "format": FORMAT,
        "rows": seen.rows,
        "scores": scores,
        "drift": [{"column": row["column"], "distance": row["distance"]} for row in columns if row["change"]],
        "answers": _answers(seen, models[champion], tables.splits["test"]),
        "champion": champion,
        "metric": metric,
        "labelled": sum(map(len, seen.labels)),
        "versions": judged,
        "columns": columns,
    }
    content["alarm"] = bool(content["drift"] or content["answers"]["moved"] or judged.get(champion, {}).get("fell"))
    paths = [project.reports / "monitor" / f"{stem}.{suffix}" for suffix in ("json", "html")]
    write_json(paths[0], content)
    write_text(paths[1], render_monitor(f"{declared.title}: {stem}", content))
    with open_registry(project, writing=True) as registry:
        note = as_text(" ".join(monitor_sentences(content)))
        log_monitor(registry, stem, digest(stem, finite(content)), content, note, paths)
    return content, paths[1]


def _release(registry: Registry, version: ModelVersion, metric: str) -> Release:
    found = scorecard(registry, version)[0]
    test, cv = (math.nan if found[split].get(metric) is None else found[split][metric] for split in ("test", "cv"))
    rows = found.get("rows", {"train": 100, "test": 0})
    return Release(test, rows["test"], cv, rows["train"])


def _answers(seen: Seen, model: Registered, test: pd.DataFrame) -> dict[str, Any]:
    """Against its answers for the test rows, if it has not learned those and the project still has its columns."""
    if not set(model.schema.inputs) <= set(test) or model.tags.get("oyer.rows") == "all":
        return {"distance": 0.0, "moved": False}
    before = Answers.of(model.respond(independent(test, seen.meaning, MOST_ROWS), "The test data")[0], seen.task)
    rows = independent(seen.sample, seen.meaning, MOST_ROWS).index.to_numpy()
    return compare_answers(before, Answers.join(seen.answers[model.version])[rows])


def _scores(
    project: Project, seen: Seen, name: str, releases: dict[str, Release]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each version's scores; and its main one with its interval, against that at its release."""
    if not sum(map(len, seen.labels)):
        return {}, {}
    task, labels = seen.task, pd.concat(seen.labels)
    metrics = metrics_for(task.kind, load_plugins(project.plugin_paths).metrics, task.costs)
    if name not in metrics:
        raise UserError(f"The champion was chosen by {name}, which the project no longer has. Run `dvc repro`.")
    rows = seen.sample[seen.sample.index.isin(labels.index)].sort_index()
    rows = rows.assign(**{task.target: labels["label"][rows.index]})
    units = find_units(rows, seen.schema, seen.meaning) if len(rows) else np.zeros(0, dtype=int)
    truth, weights, scores, judged = task.encode(labels["label"]), labels["weight"], {}, {}
    for version, found in seen.answers.items():
        answers = Answers.join(found)
        labelled, sampled = (answers[frame.index.to_numpy()] for frame in (labels, rows))
        scores[version] = {key: own.score(task, truth, labelled, weights.to_numpy()) for key, own in metrics.items()}
        sample = Tested(rows, task, sampled, metrics[name], weights[rows.index].to_numpy(), units, 0)
        judged[version] = compare_score(scores[version][name], len(labels), sample, releases[version])
    return scores, judged
