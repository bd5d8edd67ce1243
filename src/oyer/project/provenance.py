"""The hashes and commit that tie a model to what it was made from, and to its project."""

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


def header_of(project: Project, declared: Declaration, tables: Tables, search_key: str) -> Header:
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
    settings = project.params.tune.model_dump(exclude={"workers", "scheduler", "metric", "folds"})
    params = {"dataset": declared.title, "seed": project.params.seed} | settings
    return Header(declared, search_key, params, lineage, tables.schema.kinds, len(tables.splits["train"]))


def owner_of(project: Project) -> "Owner":
    from oyer.tracking.ownership import Owner

    def made(tags: Mapping[str, str]) -> bool:
        copied = project.read("registry/champion/version.json").get("tags", {}).get("oyer.key", "")
        is_here = tags.get("oyer.project") == digest(str(project.home)) or tags.get("oyer.key") == copied
        return is_here or has_commit(project, tags.get("mlflow.source.git.commit", ""))

    return Owner(project.read(RECORD).get("id"), made)
