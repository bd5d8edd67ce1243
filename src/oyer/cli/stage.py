"""Run one step of the pipeline, as dvc.yaml does."""

from pathlib import Path

from oyer.cli.common import Add, guarded, project_option
from oyer.project import stages


def arguments(add: Add) -> None:
    add("name", choices=stages.STAGES)
    project_option(add)


def run(project: Path, name: str) -> int:
    from oyer.project.host import run_stage

    def here(stage: str) -> int:
        from oyer.project.folder import Project

        stages.run(stage, Project.open(project))
        return 0

    root = next(
        (path for path in [project.resolve(), *project.resolve().parents] if (path / "params.yaml").is_file()), None
    )
    return run_stage(root, name, here, guarded) if root else here(name)
