"""Check the champion against new rows: drift and, if they have labels, its score.

It trains nothing and moves no alias. It exits with 1 on an alarm."""

import textwrap
from pathlib import Path
from typing import Any

from oyer.cli.common import Add, project_option, reading_of, reading_options


def arguments(add: Add) -> None:
    add("source", type=Path, metavar="FILE", help="new rows, with or without the target")
    add("--version", action="append", default=[], dest="versions", metavar="V", help="score this version too")
    project_option(add)
    reading_options(add)


def run(project: Path, source: Path, versions: list[str], **options: Any) -> int:
    from oyer.project.folder import Project
    from oyer.project.monitoring import monitor
    from oyer.report.monitor import monitor_sentences

    content, page = monitor(Project.open(project), source, versions, reading_of(**options))
    print(textwrap.fill(" ".join(monitor_sentences(content)), 110, break_on_hyphens=False))
    print(f"The page is {page}.")
    return int(content["alarm"])
