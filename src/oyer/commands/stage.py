"""`oyer stage`: one step of the pipeline."""

import importlib
from pathlib import Path

from oyer.processes import exit_with_dvc
from oyer.search.warmup import warm_up
from oyer.stages.project import Project
from oyer.tracking.location import relocate


def open_project(folder: Path) -> Project:
    """Whichever command comes first in a moved project mends the store's paths."""
    project = Project.open(folder)
    relocate(project.home)
    return project


def stage(project: Project, name: str) -> None:
    exit_with_dvc()
    if name in ("tune", "evaluate") and project.params.tune.scheduler is None:
        warm_up()
    importlib.import_module(f"oyer.stages.{name}").run(project)
