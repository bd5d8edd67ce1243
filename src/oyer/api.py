"""Oyer from Python: a DataFrame in; the leaderboard and a predictor out. It makes and runs an ordinary project."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from oyer.commands.declare import Choices
from oyer.commands.predict import answer, load_champion
from oyer.commands.run import plan_project, run_project
from oyer.commands.scaffold import write_project
from oyer.commands.stage import open_project
from oyer.data.dataset import Split
from oyer.data.labels import typed
from oyer.data.values import as_typed
from oyer.stages.project import Project
from oyer.storage import read_json


class Champion:
    """The registered champion, as the server would load it."""

    def __init__(self, project: Project) -> None:
        self._model, self.version = load_champion(project)
        self._dataset = dataset = project.declared
        self._labels: dict[str, Any] = {}
        source = next(project.raw.glob("train.parquet"), None)
        if source and dataset.task in ("binary", "multiclass"):
            labels = pd.read_parquet(source, columns=[dataset.target])[dataset.target].dropna().unique()
            self._labels = {as_typed(label): label for label in labels.tolist()}

    def predict(self, records: pd.DataFrame) -> pd.DataFrame:
        """`label` and a `probability_CLASS` per class, on the index of `records`. Labels have the type they came in."""
        (answers,) = answer(self._model, self._dataset, [records], "The DataFrame")
        if self._labels:
            answers["label"] = [self._labels.get(label, label) for label in answers["label"]]
        return answers.iloc[:, 1:].set_axis(records.index)


@dataclass(frozen=True)
class Result:
    """`metrics` and `audit` are the content of reports/metrics.json and reports/audit.json in `folder`."""

    folder: Path
    leaderboard: pd.DataFrame
    metrics: dict[str, Any]
    audit: list[dict[str, Any]]
    predictor: Champion


def fit(
    train: pd.DataFrame,
    target: str,
    *,
    test: pd.DataFrame | None = None,
    out: str | Path | None = None,
    metric: str | None = None,
    task: str | None = None,
    time_budget: float | None = None,
    group: str | None = None,
    time: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    verbose: bool = False,
) -> Result:
    """Do what `oyer run` does. `out` defaults to a new temporary folder.

    `settings` changes any key of params.yaml, as in `{"tune.trials": 20}`. A mistake raises UserError.
    """
    folder = Path(out or tempfile.mkdtemp(prefix="oyer-"))
    with tempfile.TemporaryDirectory() as staging:
        frames: dict[Split, pd.DataFrame | None] = {"train": train, "test": test}
        paths = {
            split: _save(frame, Path(staging, f"{split}.parquet"))
            for split, frame in frames.items()
            if frame is not None
        }
        changes = {"seed": seed, "tune.time_budget": time_budget, **(settings or {})}
        files, decisions = plan_project(paths, Choices(str(target), metric, task, group, time), folder, changes)
        write_project(folder, files)
    if verbose:
        print(decisions)
    run_project(folder, quiet=not verbose)
    return load(folder)


def _save(frame: pd.DataFrame, path: Path) -> Path:
    """Parquet needs text for names, and one type in each column."""
    frame = frame.rename(columns=str).infer_objects()
    mixed = {name: typed(values) for name, values in frame.select_dtypes("object", exclude="str").items()}
    frame.assign(**{str(name): values for name, values in mixed.items()}).to_parquet(path, index=False)
    return path


def load(folder: str | Path = ".") -> Result:
    """The last run of a project, with its champion."""
    project = open_project(Path(folder))
    predictor, reports = Champion(project), project.reports
    leaderboard = pd.read_csv(reports / "leaderboard.csv")
    return Result(
        project.root, leaderboard, read_json(reports / "metrics.json"), read_json(reports / "audit.json"), predictor
    )
