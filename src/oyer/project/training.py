"""A project's settings and tables as a Trainer."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oyer.archive import loads
from oyer.datasets.cleaning import Tables, weights_of
from oyer.datasets.declaration import Declaration, File
from oyer.datasets.download import download
from oyer.datasets.hub import TEXT_MODEL
from oyer.encoders.rows import Vectors
from oyer.encoders.sets import FeatureSets
from oyer.encoders.text_model import TextModel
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
    project: Project,
    declared: Declaration,
    tables: Tables,
    plugins: Plugins,
    vectors: pd.DataFrame | None = None,
    text_model: TextModel | None = None,
) -> Trainer:
    """It reads and writes no file."""
    tune, idle = project.params.tune, {*declared.columns, *declared.optional, *plugins.columns}
    return Trainer(
        tables.splits["train"],
        tables.task,
        FeatureSets(tables.schema, declared.feature_sets, idle, text_model),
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
    predictor: Predictor = loads(path.read_bytes(), bool(project.params.plugins), project.raw / TEXT_MODEL)
    return replace(predictor, text_model=project_text_model(project)) if predictor.text_model else predictor


def wanted_text_model(project: Project) -> TextModel | None:
    """The one that the settings name, from where it is."""
    if not (name := project.params.embeddings):
        return None
    if "text" not in project.declared.features.values():
        raise UserError("embeddings needs a column whose kind is text, and the data has none. Leave it out.")
    return TextModel.find(name, project.find(name))


def project_text_model(project: Project) -> TextModel | None:
    """The one among the raw files, with the vectors that it has already given."""
    if not (found := project.read("data/raw/manifest.json").get("text_model")):
        return None
    return TextModel(
        found["name"], found["revision"], found["key"], project.raw / TEXT_MODEL, project.home / ".oyer" / "vectors"
    )


def with_vectors(trainer: Trainer, project: Project, file: File | None = None) -> Trainer:
    """With these word vectors, or else any that the search needs, read from where they are."""
    if (file := file or origin.vectors(project, project.root)) is None:
        return trainer
    path = download(file.url, file.checksum, "vectors") if file.url else project.root / file.path
    return replace(trainer, vectors=Vectors.of(read_vectors(path)))


def project_trainer(project: Project, declared: Declaration, tables: Tables) -> Trainer:
    """With the project's word vectors, plug-ins and finished fits."""
    vectors = pd.read_parquet(project.clean / "vectors.parquet")
    trainer = make_trainer(
        project, declared, tables, load_plugins(project.plugin_paths), vectors, project_text_model(project)
    )
    return replace(trainer, cache=project.home / ".oyer" / "fits", scratch=project.root / ".oyer" / "scratch")
