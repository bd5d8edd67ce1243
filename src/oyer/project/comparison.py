"""A comparison study: families over data sets, partitions and repeats, each tuned inside its own training part."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, PositiveInt

from oyer.datasets.cleaning import Tables, weights_of
from oyer.datasets.declaration import Declaration
from oyer.evaluation.holdout import split_tables
from oyer.evaluation.ranking import Ranking, rank_families
from oyer.project import stages
from oyer.project.folder import Project
from oyer.project.params import Params
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer
from oyer.report.comparison import comparison_figures, render_comparison
from oyer.report.spreadsheet import write_csv
from oyer.search.grid import chosen_families
from oyer.search.plugins import Plugins
from oyer.search.records import BASELINE
from oyer.search.settings import TuneSettings
from oyer.settings import Names, Settings
from oyer.storage import package_path, write_text
from oyer.tracking.comparison import log_comparison
from oyer.tracking.store import open_store


class Comparison(Settings):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")
    datasets: Names = Field(min_length=1)
    train_shares: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field((0.2, 0.5, 0.8), min_length=1)
    repeats: PositiveInt = 3
    seed: int = Field(0, ge=0, lt=2**30)
    vectors: str | None = None
    tune: TuneSettings = TuneSettings()


def compare(study: str, out: Path | None, source: Path | None) -> tuple[Ranking, Path, str]:
    """Return the ranking, the report and the name of the experiment."""
    built_in = package_path("project", "studies", f"{study}.yaml")
    path = built_in if built_in.is_file() else Path(study).resolve()
    comparison = Comparison.read(path)
    chosen_families(comparison.tune, Plugins())
    out = (out or Path("comparisons", comparison.name)).resolve()
    projects = [_project(comparison, name, path.parent, out, source) for name in comparison.datasets]
    for project in projects:
        for stage in ("fetch", "clean"):
            stages.run(stage, project)
    cells = pd.DataFrame([cell for project in projects for cell in _cells(comparison, project)])
    ranking = rank_families(cells)
    figures = comparison_figures(cells, ranking)
    write_csv(out / "cells.csv", [cells.drop(columns="trials").assign(params=cells["params"].map(str))])
    write_csv(out / "means.csv", [ranking.means])
    write_text(out / "index.html", render_comparison(comparison.name, cells, ranking, figures))
    with open_store(Path.cwd(), writing=True) as store:
        log_comparison(
            store, comparison.name, cells, ranking, [out / n for n in ("index.html", "cells.csv", "means.csv")]
        )
    return ranking, out / "index.html", comparison.name


def _project(comparison: Comparison, name: str, folder: Path, out: Path, source: Path | None) -> Project:
    """Each data set has a working folder of its own, where its finished fits are kept."""
    dataset = str(folder / name) if (folder / name).is_file() else name
    copy = source.resolve() / Path(name).stem if source else None
    params = Params(
        dataset=dataset,
        source=copy and str(copy),
        vectors=comparison.vectors,
        seed=comparison.seed,
        tune=comparison.tune.model_copy(update={"ensemble": False}),
    )
    return Project(out / "work" / Path(name).stem, params)


def _cells(comparison: Comparison, project: Project) -> Iterator[dict[str, Any]]:
    declared, tables = read_tables(project, "train", "test")
    rows = pd.concat(tables.splits.values(), ignore_index=True)
    whole = replace(tables, splits={"train": rows}, log={"train": {"file": declared.title}})
    for share in comparison.train_shares:
        for repeat in range(comparison.repeats):
            seed = comparison.seed + repeat
            parted = split_tables(whole, declared.model_copy(update={"test_share": 1 - share}), seed)[0]
            seeded = Project(project.root, project.params.model_copy(update={"seed": seed}))
            for cell in _partition(seeded, declared, parted):
                yield {"dataset": declared.title, "train_share": share, "repeat": repeat} | cell
            print(f"{declared.title}: {share:.0%} for training, repeat {repeat + 1} of {comparison.repeats}")


def _partition(project: Project, declared: Declaration, tables: Tables) -> Iterator[dict[str, Any]]:
    """Each family's best study, by cross-validation."""
    found, task, test = project_trainer(project, declared, tables).search(), tables.task, tables.splits["test"]
    metric, truth = found.result.metric, task.encode(test[task.target])
    for study in {s.family: s for s in reversed(found.result.ranked) if s.family != BASELINE}.values():
        assert study.model and study.candidate
        model = found.models[study.model]
        predictor = model.predictor()
        yield {
            "family": study.family,
            "feature_set": study.feature_set,
            "metric": metric,
            "train": study.train[metric],
            "validation": study.cv[metric],
            "test": model.data.metric.score(
                task, truth, predictor.answer(predictor.prepare(test)), weights_of(test, declared)
            ),
            "params": study.candidate.recipes[0].params,
            "trials": [trial.params | {"score": trial.race} for trial in study.trials],
            "key": study.model,
        }
