"""A user's files and choices, as a dataset declaration that has been tried on them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from oyer.data.cleaning import find_spelling
from oyer.data.dataset import Dataset, File, Spelling, Split, column_key
from oyer.data.inference import infer_columns, infer_feature_sets, infer_metric, infer_task
from oyer.data.labels import typed
from oyer.data.readers.grid import POSITIONS, Layout, numbered_header
from oyer.data.readers.table import read_table
from oyer.data.tables import Tables, clean_splits
from oyer.errors import UserError, choices, quote
from oyer.evaluation.metrics import METRICS, canonical, metric_name
from oyer.reporting.terminal import align

COMMENTS = {
    "name": "Oyer worked this out from the data. Edit it, then run `dvc repro`.\n"
    "# The name of the experiment and the registered model.",
    "files": "Under `source` in params.yaml. With no test file, test_share of the training file is held out.",
    "header": "Names for the columns of a file that has no header row.",
    "spelling": "How to read 1,234 (decimal: '.' or ',') and 01/02/2024 (dates: day-first or month-first).",
    "id": "The column that becomes example_id; null numbers the rows from 0.",
    "task": "binary, multiclass, multilabel or regression.",
    "labels": "Spellings to replace in the target, as OLD: NEW.",
    "columns": "number, quantity, category, list, date, text, counts or vector; or, unused, identifier or ignored.",
    "group": "A column whose rows stay together in every split; or one that puts the splits in time order.",
    "default_feature_sets": "bow, tfidf and glove use text, and misc the other columns; + joins them.",
    "credit": "For the report and the model card.",
}
MOST_PRINTED = 40


@dataclass(frozen=True)
class Choices:
    target: str
    metric: str | None = None
    task: str | None = None
    group: str | None = None
    time: str | None = None
    decimal: str | None = None
    dates: str | None = None
    relabel: Sequence[tuple[str, str]] = ()


def declare(paths: dict[Split, Path], chosen: Choices, seed: int) -> tuple[dict[str, Any], Tables]:
    """The content of dataset.yaml, and the tables that it gives."""
    path = paths["train"]
    frame = read_table(path, Layout(column_key(chosen.target)))
    if frame.empty:
        raise UserError(f"{path} has a header and no rows.")
    target = _target(frame, chosen.target, path)
    kinds, identifier = infer_columns(frame.drop(columns=target))
    group, time = (name and _column(frame.drop(columns=target), name, path) for name in (chosen.group, chosen.time))
    if group:
        kinds[group] = "identifier"
    if time and kinds[time] == "identifier":
        kinds[time] = "number"
    relabelled = dict(chosen.relabel)
    labels = typed(frame[target]).replace(relabelled)
    task = _task(labels, chosen)
    declared = Spelling.parse({"decimal": chosen.decimal, "dates": chosen.dates}, "The options")
    spelling = find_spelling(frame, kinds | ({target: "number"} if task == "regression" else {}), declared)
    names = {
        split: p.name if [q.name for q in paths.values()].count(p.name) == 1 else f"{split}-{p.name}"
        for split, p in paths.items()
    }
    headless = column_key(chosen.target) in POSITIONS and tuple(frame) == numbered_header(
        frame.shape[1], column_key(chosen.target)
    )
    content = {
        "name": re.sub(r"[^A-Za-z0-9_]+", "-", path.name.partition(".")[0]).strip("-_")[:100] or "data",
        "files": [{"path": name, "split": split} for split, name in names.items()],
        **({"header": list(frame)} if headless else {}),
        "spelling": spelling.model_dump(),
        "id": identifier,
        "target": target,
        "task": task,
        "metric": metric_name(chosen.metric, task) if chosen.metric else infer_metric(labels, task),
        "labels": relabelled,
        "columns": kinds,
        "group": group,
        "time": time,
        "test_share": 0.2,
        "default_feature_sets": infer_feature_sets(kinds),
        "credit": "",
        "licence": "",
    }
    dataset = Dataset.parse(content, path)
    raw = {split: frame if split == "train" else read_table(p, Layout.of(dataset)) for split, p in paths.items()}
    return content, clean_splits(dataset, raw, [File(path=str(p), split=split) for split, p in paths.items()], seed)


def _column(frame: pd.DataFrame, name: str, path: Path) -> str:
    found = {column_key(column): str(column) for column in frame}
    if column_key(name) not in found:
        hint = " If the file has no header, give the target as `first` or `last`."
        raise UserError(f"{path} has no column {quote(name)}. {choices(name, found.values())}{hint}")
    return found[column_key(name)]


def _target(frame: pd.DataFrame, name: str, path: Path) -> str:
    if column_key(name) in POSITIONS and column_key(name) not in map(column_key, frame):
        return str(frame.columns[0 if column_key(name) == "first" else -1])
    return _column(frame, name, path)


def _task(labels: pd.Series, chosen: Choices) -> Any:
    """A metric that suits only classes, or only values, settles which it is."""
    metric = METRICS.get(canonical(chosen.metric or ""))
    if chosen.task in ("regression", "multilabel"):
        return chosen.task
    if chosen.task is None and metric and "regression" in metric.tasks:
        return "regression"
    task = infer_task(labels, classes_wanted=bool(chosen.task or metric))
    if chosen.task == "binary" and task != "binary":
        raise UserError(f"--task is binary, but {quote(chosen.target)} has more than two classes. Use multiclass.")
    return "multiclass" if chosen.task == "multiclass" and task == "multilabel" else task


def declaration_text(content: dict[str, Any]) -> str:
    lines = []
    for key, value in content.items():
        flow = None if key in ("files", "header", "default_feature_sets") else False
        lines += [f"\n# {COMMENTS[key]}\n"] if key in COMMENTS else []
        lines.append(
            yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=116)
        )
    return "".join(lines).lstrip()


def decisions_text(tables: Tables) -> str:
    dataset, log = tables.dataset, tables.log["train"]
    kinds = [
        [f"  {quote(name)}", kind + (", becomes example_id" if name == dataset.id else "")]
        for name, kind in dataset.columns.items()
    ]
    classes = f" with {len(dataset.classes)} classes" if dataset.classes else ""
    positive = f"; the positive one is {quote(dataset.classes[1])}" if dataset.task == "binary" else ""
    dropped = f"; {log['rows_without_label']:,} with no label dropped" if log["rows_without_label"] else ""
    lines = [
        f"Target: {quote(dataset.target)}, {dataset.task}{classes}{positive}",
        f"Metric: {dataset.metric}",
        f"Feature sets: {', '.join(dataset.default_feature_sets)}",
        "Rows: " + ", ".join(f"{len(frame):,} {split}" for split, frame in tables.splits.items()) + dropped,
        "Columns:",
        align(kinds[:MOST_PRINTED], 2),
    ]
    return "\n".join(lines + ([f"  and {len(kinds) - MOST_PRINTED:,} more"] if kinds[MOST_PRINTED:] else []))
