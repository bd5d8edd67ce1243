"""A project's settings and tables as a Trainer."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oyer.archive import loads
from oyer.datasets.cleaning import Tables, weights_of
from oyer.datasets.declaration import Declaration, File
from oyer.datasets.download import download
from oyer.encoders.rows import Vectors
from oyer.encoders.sets import FeatureSets
from oyer.errors import UserError
from oyer.predictor.predictor import Predictor
from oyer.project import origin
from oyer.project.folder import Project
from oyer.readers.vectors import read_vectors
from oyer.search.monotone import signs_of
from oyer.search.plugins import Plugins, load_plugins
from oyer.search.records import model_path
from oyer.search.trainer import Trainer


def make_trainer(
    project: Project, declared: Declaration, tables: Tables, plugins: Plugins, vectors: pd.DataFrame | None = None
) -> Trainer:
    """It reads and writes no file."""
    tune = project.params.tune
    return Trainer(
        tables.splits["train"],
        tables.task,
        FeatureSets(tables.schema, declared.feature_sets, {*declared.columns, *declared.optional, *plugins.columns}),
        declared,
        tune.model_copy(update={"metric": tune.metric or declared.metric, "feature_sets": project.feature_sets}),
        project.params.seed,
        plugins,
        Vectors.of(vectors) if vectors is not None and len(vectors) else None,
        weights_of(tables.splits["train"], declared),
        signs_of(declared.monotone, tables.schema, tables.task, list(declared.columns)),
    )


def read_predictor(project: Project, key: str | None, folder: Path | None = None) -> Predictor:
    """One of the last search's models. It may hold code only if the project has plug-ins."""
    if not (path := model_path(folder or project.models, key)).exists():
        raise UserError(f"{path} is missing, or is from an earlier Oyer. Run `dvc repro`.")
    predictor: Predictor = loads(path.read_bytes(), code=bool(project.params.plugins))
    return predictor


def with_vectors(trainer: Trainer, project: Project, file: File | None = None) -> Trainer:
    """With these word vectors, or else any that the search needs, read from where they are."""
    if (file := file or origin.vectors(project, project.root)) is None:
        return trainer
    path = download(file.url, file.checksum, "vectors") if file.url else project.root / file.path
    return replace(trainer, vectors=Vectors.of(read_vectors(path)))


def project_trainer(project: Project, declared: Declaration, tables: Tables) -> Trainer:
    """With the project's word vectors, plug-ins and finished fits."""
    vectors = pd.read_parquet(project.clean / "vectors.parquet")
    trainer = make_trainer(project, declared, tables, load_plugins(project.plugin_paths), vectors)
    return replace(trainer, cache=project.home / ".oyer" / "fits", scratch=project.root / ".oyer" / "scratch")
