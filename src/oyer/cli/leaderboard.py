"""Print the last run's leaderboard."""

from pathlib import Path

from oyer.cli.common import Add, project_option


def arguments(add: Add) -> None:
    project_option(add)


def run(project: Path) -> None:
    from oyer.project.folder import Project
    from oyer.report.terminal import format_leaderboard

    print(format_leaderboard(Project.open(project).reports / "leaderboard.csv").lstrip())
