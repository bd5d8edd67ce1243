"""Trace a version to its trial, folds, data and commit; exit 1 if they differ now."""

from pathlib import Path

from oyer.cli.common import Add, project_option


def arguments(add: Add) -> None:
    add("version", nargs="?", default="champion", metavar="VERSION", help="a number or an alias (default: champion)")
    project_option(add)


def run(project: Path, version: str) -> int:
    from oyer.project.folder import Project
    from oyer.project.lineage import trace

    account, matches = trace(Project.open(project), version)
    print(account)
    return int(not matches)
