"""What the stages that fit models share: the project's training problem, and workers to run it on."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from filelock import FileLock

from oyer.data.dataset import Dataset
from oyer.evaluation.metrics import metric_name
from oyer.features.sets import FeatureSet
from oyer.processes import release_memory
from oyer.search.executor import open_executor
from oyer.search.grid import chosen_families
from oyer.search.memory import affordable_workers
from oyer.search.problem import Problem
from oyer.search.runner import Runner
from oyer.stages.clean import read_clean
from oyer.stages.project import Project
from oyer.storage import array_digest, file_digest


def load_problem(
    project: Project,
    dataset: Dataset,
    feature_sets: Iterable[FeatureSet],
    train: pd.DataFrame | None = None,
    is_part: bool = False,
) -> Problem:
    """`train` saves reading the training table again or, if it `is_part` of the data, takes its place."""
    train = read_clean(project, "train") if train is None else train
    hashes = [pd.util.hash_pandas_object(train).to_numpy()] if is_part else None
    tune = project.params.tune
    problem = Problem.of(
        train,
        dataset,
        feature_sets,
        train_key=array_digest(hashes) if hashes else file_digest(project.clean / "train.parquet"),
        metric=metric_name(tune.metric or dataset.metric, dataset.task),
        folds=tune.folds,
        seed=project.params.seed,
        vectors=read_clean(project, "vectors"),
    )
    del train
    release_memory()
    return problem


@contextmanager
def open_runner(project: Project, problem: Problem, feature_sets: list[FeatureSet]) -> Iterator[Runner]:
    """`feature_sets` are those that will be fitted."""
    state, settings = project.root / ".oyer", project.params.tune
    workers = settings.workers or affordable_workers(problem, chosen_families(settings), feature_sets)
    settings = settings.model_copy(update={"workers": workers})
    with FileLock(state / "scratch.lock"), open_executor(problem, settings, state / "scratch") as executor:
        yield Runner(problem, executor, project.home / ".oyer" / "fits")
