"""What the monitor keeps of a file that it reads in batches."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from oyer.datasets.cleaning import GROUP, read_weights
from oyer.datasets.declaration import Meaning
from oyer.diagnosis.monitoring import MOST_ROWS
from oyer.evaluation.metrics import Answers
from oyer.predictor.answering import Answering
from oyer.readers.names import match_names, select_columns
from oyer.schema.column import Spelling
from oyer.schema.labels import check_test_labels, read_labels, read_targets, respell
from oyer.schema.schema import Schema, UnreadableError, learn_columns, parse_column
from oyer.schema.task import Task

DRAW = "(draw)"


@dataclass
class Seen:
    """Each version's answers, the labels with their weights, and a clean sample. Rows are known by their number.

    `unreadable` are the columns that hold something else than they did. The models get gaps for them.
    """

    meaning: Meaning
    task: Task
    schema: Schema
    models: Mapping[str, Answering]
    where: object
    spelling: Spelling
    answers: dict[str, list[Answers]] = field(default_factory=dict)
    labels: list[pd.DataFrame] = field(default_factory=list)
    sample: pd.DataFrame = field(default_factory=pd.DataFrame)
    unreadable: set[str] = field(default_factory=set)
    rows: int = 0

    def add(self, cells: pd.DataFrame) -> None:
        # The rows of lowest draw are a fair sample of all the batches.
        draws = pd.Series(np.random.default_rng(self.rows).random(len(cells)), cells.index)
        drawn = draws[draws < (self.sample[DRAW].max() if len(self.sample) == MOST_ROWS else 1)].nsmallest(MOST_ROWS)
        clean = self._clean(cells.loc[drawn.index]).assign(**{DRAW: drawn})
        self.sample = (pd.concat([self.sample, clean]) if self.rows else clean).nsmallest(MOST_ROWS, DRAW)
        cells = cells.assign(**{str(name): None for name in match_names(self.unreadable, cells).values()})
        self.rows += len(cells)
        if match_names([self.task.target], cells):
            self.labels.append(self._labels(cells))
        for version, model in self.models.items():
            found = model.respond(cells, self.where, self.spelling)[0]
            self.answers.setdefault(version, []).append(Answers.of(found, self.task))

    def _clean(self, cells: pd.DataFrame) -> pd.DataFrame:
        group = match_names(filter(None, [self.meaning.group]), cells)
        columns = self.schema.respelt(self.spelling).inputs | dict.fromkeys(group, GROUP)
        given, clean = select_columns(cells, columns, self.where), {}
        for name, column in columns.items():
            try:
                clean[name] = parse_column(given[name], column, self.where).values
            except UnreadableError:
                self.unreadable.add(name)
                clean[name] = parse_column(pd.Series(None, given.index, object), column, self.where).values
        return pd.DataFrame(clean, cells.index)

    def _labels(self, cells: pd.DataFrame) -> pd.DataFrame:
        meaning, task, where = self.meaning, self.task, self.where
        values = select_columns(cells, [task.target], where)
        if task.kind == "regression":
            spelling = meaning.spelling.model_copy(update=self.spelling.stated)
            column = learn_columns(values, {task.target: "number"}, spelling, where)[task.target]
            labels = read_targets(values[task.target], column, where).dropna()
        else:
            labels = read_labels(values[task.target], task.kind, meaning.labels).dropna()
        if task.has_one_label:
            check_test_labels(labels := respell(labels, task.classes), task.classes, where)
        has_weights = meaning.weight and match_names([meaning.weight], cells) and len(labels)
        weights = read_weights(cells.loc[labels.index], meaning, where) if has_weights else 1.0
        return pd.DataFrame({"label": labels, "weight": weights})
