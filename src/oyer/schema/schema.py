"""The frozen meaning of a table's columns, learned once from its training rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from oyer.errors import UserError, listing, quote
from oyer.readers.frame import check_cells
from oyer.readers.names import select_columns
from oyer.schema import UNUSED, get_kind, kind_names
from oyer.schema.column import Column, Spelling
from oyer.schema.kind import AmbiguousError, Parsed, Sample
from oyer.schema.number import runs_high

READINGS = {
    "decimal": "has a mark that may be for decimals or thousands. Give --decimal as '.' or ','",
    "dates": "may have the day or the month first. Give --dates as day-first or month-first",
}
MOST_UNREADABLE = 0.25
# Arrow does most of the work on a long column, and lets other threads run meanwhile.
THREADS, LEAST_THREADED_ROWS = 2, 50_000


class UnreadableError(UserError):
    """A column holds something else than its kind."""


def guess_kinds(frame: pd.DataFrame) -> dict[str, str]:
    ranked = sorted(kind_names(), key=lambda name: get_kind(name).rank)

    def guess(values: pd.Series, kinds: Iterable[str]) -> str:
        sample = Sample.of(values)
        return next(name for name in kinds if get_kind(name).recognise(sample))

    kinds = {name: guess(frame[name], ranked) for name in frame}
    if set(kinds.values()) <= set(UNUSED):
        # A table is not all names: its only column of numbers is a measurement, however evenly it rises.
        others = [name for name in ranked if name != "identifier"]
        kinds |= {name: "number" for name in frame if guess(frame[name], others) == "number"}
    return kinds


@contextmanager
def _naming(name: str, where: object) -> Iterator[None]:
    try:
        yield
    except AmbiguousError as error:
        advice = f"{READINGS[error.setting]}, or set spelling.{error.setting} in the dataset YAML."
        raise UserError(f"{where}, column {quote(name)}: {quote(error.value)} {advice}") from None


def learn_columns(frame: pd.DataFrame, kinds: Mapping[str, str], stated: Spelling, where: object) -> dict[str, Column]:
    """What the user states wins. A column that does not show its spelling takes that of the others, if they agree."""
    samples = {name: Sample.of(frame[name]) for name in kinds}

    def learn(name: str, given: Mapping[str, object]) -> Column:
        return get_kind(kinds[name]).learn(samples[name], Column.model_validate({"kind": kinds[name], **given}))

    own: dict[str, Column] = {}
    for name in kinds:
        try:
            own[name] = learn(name, stated.stated)
        except AmbiguousError:
            continue
    shown = {key: {getattr(column, key) for column in own.values()} - {None} for key in READINGS}
    agreed = {key: found.pop() for key, found in shown.items() if len(found) == 1}
    columns = {}
    for name in kinds:
        with _naming(name, where):
            column = own.get(name) or learn(name, agreed | stated.stated)
        columns[name] = column.model_copy(update=agreed | column.stated)
    return columns


def parse_column(values: pd.Series, column: Column, where: object, strict: bool = False) -> Parsed:
    """A few unreadable cells become gaps, unless `strict`. Many mean that the column is something else."""
    kind, name = get_kind(column.kind), str(values.name)
    check_cells(values, where)
    with _naming(name, where):
        parsed = kind.parse(values, column)
    lost = parsed.unreadable.total()
    if lost and not kind.lenient and (strict or lost > MOST_UNREADABLE * (pd.notna(parsed.values).sum() + lost)):
        order = f" that is {column.dates}" if column.kind == "date" and column.dates else ""
        raise UnreadableError(
            f"{where}, column {quote(name)}: cannot read {listing(parsed.unreadable, 3)} as a {column.kind}{order}. "
            "Correct the values or leave them empty, or change the column's kind or spelling."
        )
    return parsed


@dataclass(frozen=True)
class Schema:
    """The columns that a model may see, and the words that it may not."""

    columns: dict[str, Column]
    dropped_words: tuple[str, ...] = ()

    @property
    def kinds(self) -> dict[str, str]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def inputs(self) -> dict[str, Column]:
        """The columns that come from the user's rows."""
        return {name: column for name, column in self.columns.items() if column.inputs is None}

    def form(self, name: str) -> str | None:
        return get_kind(self.columns[name].kind).form

    def only(self, names: Iterable[str]) -> "Schema":
        """These columns, and those that they are derived from."""
        needed = {found for name in names for found in (name, *(self.columns[name].inputs or ()))}
        return replace(self, columns={name: column for name, column in self.columns.items() if name in needed})

    def respelt(self, spelling: Spelling) -> "Schema":
        """For a file whose user says that it is spelt otherwise than the training rows."""
        stated = spelling.stated | ({"thousands": True} if spelling.decimal else {})
        return replace(self, columns={name: column.model_copy(update=stated) for name, column in self.columns.items()})

    def measured(self, train: pd.DataFrame) -> "Schema":
        """With the size of the clean training values noted."""
        high = {name: runs_high(train[name].to_numpy()) for name in self.inputs if train[name].dtype == float}
        sized = {name: self.columns[name].model_copy(update={"thousands": found}) for name, found in high.items()}
        return replace(self, columns=self.columns | sized)

    def read(self, raw: pd.DataFrame, where: object, strict: bool = False) -> tuple[pd.DataFrame, dict[str, Parsed]]:
        """The clean table, and what parsing found in each column."""
        columns = [values for _, values in select_columns(raw, self.inputs, where).items()]
        given = self.inputs.values()
        with ThreadPoolExecutor(THREADS) as threads:
            each = threads.map if len(raw) > LEAST_THREADED_ROWS else map
            parsed = dict(
                zip(self.inputs, each(partial(parse_column, where=where, strict=strict), columns, given), strict=True)
            )
        return pd.DataFrame({name: found.values for name, found in parsed.items()}, raw.index, copy=False), parsed


def troubles(parsed: Mapping[str, Parsed]) -> Counter[tuple[str, str]]:
    """How many cells of each column had each kind of trouble, in words that end a sentence."""
    found = Counter[tuple[str, str]]()
    for name, column in parsed.items():
        found[name, "could not be read, and count as missing"] = column.unreadable.total()
        found[name, "have the other decimal mark than the training rows"] = column.odd.total()
    return +found
