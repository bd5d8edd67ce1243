"""Schema, encoders, models, calibration, decision and label names as one object."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from os import cpu_count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oyer.archive import Code, classes_in
from oyer.datasets.declaration import Part
from oyer.encoders.encoder import Encoder, model_input
from oyer.encoders.rows import Key, Rows
from oyer.encoders.sets import prepare
from oyer.encoders.text_model import TextModel
from oyer.errors import UserError
from oyer.evaluation.calibration import Calibration, Decision, values_of
from oyer.evaluation.metrics import Answers
from oyer.models.model import Model
from oyer.predictor.answering import PLAIN, UNKNOWN, Answering, Extras, Troubles
from oyer.predictor.intervals import Intervals
from oyer.predictor.reasons import Known, explain
from oyer.predictor.recall import Recall
from oyer.predictor.typical import Typical
from oyer.schema.column import Spelling
from oyer.schema.derived import derive
from oyer.schema.schema import Schema, troubles
from oyer.schema.task import Task

BATCH, LEAST_THREADED_ROWS, MOST_THREADS = 10_000, 1000, 4


@dataclass(frozen=True)
class Member:
    weight: float
    encoders: tuple[Encoder, ...]
    model: Model
    calibration: Calibration


@dataclass(frozen=True, repr=False)
class Predictor(Answering):
    """`schema` has only the columns that it needs. `levels` has the keys of each category's training values."""

    schema: Schema
    task: Task
    members: tuple[Member, ...]
    decision: Decision
    levels: Mapping[Key, np.ndarray]
    formulas: Mapping[str, Code]
    typical: Typical
    recall: Recall | None = None
    intervals: Intervals | None = None
    text_model: TextModel | None = None

    @cached_property
    def parts(self) -> list[Part]:
        found = [encoder.part for member in self.members for encoder in member.encoders]
        return list(dict.fromkeys([*found, *(self.recall.parts if self.recall else ())]))

    @cached_property
    def classes_held(self) -> set[str]:
        return classes_in([self.members, self.formulas, self.recall])

    @property
    def has_code(self) -> bool:
        return Code.__name__ in self.classes_held

    @property
    def needs(self) -> tuple[set[str], dict[str, Path]]:
        """The libraries and files of its text model, as far as it uses that."""
        uses = ("Embedding" in self.classes_held, "Tuned" in self.classes_held)
        return self.text_model.needs(*uses) if self.text_model else (set(), {})

    def respond(
        self,
        records: pd.DataFrame,
        where: object,
        spelling: Spelling | None = None,
        extras: Extras = PLAIN,
        strict: bool = False,
    ) -> tuple[pd.DataFrame, Troubles]:
        if extras.interval and not self.intervals:
            reason = "this trial's model has none" if self.task.kind == "regression" else "this model gives classes"
            raise UserError(f"An interval is for a regression's winner, and {reason}. Leave it out.")
        table, parsed = (self.schema.respelt(spelling) if spelling else self.schema).read(records, where, strict)
        table = derive(table, self.schema, self.formulas)
        rows, found = self.prepare(table), troubles(parsed)
        for key, known in () if strict else self.levels.items():
            if terms := rows.get(*key):
                is_new = known.take(known.searchsorted(terms.keys), mode="clip") != terms.keys
                found[key[1], UNKNOWN] = int((is_new & (terms.names != ""))[terms.counts.indices].sum())
        answers = self.answer(rows)
        columns = answers.columns(self.task)
        if extras.interval and self.intervals:
            columns |= self.intervals.around(rows, answers.choices, extras.interval, self.decision.floor)
        if extras.reasons:
            columns |= explain(self, table, rows, answers, extras.reasons)
        return pd.DataFrame(columns, index=records.index, copy=False), +found

    def prepare(self, table: pd.DataFrame, parts: list[Part] | None = None) -> Rows:
        """The row-wise work on a clean table, for all its parts or for these."""
        return prepare(table, self.schema, self.parts if parts is None else parts, self.text_model)

    def answer(self, rows: Rows) -> Answers:
        """A batch at a time, because encoded rows can be a hundred times the size of raw ones."""
        if len(rows) < LEAST_THREADED_ROWS or self.has_code or self.text_model:
            return Answers.join(list(map(self._answer, rows.batches(BATCH))))
        threads = min(cpu_count() or 1, MOST_THREADS)
        with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
            return Answers.join(list(pool.map(self._answer, rows.batches(min(BATCH, len(rows) // threads + 2)))))

    def _answer(self, rows: Rows) -> Answers:
        values = self.values(rows, {})
        values = self.recall.blended(rows, values) if self.recall else values
        # Rounding hides the last bits, in which a row alone and in a batch may differ.
        return self.decision.answers(values if self.task.kind == "regression" else values.round(9))

    @cached_property
    def _keys(self) -> list[list[Any]]:
        """For each member, its own key in Known and then those of its encoders."""
        found = [[(repr(e.key), frozenset(e.columns)) for e in member.encoders] for member in self.members]
        return [[(place, frozenset().union(*(key[1] for key in keys))), *keys] for place, keys in enumerate(found)]

    def values(self, rows: Rows, known: Known) -> np.ndarray:
        """The models' probabilities or values. Work that is `known` is not repeated, and new work is added to it."""
        if not len(rows):
            return np.zeros((0, len(self.decision.cutoffs)))
        for member, (own, *keys) in zip(self.members, self._keys, strict=True):
            if own not in known:
                known |= {
                    key: e.transform(rows) for key, e in zip(keys, member.encoders, strict=True) if key not in known
                }
                matrix = model_input([known[key] for key in keys], member.model.style, len(rows))
                known[own] = member.weight * member.calibration.logits(member.model.scores(matrix))
        return values_of(self.task, np.asarray(sum(known[own] for own, *_ in self._keys)))
