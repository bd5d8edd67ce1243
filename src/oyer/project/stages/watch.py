"""Shows DVC what it cannot see by itself: the user's files, the code and libraries, and the state of the MLflow store.

It runs every time and writes small files that the other stages depend on, so it imports nothing heavy.
"""

import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from oyer.datasets.hub import NEEDED, ONNX, TORCH
from oyer.errors import UserError
from oyer.project.folder import Project
from oyer.project.migrations.files import keep_test_rows
from oyer.project.origin import is_generated, origin, vectors
from oyer.search.fingerprint import code_fingerprint, imports_of, libraries
from oyer.storage import digest, file_digest, modules_defining, package_path, read_json, write_json
from oyer.tracking.holdings import holdings


def run(project: Project) -> None:
    project.check_question()
    keep_test_rows(project)
    folder = project.root / ".oyer" / "watch"
    before = {path.stem: read_json(path) for path in folder.glob("*.json")}
    families = [f"families.{name}" for name in modules_defining("families", "FAMILY")]
    sources = [path.read_text(encoding="utf-8") for path in project.plugin_paths]
    plugins = digest(sources, libraries(name for source in sources for name in imports_of(source)))
    marks: dict[str, Any] = {
        "fetch": _sources(project, before.get("fetch", {})),
        "clean": {
            "code": _code("clean"),
            "declaration": digest(project.declared.model_dump(mode="json")),
            "plugins": plugins,
        },
        "tune": {"code": _code("tune", *families), "feature_sets": project.feature_sets, "plugins": plugins},
        "evaluate": {"code": _code("evaluate"), "plugins": plugins},
        "report": {
            "code": _code("report"),
            "pages": digest(sorted(map(file_digest, package_path("report").glob("*.html")))),
        },
    }
    # A mark changes only when the store has lost step with the files, not when the pipeline itself writes to it.
    # The data's hash is there too, since dvc.yaml need not say that these stages read the test rows.
    data = digest(marks["fetch"].get("content"), marks["clean"])
    inputs = {"register": project.params.register_.all_rows and data, "predict": data}
    for stage, in_step in _store_is_in_step(project).items():
        mark = before[stage]["mark"] if in_step and stage in before else secrets.token_hex(8)
        marks[stage] = {"mark": mark, "inputs": inputs[stage]}
    for stage, mark in marks.items():
        write_json(folder / f"{stage}.json", mark)


def _code(stage: str, *more: str) -> str:
    return code_fingerprint(f"project.stages.{stage}", *more)


def _store_is_in_step(project: Project) -> dict[str, bool]:
    """A store that fails holds up no stage before `register`, which says why."""
    registered, predicted = project.read("registry/run.json"), project.read("predictions/champion.json")
    if registered.get("model") != project.declared.name:
        return {"register": not registered, "predict": not registered}
    try:
        whole, champion = holdings(project.home, registered["model"], registered["run_id"])
    except UserError:
        whole, champion = False, None
    return {"register": whole, "predict": champion == predicted.get("version")}


def _sources(project: Project, before: dict[str, Any]) -> dict[str, Any]:
    params = project.params
    declared = project.declared.model_dump(mode="json", include={"name", "url", "files", "pattern", "deal", "vectors"})
    settings = digest(declared, params.source, params.vectors, params.embeddings, _code("fetch"))
    # A clone that pulled the raw data need not have the folder that it first came from.
    if params.source and not project.find(params.source).exists() and before.get("settings") == settings:
        return before
    if is_generated(project):
        wanted = vectors(project, project.raw)
        paths = [Path(wanted.path)] if wanted and params.vectors and not wanted.url else []
    else:
        found = origin(project)
        wanted, paths = found.vectors, found.local_paths
    if params.embeddings:
        paths = [
            *paths,
            *filter(Path.is_file, (project.find(params.embeddings) / name for name in (*NEEDED, *ONNX, TORCH))),
        ]
    with ThreadPoolExecutor() as threads:
        content = digest([path.name for path in paths], list(threads.map(file_digest, paths)))
    return {"settings": settings, "vectors": wanted is not None, "content": content}
