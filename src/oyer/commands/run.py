"""`oyer run`: from a user's file to a finished project."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from oyer.commands.declare import Choices, decisions_text, declaration_text, declare
from oyer.commands.scaffold import check_folder, params_text, pipeline_text, template_files, write_project
from oyer.data.dataset import Split
from oyer.errors import UserError, listing, quote
from oyer.processes import environment
from oyer.stages.provenance import git

SOURCE = "data/source"


def run(
    train: Path,
    test: Path | None,
    eval: Path | None,
    out: Path,
    time_budget: float | None,
    seed: int,
    settings: list[str],
    dry_run: bool,
    **chosen: Any,
) -> None:
    given: dict[Split, Path | None] = {"train": train, "test": test, "eval": eval}
    paths = {split: path for split, path in given.items() if path}
    changes = {"seed": seed, "tune.time_budget": time_budget} | dict(map(_setting, settings))
    files, decisions = plan_project(paths, Choices(**chosen), out, changes)
    print(decisions)
    if dry_run:
        return
    if edited := write_project(out, files):
        print(f"Keeping your edits to {listing(edited)}.")
    print(f"\nThese decisions are in {out / 'dataset.yaml'}, and the data is now in {out / SOURCE}.")
    print(f"To change either, edit it there and run `dvc repro` in {out}.\n")
    run_project(out, quiet=False)


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key.strip(), yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise UserError(f"--set is {quote(text)}. Write it as KEY=VALUE, such as tune.families=[svm,knn].")


def plan_project(
    paths: dict[Split, Path], chosen: Choices, out: Path, settings: Mapping[str, Any]
) -> tuple[dict[str, str | Path], str]:
    """The project's files, and an account of the decisions. Nothing is written, so bad input leaves nothing."""
    check_folder(out)
    params = params_text({"dataset": "dataset.yaml", "source": SOURCE, **settings})
    content, tables = declare(paths, chosen, yaml.safe_load(params)["seed"])
    files = template_files(params) | {"dataset.yaml": declaration_text(content), "dvc.yaml": pipeline_text(SOURCE)}
    files |= {f"{SOURCE}/{file['path']}": paths[file["split"]] for file in content["files"]}
    return files, decisions_text(tables)


def run_project(out: Path, quiet: bool) -> None:
    """Only a new project is committed; after that its history is the user's."""
    if not (out / ".git").exists() and git(out, "init", "--quiet") is None:
        _dvc(out, "config", "--local", "core.no_scm", "true")
    is_new = (out / ".git").exists() and git(out, "rev-parse", "HEAD") is None
    if not (out / f"{SOURCE}.dvc").exists():
        _dvc(out, "add", SOURCE)
    if is_new:
        _commit(out, "Create the project")
    _dvc(out, "repro", quiet=quiet)
    if is_new:
        _commit(out, "Record the first run")


def _commit(out: Path, message: str) -> None:
    identity = [] if git(out, "config", "user.email") else ["-c", "user.name=Oyer", "-c", "user.email=oyer@localhost"]
    git(out, "add", "--all")
    git(out, *identity, "commit", "--quiet", "--message", message)


def _dvc(out: Path, *arguments: str, quiet: bool = True) -> None:
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    done = subprocess.run(command, cwd=out, env=environment(), capture_output=quiet, text=True, check=False)
    if done.returncode:
        cause = f":\n{done.stderr.strip()[-2000:]}\n" if quiet else " for the reason above. "
        raise UserError(f"The run stopped{cause}Mend that in {out}, and run `dvc repro` there.")
