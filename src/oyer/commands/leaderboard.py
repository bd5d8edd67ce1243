"""`oyer leaderboard`."""

from oyer.reporting.terminal import format_leaderboard
from oyer.stages.project import Project


def leaderboard(project: Project) -> None:
    print(format_leaderboard(project.reports / "leaderboard.csv").lstrip())
