"""A model's answers for some labelled rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from oyer.evaluation.metrics import Answers, Metric
from oyer.evaluation.resampling import Resampler
from oyer.schema.task import Task

Table = list[dict[str, Any]]


@dataclass(frozen=True)
class Tested:
    """`rows` are clean. Those that share one of `units` are not independent."""

    rows: pd.DataFrame
    task: Task
    answers: Answers
    metric: Metric
    weights: np.ndarray
    units: np.ndarray
    seed: int

    @cached_property
    def truth(self) -> np.ndarray:
        return self.task.encode(self.rows[self.task.target])

    def __getitem__(self, some: np.ndarray) -> "Tested":
        rows = self.rows[[self.task.target]][some]
        return Tested(rows, self.task, self.answers[some], self.metric, self.weights[some], self.units[some], self.seed)

    def score(self, metric: Metric | None = None) -> float:
        return (metric or self.metric).score(self.task, self.truth, self.answers, self.weights)

    def resampler(self, metric: Metric | None = None) -> Resampler:
        return Resampler(metric or self.metric, self.task, self.truth, self.units, self.seed, self.weights)


def records(**columns: Any) -> Table:
    return [{str(key): value for key, value in row.items()} for row in pd.DataFrame(columns).to_dict("records")]
