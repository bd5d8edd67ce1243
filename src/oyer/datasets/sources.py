"""Where a dataset's raw files are, and which split each belongs to."""

from itertools import cycle
from pathlib import Path

from oyer.datasets.declaration import File, Source
from oyer.errors import UserError, listing

# The encoder that needs word vectors, and their default.
WORD_VECTORS = "glove"
GLOVE = File(
    path="glove-wiki-gigaword-50.gz",
    url="https://github.com/RaRe-Technologies/gensim-data/releases/download/glove-wiki-gigaword-50/"
    "glove-wiki-gigaword-50.gz",
    checksum="md5:c289bc5d7f2f02c6dc9f2f9b67641813",
)


def dealt(source: Source, files: list[File]) -> list[File]:
    """Files that name no split take theirs from `deal`, in turn."""
    turns = cycle(source.deal)
    return [file if file.split else file.model_copy(update={"split": next(turns)}) for file in files]


def local_files(source: Source, folder: Path) -> list[File]:
    """The dataset's files as the folder has them: all that match `pattern`, or else the declared ones."""
    if not folder.is_dir():
        raise UserError(f"source is {folder}, which is not a folder. Give the folder that holds the raw files.")
    if source.pattern:
        declared = {file.path: file for file in source.files}
        names = [path.relative_to(folder).as_posix() for path in matching(folder, source.pattern)]
        return dealt(source, [declared.get(name, File(path=name)) for name in names])
    found = []
    for file in source.files:
        names = [file.path, *file.also]
        if name := next((name for name in names if (folder / name).is_file()), None):
            found.append(file.model_copy(update={"path": name}))
        elif not file.optional:
            raise UserError(f"{folder} has no file {listing(names)}. Add it, or correct `source` or the dataset YAML.")
    return dealt(source, found)


def matching(folder: Path, pattern: str) -> list[Path]:
    """Visible files at any depth whose names match in any letter case, in name order."""
    paths = [path for path in folder.rglob("[!.]*") if path.is_file() and Path(path.name.lower()).match(pattern)]
    if not paths:
        raise UserError(f"{folder} holds no {pattern} file. Give the folder that holds the raw files.")
    return sorted(paths, key=lambda path: (path.name, path))
