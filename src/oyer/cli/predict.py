"""Write the champion's answers for new rows.

They are read as the training rows were. Use the options below for a file that is spelt otherwise."""

import sys
from pathlib import Path
from typing import Any

from oyer.cli.common import Add, project_option, reading_of, reading_options


def arguments(add: Add) -> None:
    add("source", type=Path, metavar="INPUT", help="a file or folder in any form that the training data could take")
    add(
        "--out", required=True, type=Path, metavar="FILE", help="a CSV file: example_id, label, a probability per class"
    )
    add("--reasons", type=int, default=0, metavar="N", help="add each row's N strongest columns or words, with effects")
    add("--interval", type=float, metavar="P", help="add a regression's `lower` and `upper` at this level, such as 0.9")
    project_option(add)
    reading_options(add)


def run(project: Path, source: Path, out: Path, reasons: int, interval: float | None, **options: Any) -> None:
    from oyer.predictor.answering import Extras, describe_troubles
    from oyer.project.answers import write_answers
    from oyer.project.folder import Project

    opened = Project.open(project)
    version, rows, troubles = write_answers(opened, source, out, reading_of(**options), Extras(reasons, interval))
    for message in describe_troubles(troubles):
        print(f"oyer: {message}", file=sys.stderr)
    print(f"{opened.declared.title}: version {version} wrote {rows:,} rows to {out}")
