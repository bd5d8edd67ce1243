"""What each mistake costs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from oyer.errors import UserError, choices, quote
from oyer.schema.labels import spellings
from oyer.schema.task import Task


def with_costs(task: Task, given: Mapping[str, Mapping[str, float]]) -> Task:
    """`given` is by true class and then by answer. Any other mistake costs 1, and a right answer nothing."""
    if not given:
        return task
    if not task.has_one_label:
        raise UserError(f"Costs need one class for each row, and this task is {task.kind}. Remove them.")

    def place(name: str) -> int:
        if (found := spellings([name], task.classes)[name]) not in task.classes:
            raise UserError(f"The costs have {quote(name)}, which is no class. {choices(name, task.classes)}")
        return task.classes.index(found)

    costs = 1 - np.eye(len(task.classes))
    for true, answers in given.items():
        for answer, cost in answers.items():
            costs[place(true), place(answer)] = cost
    return replace(task, costs=tuple(map(tuple, costs.tolist())))
