"""Puts the raw files, unchanged, in data/raw, with a manifest of what they are."""

import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tqdm import tqdm

from oyer.data.dataset import File
from oyer.data.download import download, matches
from oyer.data.sample import write_sample
from oyer.stages.origin import is_generated, origin
from oyer.stages.project import Project
from oyer.storage import file_digest, replacing, write_json


def run(project: Project) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        generated = Path(temporary) if is_generated(project) else None
        if generated:
            write_sample(generated)
        found = origin(project, generated)

        def fetch(file: File, setting: str = "source") -> dict[str, Any]:
            path = download(file.url, file.checksum, setting) if file.url else found.folder / file.path
            outside = Path(file.path).is_absolute() or ".." in Path(file.path).parts
            name = f"{file.split or 'vectors'}/{Path(file.path).name}" if outside else file.path
            with replacing(project.raw / name) as copy:
                shutil.copyfile(path, copy)
            checksum = f"sha256:{file_digest(project.raw / name)}"
            published = file.checksum in (None, checksum) or matches(path, file.checksum or checksum)
            return {
                "path": name,
                "split": file.split,
                "column": file.column,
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
    write_json(project.raw / "manifest.json", {"dataset": project.declared.title, "files": files, "vectors": vectors})
    print(f"{project.declared.title}: {len(files):,} raw file{'s' * (len(files) != 1)}")
