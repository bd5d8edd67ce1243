"""The champion's answers for a file of new rows, a batch at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from oyer.datasets.cleaning import example_ids
from oyer.datasets.declaration import ID
from oyer.datasets.reading import layout_of, stream_new_rows
from oyer.errors import UserError
from oyer.predictor.answering import PLAIN, Extras, Troubles
from oyer.project.folder import Project
from oyer.project.provenance import git
from oyer.project.versions import Registered, open_registry
from oyer.report.spreadsheet import write_csv
from oyer.schema.column import Spelling
from oyer.storage import file_digest, replacing, write_text


@dataclass(frozen=True)
class Reading:
    """How a file of new rows differs from the training files."""

    spelling: Spelling = field(default_factory=Spelling)
    encoding: str | None = None
    sheet: str | None = None

    def batches(self, project: Project, source: Path) -> Iterator[pd.DataFrame]:
        """Its cells, with the rows numbered through."""
        if not source.exists():
            raise UserError(f"{source} does not exist. Check the path.")
        declared = project.declared
        usual = declared.encoding or project.read("data/clean/cleaning.json").get("train", {}).get("encoding")
        layout = replace(layout_of(declared), encoding=self.encoding, sheet=self.sheet, likely_encoding=usual)
        return _numbered(stream_new_rows(declared, source, layout))


def _numbered(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    rows = 0
    for batch in batches:
        yield batch.set_axis(range(rows, rows := rows + len(batch)))


def write_answers(
    project: Project, source: Path, out: Path, reading: Reading, extras: Extras = PLAIN
) -> tuple[str, int, Troubles]:
    """Return the version that answered, the number of rows, and their troubles.

    `out` may be replaced only while it is, to the byte, a file that this project wrote.
    """
    written = project.home / ".oyer" / "answers"
    batches = reading.batches(project, source)
    if out.is_dir():
        raise UserError(f"--out is {out}, which is a folder. Give a file's name.")
    if out.is_file() and out.stat().st_size and (out.samefile(source) or not (written / file_digest(out)).exists()):
        raise UserError(f"{out} exists and is not as `oyer predict` wrote it, so it stays. Give another --out.")
    with open_registry(project) as registry:
        model = Registered(project, registry, registry.version("champion"))
    declared, troubles = project.declared, Counter[tuple[str, str]]()

    def answers() -> Iterator[pd.DataFrame]:
        for batch in batches:
            found, more = model.respond(batch, source, reading.spelling, extras)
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
