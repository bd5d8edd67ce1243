"""Schema, encoders, models, calibration, decision and label names as one object."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.encoder import Encoder, Matrix, model_input
from oyer.encoders.rows import Key, Rows
from oyer.encoders.sets import prepare
from oyer.evaluation.calibration import Calibration, Decision
from oyer.evaluation.metrics import Answers
from oyer.families.model import Model
from oyer.predictor.answering import UNKNOWN, Answering, Troubles
from oyer.schema.column import Spelling
from oyer.schema.derived import Formula, derive
from oyer.schema.schema import Schema, troubles
from oyer.schema.task import Task

BATCH = 20_000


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
    formulas: Mapping[str, Formula]

    @property
    def parts(self) -> list[Part]:
        return [encoder.part for member in self.members for encoder in member.encoders]

    def respond(
        self, records: pd.DataFrame, where: object, spelling: Spelling | None = None, strict: bool = False
    ) -> tuple[pd.DataFrame, Troubles]:
        """If `strict`, a single unreadable cell is an error."""
        table, parsed = (self.schema.respelt(spelling) if spelling else self.schema).read(records, where, strict)
        rows, found = prepare(derive(table, self.schema, self.formulas), self.schema, self.parts), troubles(parsed)
        for key, known in () if strict else self.levels.items():
            terms = rows.get(*key)
            found[key[1], UNKNOWN] = int(terms.frequencies()[~np.isin(terms.keys, known) & (terms.names != "")].sum())
        answers = self.answer(rows)
        probabilities = {f"probability_{name}": answers.values[:, i] for i, name in enumerate(self.task.classes)}
        return pd.DataFrame({"label": self.task.decode(answers.choices), **probabilities}, index=records.index), +found

    def answer(self, rows: Rows) -> Answers:
        """A batch at a time, because encoded rows can be a hundred times the size of raw ones."""
        return Answers.join([self._answer(batch) for batch in rows.batches(BATCH)])

    def _answer(self, rows: Rows) -> Answers:
        blocks: dict[object, Matrix] = {}
        values = np.zeros((len(rows), len(self.decision.cutoffs)))
        for member in self.members if len(rows) else ():
            for encoder in member.encoders:
                if encoder.key not in blocks:
                    blocks[encoder.key] = encoder.transform(rows)
            matrix = model_input([blocks[encoder.key] for encoder in member.encoders], member.model.style, len(rows))
            values += member.weight * member.calibration.values(member.model.scores(matrix))
        # Rounding hides the last bits, in which a row alone and in a batch may differ.
        return self.decision.answers(values if self.task.kind == "regression" else values.round(9))
