"""The hashes and commit that tie a model to what it was made from."""

import subprocess
from pathlib import Path

from oyer.stages.project import Project
from oyer.storage import digest, file_digest, read_json


def git(folder: Path, *arguments: str) -> str | None:
    """The command's output; None if it fails, or there is no git."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return None
    return None if done.returncode else done.stdout.strip()


def raw_hash(project: Project) -> str:
    """The training files as they are on disk."""
    files = read_json(project.raw / "manifest.json")["files"]
    return digest([file_digest(project.raw / file["path"]) for file in files if file["split"] == "train"])


def clean_hash(project: Project) -> str:
    return file_digest(project.clean / "train.parquet")[:16]


def provenance(project: Project) -> dict[str, str]:
    edited = git(project.root, "status", "--porcelain", "--untracked-files=no", "--", ".", ":!dvc.lock", ":!reports")
    return {
        "oyer.raw_hash": raw_hash(project),
        "oyer.clean_hash": clean_hash(project),
        "mlflow.source.git.commit": git(project.home, "rev-parse", "HEAD") or "none",
        "oyer.uncommitted_edits": str(bool(edited)).lower(),
        "oyer.project": digest(str(project.home)),
    }
