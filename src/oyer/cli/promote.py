"""Make a version the champion, and keep it so."""

from pathlib import Path

from oyer.cli.common import Add, project_option


def arguments(add: Add) -> None:
    add("version", metavar="VERSION", help="a number, `challenger`, or a study of the last run as FAMILY/FEATURE_SET")
    add("--unpinned", action="store_true", help="let a later run's better winner take its place")
    project_option(add)


def run(project: Path, version: str | None, unpinned: bool = False) -> None:
    from oyer.project.folder import Project
    from oyer.project.publishing import promote

    opened = Project.open(project)
    number = promote(opened, version, not unpinned)
    until = "until a run finds a better one" if unpinned else "until you promote another"
    print(f"{opened.declared.name} version {number} is the @champion {until}.")
