"""The champion's answers for a file of new rows, a batch at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oyer.datasets.cleaning import example_ids
from oyer.datasets.declaration import ID
from oyer.datasets.reading import layout_of, stream_new_rows
from oyer.errors import UserError
from oyer.predictor.answering import Troubles
from oyer.project.folder import Project
from oyer.project.provenance import git
from oyer.project.versions import Registered, open_registry
from oyer.report.spreadsheet import write_csv
from oyer.schema.column import Spelling
from oyer.storage import file_digest, replacing, write_text


def write_answers(
    project: Project, source: Path, out: Path, spelling: Spelling, encoding: str | None, sheet: str | None
) -> tuple[str, int, Troubles]:
    """Return the version that answered, the number of rows, and their troubles.

    `out` may be replaced only while it is, to the byte, a file that this project wrote.
    """
    written = project.home / ".oyer" / "answers"
    if not source.exists():
        raise UserError(f"{source} does not exist. Check the path.")
    if out.is_dir():
        raise UserError(f"--out is {out}, which is a folder. Give a file's name.")
    if out.is_file() and out.stat().st_size and (out.samefile(source) or not (written / file_digest(out)).exists()):
        raise UserError(f"{out} exists and is not as `oyer predict` wrote it, so it stays. Give another --out.")
    with open_registry(project) as registry:
        model = Registered(project, registry, registry.version("champion"))
    declared, troubles = project.declared, Counter[tuple[str, str]]()
    usual = declared.encoding or project.read("data/clean/cleaning.json").get("train", {}).get("encoding")
    layout = replace(layout_of(declared), encoding=encoding, sheet=sheet, likely_encoding=usual)

    def answers() -> Iterator[pd.DataFrame]:
        rows = 0
        for batch in stream_new_rows(declared, source, layout):
            batch = batch.set_axis(range(rows, rows := rows + len(batch)))
            found, more = model.respond(batch, source, spelling)
            troubles.update(more)
            yield pd.concat([example_ids(batch, declared.id).rename(ID), found], axis=1)

    _keep_out_of_git(out.resolve(), project.home)
    with replacing(out) as partial:
        rows = write_csv(partial, answers())
        write_text(written / file_digest(partial), "")
    return model.version, rows, troubles


def _keep_out_of_git(path: Path, home: Path) -> None:
    if path.is_relative_to(home) and git(home, "check-ignore", str(path)) is None:
        top, excluded = git(home, "rev-parse", "--show-toplevel"), git(home, "rev-parse", "--git-path", "info/exclude")
        if top and excluded:
            (home / excluded).parent.mkdir(exist_ok=True)
            with (home / excluded).open("a", encoding="utf-8") as file:
                file.write("\n/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.relative_to(top).as_posix()) + "\n")
