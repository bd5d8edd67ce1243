"""The one object that answers: cleaning, features, models, calibration, threshold and label names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oyer.data.cleaning import select_columns
from oyer.data.dataset import Dataset, Part
from oyer.evaluation.calibration import Calibration, Decision
from oyer.evaluation.metrics import Answers
from oyer.families.model import Model
from oyer.features.encoder import Encoder, Matrix, model_input
from oyer.features.rows import Rows, prepare

BATCH = 20_000


@dataclass(frozen=True)
class Member:
    weight: float
    encoders: tuple[Encoder, ...]
    model: Model
    calibration: Calibration


@dataclass(frozen=True)
class Predictor:
    dataset: Dataset
    members: tuple[Member, ...]
    decision: Decision

    @property
    def parts(self) -> list[Part]:
        return [encoder.part for member in self.members for encoder in member.encoders]

    @property
    def columns(self) -> list[str]:
        used = {name for part in self.parts for name in part.columns}
        return [name for name in self.dataset.columns if name in used]

    def prepare(self, records: pd.DataFrame) -> Rows:
        if not set(self.columns) <= set(records.columns):
            records = select_columns(records, self.columns, "The input")
        return prepare(records, self.dataset, self.parts)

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
        return self.decision.answers(values if self.decision.task.kind == "regression" else values.round(9))

    def predict(self, records: pd.DataFrame) -> pd.DataFrame:
        """Each raw record's `label` and, for a classifier, a `probability_CLASS` for each class."""
        task = self.decision.task
        answers = self.answer(self.prepare(records))
        probabilities = {f"probability_{name}": answers.values[:, i] for i, name in enumerate(task.classes)}
        return pd.DataFrame({"label": task.decode(answers.choices), **probabilities}, index=records.index)
