"""Puts the raw files, unchanged, in data/raw, with a manifest of what they are."""

import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tqdm import tqdm

from oyer.datasets.declaration import File
from oyer.datasets.download import download, matches
from oyer.datasets.hub import copy_files
from oyer.datasets.sample import write_sample
from oyer.project.folder import Project
from oyer.project.origin import Origin, is_generated, origin
from oyer.storage import digest, file_digest, replacing, write_json


def run(project: Project) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        generated = Path(temporary) if is_generated(project) else None
        if generated:
            write_sample(generated)
        manifest = _gather(origin(project, generated), project.raw)
    if project.params.embeddings:
        manifest["text_model"] = _text_model(project)
    write_json(project.raw / "manifest.json", {"dataset": project.declared.title} | manifest)
    files = len(manifest["files"])
    print(f"{project.declared.title}: {files:,} raw file{'s' * (files != 1)}")


def _text_model(project: Project) -> dict[str, str]:
    from oyer.project.training import wanted_text_model

    model = wanted_text_model(project)
    assert model
    copy_files(model.files, project.raw)
    return {"name": model.name, "revision": model.revision, "key": model.key, "title": model.title}


def _gather(found: Origin, raw: Path) -> dict[str, Any]:
    def fetch(file: File, setting: str = "source") -> dict[str, Any]:
        path = download(file.url, file.checksum, setting) if file.url else found.folder / file.path
        outside = Path(file.path).is_absolute() or ".." in Path(file.path).parts
        name = f"{digest(file.path)[:8]}/{Path(file.path).name}" if outside else file.path
        with replacing(raw / name) as copy:
            shutil.copyfile(path, copy)
        checksum = f"sha256:{file_digest(raw / name)}"
        published = file.checksum in (None, checksum) or matches(path, file.checksum or checksum)
        return {
            "path": name,
            "split": file.split,
            "column": file.column,
            "sheet": file.sheet,
            "checksum": checksum,
            "as_published": published,
        }

    # The first file goes alone, so that a missing network fails once and not for every file.
    files = [fetch(file) for file in found.files[:1]]
    threads = ThreadPoolExecutor(4)
    try:
        rest = threads.map(fetch, found.files[1:])
        files += tqdm(rest, "Files", len(found.files), initial=1, leave=False, disable=not sys.stderr.isatty())
    finally:
        threads.shutdown(cancel_futures=True)
    vectors = fetch(found.vectors, "vectors") if found.vectors else None
    return {"files": files, "vectors": vectors}
