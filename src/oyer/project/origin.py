"""Where a project's raw files and word vectors come from: a folder, a download or the generator."""

from dataclasses import dataclass
from pathlib import Path

from oyer.datasets.declaration import File
from oyer.datasets.sources import GLOVE, WORD_VECTORS, dealt, local_files
from oyer.errors import UserError
from oyer.project.folder import Project


@dataclass(frozen=True)
class Origin:
    """Each file has a `url`, or else its `path` is under `folder`."""

    folder: Path
    files: list[File]
    vectors: File | None

    @property
    def local_paths(self) -> list[Path]:
        return [self.folder / file.path for file in [*self.files, self.vectors] if file and not file.url]


def is_generated(project: Project) -> bool:
    return project.params.source is None and project.declared.synthetic and not project.declared.files


def origin(project: Project, generated: Path | None = None) -> Origin:
    dataset, source = project.declared, project.params.source
    folder = generated or (project.find(source) if source else project.declaration.parent)
    if source is None and dataset.files and all(file.url or dataset.url for file in dataset.files):
        files = dealt(dataset, [f.model_copy(update={"url": f.url or f"{dataset.url}{f.path}"}) for f in dataset.files])
    else:
        files = [file.model_copy(update={"url": None}) for file in local_files(dataset, folder)]
    return Origin(folder, files, vectors(project, folder))


def vectors(project: Project, folder: Path) -> File | None:
    """None unless a feature set needs them, so that nothing is downloaded in vain."""
    dataset, wanted = project.declared, project.params.vectors
    names = {name.strip() for union in project.feature_sets for name in [union, *union.split("+")]}
    encoders = {part.encoder for name in names for part in dataset.feature_sets.get(name, ())}
    if WORD_VECTORS not in encoders | (names - set(dataset.feature_sets)) or "text" not in dataset.features.values():
        return None
    if wanted is None:
        default = dataset.vectors or GLOVE
        return default.model_copy(update={"url": None}) if (folder / default.path).exists() else default
    return named_vectors(project)


def named_vectors(project: Project) -> File:
    wanted = str(project.params.vectors)
    if "://" in wanted:
        return File(path=Path(wanted.partition("?")[0]).name, url=wanted)
    if not project.find(wanted).is_file():
        raise UserError(f"vectors is {wanted}, which is not a file. Give the path or URL of word vectors, or null.")
    return File(path=str(project.find(wanted)))
