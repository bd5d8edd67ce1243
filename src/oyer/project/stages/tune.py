"""Builds the features, runs the studies, picks the winner and refits. It reads only the training table."""

import os
import shutil
from contextlib import closing
from functools import partial

import numpy as np

from oyer.archive import dumps
from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import Declaration
from oyer.errors import listing
from oyer.evaluation.wording import metric_title, score_text
from oyer.project.folder import Project
from oyer.project.provenance import header_of, owner_of
from oyer.project.tables import read_tables
from oyer.project.training import project_trainer
from oyer.report.progress import Progress
from oyer.search.journal import write_journal
from oyer.search.records import model_path
from oyer.search.runner import Runner
from oyer.search.search import Search, search
from oyer.search.study import Study
from oyer.storage import replacing, write_bytes, write_json
from oyer.tracking.live import LiveMirror


def run(project: Project) -> None:
    found = project.ready.search or _search(project, *read_tables(project, "train"))
    for key, model in found.models.items():
        write_bytes(model_path(project.models, key), dumps(model.predictor()))
    with replacing(project.models / "out-of-fold.npz") as path:
        rows = found.winner.data.plan.scored_rows
        np.savez(path, rows=rows, values=found.out_of_fold.values, choices=found.out_of_fold.choices)
    write_journal(project.models / "optuna.log", found.studies.values())
    write_json(project.models / "search.json", found.result.model_dump())
    winner, metric = found.result.winner, found.result.metric
    print(f"Winner: {winner.name}, cross-validated {metric_title(metric)} {score_text(metric, winner.cv[metric], 4)}")


def _prune(runner: Runner) -> None:
    """Delete the fits of other rows, seeds or code. An experiment is only a question, and leaves them."""
    if runner.cache and runner.cache.exists() and "DVC_EXP_BASELINE_REV" not in os.environ:
        for folder in runner.cache.iterdir():
            if folder.name != runner.data.folder_key:
                shutil.rmtree(folder, ignore_errors=True)


def _search(project: Project, declared: Declaration, tables: Tables) -> Search:
    trainer = project_trainer(project, declared, tables)
    with trainer.searching() as (runner, grid, started):
        folds = "one validation fold" if trainer.plan.is_joint else f"{trainer.plan.count} folds"
        used = {name for _, feature_set in grid.pairs for name in feature_set.columns}
        if not project.params.tune.feature_sets and (unused := [n for n in tables.schema.columns if n not in used]):
            print(
                f"No feature set uses {listing(unused)}. To change that, edit default_feature_sets in the dataset YAML."
            )
        print(f"{declared.title}: {len(grid.pairs) - 1} studies, by {metric_title(trainer.metric_name)} over {folds}")
        header = partial(header_of, project, declared, tables, grid.key, trainer.metric_name)
        mirror = LiveMirror(project.home, lambda: (header(), owner_of(project)))
        printer = Progress(trainer.metric_name)

        def progress(studies: list[Study]) -> None:
            mirror(studies)
            printer(studies)

        with closing(mirror):
            found = search(runner, grid, trainer.settings, started, progress)
    _prune(runner)
    trials = sum(len(study.trials) for study in found.result.studies)
    print(f"{trials} trials in {found.seconds:.1f} s: {runner.fitted} fits made, {runner.reused} reused")
    return found
