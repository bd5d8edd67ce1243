"""`oyer predict`: the champion's answers for a file, a batch at a time."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from oyer.data.cleaning import clean_table, find_spelling, select_columns
from oyer.data.dataset import ID, Dataset
from oyer.data.readers import stream_new_rows
from oyer.data.tables import example_ids
from oyer.errors import UserError, quote
from oyer.reporting.spreadsheet import write_csv
from oyer.stages.project import Project
from oyer.tracking.loading import Loaded
from oyer.tracking.registry import Registry
from oyer.tracking.store import open_store


def load_champion(project: Project) -> tuple[Loaded, str]:
    """The model and its version."""
    with open_store(project.home) as store:
        version = Registry(store, project.declared.name).version("champion")
        return Loaded(f"models:/{version.name}/{version.version}"), str(version.version)


def answer(model: Loaded, dataset: Dataset, batches: Iterable[pd.DataFrame], where: object) -> Iterator[pd.DataFrame]:
    spelling, rows, lost = dataset.spelling, 0, Counter[str]()
    for batch in batches:
        batch = batch.set_axis(range(rows, rows := rows + len(batch)))
        columns = select_columns(batch, model.columns, where)
        spelling = find_spelling(columns, model.columns, spelling)
        table, changes = clean_table(columns, model.columns, spelling, where)
        lost += Counter({name: found.unreadable.total() for name, found in changes.items()})
        answers = model.predict(table)
        answers.insert(0, ID, example_ids(batch, dataset))
        yield answers
    for name, count in lost.items():
        print(f"oyer: {count:,} values of {quote(name)} could not be read, and count as missing.", file=sys.stderr)


def predict(project: Project, source: Path, out: Path) -> None:
    if not source.exists():
        raise UserError(f"{source} does not exist. Check the path.")
    if out.is_dir():
        raise UserError(f"--out is {out}, which is a folder. Give a file's name.")
    if out.is_file() and out.stat().st_size and (out.samefile(source) or not _holds_answers(out)):
        raise UserError(f"{out} exists and is not an earlier file of predictions, so it stays. Give another --out.")
    model, version = load_champion(project)
    rows = write_csv(out, answer(model, project.declared, stream_new_rows(project.declared, source), source))
    print(f"{project.declared.title}: version {version} wrote {rows:,} rows to {out}")


def _holds_answers(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100).startswith(f"{ID},label".encode())
