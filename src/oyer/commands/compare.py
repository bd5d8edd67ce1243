"""`oyer compare`: families over data sets, partitions and repeats, each tuned inside its own training part."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, PositiveInt

from oyer.data.dataset import Dataset
from oyer.data.labels import find_classes
from oyer.data.splits import hold_out
from oyer.evaluation.metrics import METRICS
from oyer.evaluation.ranking import rank_families
from oyer.reporting.comparison import comparison_figures, format_comparison, render_comparison
from oyer.reporting.spreadsheet import write_csv
from oyer.search.grid import chosen_families, chosen_feature_sets
from oyer.search.records import BASELINE
from oyer.search.search import search
from oyer.search.settings import Names, TuneSettings
from oyer.settings import Settings
from oyer.stages import clean, fetch
from oyer.stages.project import Params, Project
from oyer.stages.training import load_problem, open_runner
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


def compare(study: str, out: Path | None, source: Path | None) -> None:
    built_in = package_path("studies", f"{study}.yaml")
    path = built_in if built_in.is_file() else Path(study).resolve()
    comparison = Comparison.read(path)
    chosen_families(comparison.tune)
    out = (out or Path("comparisons", comparison.name)).resolve()
    projects = [_project(comparison, name, path.parent, out, source) for name in comparison.datasets]
    for project in projects:
        fetch.run(project)
        clean.run(project)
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
    print(format_comparison(ranking))
    print(f"The report is {out / 'index.html'}. The runs are in the MLflow experiment {comparison.name}.")


def _project(comparison: Comparison, name: str, folder: Path, out: Path, source: Path | None) -> Project:
    """Each data set has a working folder of its own, where its finished fits are kept."""
    dataset = str(folder / name) if (folder / name).is_file() else name
    copy = source.resolve() / Path(name).stem if source else None
    params = Params(
        dataset=dataset,
        source=copy and str(copy),
        vectors=comparison.vectors,
        seed=comparison.seed,
        tune=comparison.tune,
    )
    return Project(out / "work" / Path(name).stem, params)


def _cells(comparison: Comparison, project: Project) -> Iterator[dict[str, Any]]:
    rows = pd.concat([clean.read_clean(project, split) for split in ("train", "test")], ignore_index=True)
    declared = clean.read_dataset(project)
    for share in comparison.train_shares:
        for repeat in range(comparison.repeats):
            seed = comparison.seed + repeat
            held = hold_out(rows, declared, 1 - share, seed)
            seeded = Project(project.root, project.params.model_copy(update={"seed": seed}))
            for cell in _partition(seeded, declared, rows[~held].reset_index(drop=True), rows[held]):
                yield {"dataset": declared.title, "train_share": share, "repeat": repeat} | cell
            print(f"{declared.title}: {share:.0%} for training, repeat {repeat + 1} of {comparison.repeats}")


def _partition(
    project: Project, declared: Dataset, train: pd.DataFrame, test: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    """Each family's best study, by cross-validation."""
    classes = find_classes(train[declared.target], declared, declared.title)
    dataset = declared if set(classes) == set(declared.classes) else declared.model_copy(update={"classes": classes})
    feature_sets, _ = chosen_feature_sets(dataset, project.feature_sets)
    problem = load_problem(project, dataset, feature_sets, train, is_part=True)
    with open_runner(project, problem, feature_sets) as runner:
        found = search(runner, feature_sets, project.params.tune.model_copy(update={"ensemble": False}))
    metric, truth = problem.metric, problem.task.encode(test[dataset.target])
    for study in {s.family: s for s in reversed(found.result.ranked) if s.family != BASELINE}.values():
        assert study.model and study.candidate
        predictor = found.models[study.model].predictor()
        yield {
            "family": study.family,
            "feature_set": study.feature_set,
            "metric": metric,
            "train": study.train[metric],
            "validation": study.cv[metric],
            "test": METRICS[metric].score(problem.task, truth, predictor.answer(predictor.prepare(test))),
            "params": study.candidate.recipes[0].params,
            "trials": [trial.params | {"score": trial.race} for trial in study.trials],
            "key": study.model,
        }
