"""The hashes and commit that tie a model to what it was made from, and to its project."""

import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import Declaration
from oyer.project.folder import RECORD, Project
from oyer.storage import digest, file_digest, read_json
from oyer.tracking.header import Header

if TYPE_CHECKING:
    from oyer.tracking.ownership import Owner


def git(folder: Path, *arguments: str) -> str | None:
    """The command's output; None if it fails, or there is no git."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.strip()


def has_commit(project: Project, commit: str) -> bool:
    return commit.isalnum() and git(project.home, "cat-file", "-t", commit) == "commit"


def raw_hash(project: Project) -> str:
    """The training files as they are on disk."""
    files = read_json(project.raw / "manifest.json")["files"]
    return digest([file_digest(project.raw / file["path"]) for file in files if file["split"] == "train"])


def clean_hash(project: Project) -> str:
    return file_digest(project.clean / "train.parquet")[:16]


def header_of(project: Project, declared: Declaration, tables: Tables, search_key: str, metric: str) -> Header:
    from oyer.report.card import as_text
    from oyer.report.summary import question_text

    edited = git(
        project.root, "--no-optional-locks", "status", "--porcelain", "-uno", "--", ".", ":!dvc.lock", ":!reports"
    )
    lineage = {
        "oyer.raw_hash": raw_hash(project),
        "oyer.clean_hash": clean_hash(project),
        "mlflow.source.git.commit": git(project.home, "rev-parse", "HEAD") or "none",
        "oyer.uncommitted_edits": str(bool(edited)).lower(),
        "oyer.project": digest(str(project.home)),
    }
    if text_model := project.read("data/raw/manifest.json").get("text_model"):
        lineage["oyer.text_model"] = text_model["title"]
    params, tune, rows = project.params, project.params.tune, len(tables.splits["train"])
    settings = tune.model_dump(exclude={"workers", "scheduler", "metric", "folds"})
    settings |= {"feature_sets": project.feature_sets, "trials": tune.trials or "scheduled"}
    settings |= params.model_dump(include={"seed", "source", "vectors", "embeddings", "plugins"})
    settings |= {"drop.columns": params.drop.columns, "drop.words": params.drop.words, "dataset": declared.title}
    about = f"{declared.title} predicts {question_text(tables.task)}. Oyer makes its runs and versions."
    used = {key: _plain(value) for key, value in settings.items()}
    return Header(declared, as_text(about), metric, search_key, used, lineage, tables.schema.kinds, rows)


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return json.dumps(value) if value else "none"
    return (", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)) or "none"


def owner_of(project: Project) -> "Owner":
    from oyer.tracking.ownership import Owner

    def made(tags: Mapping[str, str]) -> bool:
        copied = project.read("registry/champion/version.json").get("tags", {}).get("oyer.key", "")
        is_here = tags.get("oyer.project") == digest(str(project.home)) or tags.get("oyer.key") == copied
        return is_here or has_commit(project, tags.get("mlflow.source.git.commit", ""))

    return Owner(project.read(RECORD).get("id"), made)
