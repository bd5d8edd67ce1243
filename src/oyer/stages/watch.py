"""Shows DVC what it cannot see by itself: the user's files, Oyer's code, and the state of the MLflow store.

It runs every time and writes small files that the other stages depend on, so it imports nothing heavy.
"""

import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from oyer.stages.origin import is_generated, origin, vectors
from oyer.stages.project import Project
from oyer.storage import code_digest, digest, file_digest, read_json, write_json
from oyer.tracking.location import holdings

CODE = {
    "clean": ("data/*.py", "data/readers/*.py", "stages/clean.py"),
    "tune": ("features/*.py", "families/*.py", "evaluation/*.py", "search/*.py", "predictor.py", "stages/tune.py"),
    "evaluate": ("evaluation/*.py", "search/*.py", "reporting/tables.py", "stages/evaluate.py", "stages/leaks.py"),
    "report": ("reporting/*.*", "stages/report.py"),
}


def run(project: Project) -> None:
    folder = project.root / ".oyer" / "watch"
    before = {path.stem: read_json(path) for path in folder.glob("*.json")}
    marks: dict[str, Any] = {stage: {"code": code_digest(*patterns)} for stage, patterns in CODE.items()}
    marks["fetch"] = _sources(project, before.get("fetch", {}))
    marks["clean"]["declaration"] = digest(project.declared.model_dump(mode="json"))
    marks["tune"]["feature_sets"] = project.feature_sets
    # A mark changes only when the store has lost step with the files, not when the pipeline itself writes to it.
    registered, predicted = _read(project.registration), _read(project.predictions / "champion.json")
    whole, champion = holdings(project.home, registered["model"], registered["run_id"]) if registered else (True, None)
    for stage, in_step in {"register": whole, "predict": champion == predicted.get("version")}.items():
        marks[stage] = before[stage] if in_step and stage in before else {"mark": secrets.token_hex(8)}
    for stage, mark in marks.items():
        write_json(folder / f"{stage}.json", mark)


def _read(path: Path) -> dict[str, Any]:
    return dict(read_json(path)) if path.exists() else {}


def _sources(project: Project, before: dict[str, Any]) -> dict[str, Any]:
    params = project.params
    declared = project.declared.model_dump(mode="json", include={"name", "url", "files", "pattern", "deal", "vectors"})
    settings = digest(declared, params.source, params.vectors, code_digest("data/sample.py", "stages/fetch.py"))
    # A clone that pulled the raw data need not have the folder that it first came from.
    if params.source and not project.find(params.source).exists() and before.get("settings") == settings:
        return before
    if is_generated(project):
        wanted = vectors(project, project.raw)
        paths = [Path(wanted.path)] if wanted and params.vectors and not wanted.url else []
    else:
        found = origin(project)
        wanted, paths = found.vectors, found.local_paths
    with ThreadPoolExecutor() as threads:
        content = digest([path.name for path in paths], list(threads.map(file_digest, paths)))
    return {"settings": settings, "vectors": wanted is not None, "content": content}
