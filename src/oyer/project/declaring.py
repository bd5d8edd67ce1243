"""A first declaration for a user's table, from its cells and what the user has chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import yaml

from oyer.datasets.declaration import ID
from oyer.datasets.reading import Raw
from oyer.encoders.sets import default_feature_sets
from oyer.errors import UserError, quote
from oyer.evaluation.metrics import METRICS, canonical, metric_name
from oyer.readers.layout import POSITIONS, numbered_header
from oyer.readers.names import column_key, find_name, match_names
from oyer.schema import kind_names
from oyer.schema.cells import as_typed, typed
from oyer.schema.column import TaskKind
from oyer.schema.labels import class_sizes
from oyer.schema.schema import guess_kinds
from oyer.schema.targets import guess_task, words_for_no_label
from oyer.search.plugins import Plugins

COMMENTS = {
    "name": "Oyer worked this out from the data. Edit it, then run `dvc repro`.\n"
    "# The name of the experiment and the registered model.",
    "files": "Under `source` in params.yaml. With no test file, test_share of the training file is held out.",
    "header": "Names for the columns of a file that has no header row.",
    "encoding": "Of the text files; null guesses it.",
    "spelling": "How to read 1,234 (decimal: '.' or ','), 01/02/2024 (dates: day-first or month-first) and 01/02/50\n"
    "# (century: the first year that two digits can mean). null learns it from the training rows.",
    "id": "The column that becomes example_id; null numbers the rows from 0.",
    "task": "binary, multiclass, multilabel or regression.",
    "labels": "Spellings to replace in the target, as OLD: NEW. '' is no label.",
    "columns": f"{', '.join(kind_names())}.",
    "group": "A column whose rows stay together in every split; or one that puts the splits in time order.",
    "weight": "A column that says how much each row counts.",
    "costs": "As {TRUE: {ANSWER: cost}}. Any other mistake costs 1. With costs, the metric may be neg_cost.",
    "monotone": "As {COLUMN: increasing or decreasing}: how the answer must go with a number.",
    "subgroups": "Columns by which the report compares scores and rates.",
    "default_feature_sets": "Encoders, and unions of them joined by +.",
    "credit": "For the report and the model card.",
}
TASKS = ("classification", "binary", "multiclass", "multilabel", "regression")


@dataclass(frozen=True)
class Choices:
    """What `oyer run` is told about the data."""

    target: str
    name: str | None = None
    metric: str | None = None
    task: str | None = None
    group: str | None = None
    time: str | None = None
    kind: Sequence[tuple[str, str]] = ()
    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    dates: str | None = None
    century: int | None = None
    relabel: Sequence[tuple[str, str]] = ()
    weight: str | None = None
    cost: Sequence[tuple[str, str, Any]] = ()
    monotone: Sequence[tuple[str, str]] = ()
    subgroup: Sequence[str] = ()


def declare(train: Raw, chosen: Choices, plugins: Plugins) -> dict[str, Any]:
    """The content of dataset.yaml, but for its name and files."""
    frame, where, place = train.cells, train.where, column_key(chosen.target)
    if not len(frame):
        raise UserError(f"{where} has a header and no rows.")
    if place in POSITIONS and not match_names([chosen.target], frame):
        filled = [name for name in frame if not name.startswith("Unnamed: ")] or list(frame)
        target = filled[0 if place == "first" else -1]
    else:
        target = find_name(
            chosen.target, frame, where, " If the file has no header, give the target as `first` or `last`."
        )
    names = [name for name in frame if name != target]
    group, time, weight = (n and find_name(n, names, where) for n in (chosen.group, chosen.time, chosen.weight))
    kinds = guess_kinds(frame[names]) | dict.fromkeys(match_names([ID], names).values(), "identifier")
    kinds |= {group: "identifier"} if group else {time: "number"} if time and kinds[time] == "identifier" else {}
    kinds |= {find_name(name, names, where): kind for name, kind in chosen.kind} | (
        {weight: "ignored"} if weight else {}
    )
    costs: dict[str, dict[str, Any]] = {}
    for true, answer, cost in chosen.cost:
        costs.setdefault(as_typed(true), {})[as_typed(answer)] = _number(cost)
    relabelled = dict.fromkeys(words_for_no_label(frame[target]), "") | dict(chosen.relabel)
    task = _task(frame[target], relabelled, chosen)
    metric = chosen.metric and metric_name(chosen.metric, task, plugins.metrics, costs)
    if costs and not metric and task in ("binary", "multiclass"):
        metric = "neg_cost"
    return {
        **(
            {"header": list(frame)}
            if place in POSITIONS and tuple(frame) == numbered_header(len(names) + 1, place)
            else {}
        ),
        "encoding": chosen.encoding,
        "spelling": {"decimal": chosen.decimal, "dates": chosen.dates, "century": chosen.century},
        "id": _identifier(frame, kinds),
        "target": target,
        "task": task,
        "metric": metric or usual_metric(typed(frame[target][:: len(frame) // 100_000 + 1]).replace(relabelled), task),
        "labels": {} if task == "regression" else relabelled,
        "columns": kinds,
        "group": group,
        "time": time,
        "test_share": 0.2,
        "weight": weight,
        "costs": costs,
        "monotone": {find_name(name, names, where): way for name, way in chosen.monotone},
        "subgroups": [find_name(name, names, where) for name in chosen.subgroup],
        "default_feature_sets": default_feature_sets(kinds),
        "credit": "",
        "licence": "",
    }


def _number(cost: Any) -> float:
    try:
        return float(cost)
    except (TypeError, ValueError):
        raise UserError(f"A cost is {quote(cost)}. Give the true class, the answer, and a number.") from None


def _identifier(frame: pd.DataFrame, kinds: dict[str, str]) -> str | None:
    """The identifier that best names a row."""
    names = [name for name, kind in kinds.items() if kind == "identifier"]
    names.sort(key=lambda name: (column_key(name) != ID, "id" not in (column_key(name)[:2], column_key(name)[-2:])))
    return next((name for name in names if typed(frame[name]).is_unique), None)


def _task(values: pd.Series, relabelled: dict[str, str], chosen: Choices) -> Any:
    """A metric that suits only classes, or only values, settles which it is."""
    metric = METRICS.get(canonical(chosen.metric or ""))
    if chosen.task not in (None, *TASKS):
        raise UserError(f"task is {quote(chosen.task)}. Choose from {', '.join(TASKS)}.")
    if chosen.task in ("regression", "multilabel"):
        return chosen.task
    if chosen.task is None and metric and "regression" in metric.tasks:
        return "regression"
    task = guess_task(values, relabelled, classes_wanted=bool(chosen.task or metric or chosen.cost))
    if chosen.task == "binary" and task != "binary":
        raise UserError(f"--task is binary, but {quote(chosen.target)} has more than two classes. Use multiclass.")
    return "multiclass" if chosen.task == "multiclass" and task == "multilabel" else task


def usual_metric(labels: pd.Series, task: TaskKind) -> str:
    """Accuracy, unless always answering one class would already score 90%."""
    if task in ("regression", "multilabel"):
        return "neg_mean_absolute_error" if task == "regression" else "f1_micro"
    sizes = class_sizes(labels)
    if not sizes.max() > 0.9 * sizes.sum():
        return "accuracy"
    return "f1" if task == "binary" else "f1_macro"


def declaration_text(content: dict[str, Any]) -> str:
    lines = []
    for key, value in content.items():
        flow = None if key in ("files", "header", "default_feature_sets") else False
        lines += [f"\n# {COMMENTS[key]}\n"] if key in COMMENTS else []
        lines.append(
            yaml.safe_dump({key: value}, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=116)
        )
    return "".join(lines).lstrip()
