"""Give @champion back to the version that had it before, and keep it so."""

from pathlib import Path

from oyer.cli import promote
from oyer.cli.common import Add, project_option


def arguments(add: Add) -> None:
    project_option(add)


def run(project: Path) -> None:
    promote.run(project, None)
