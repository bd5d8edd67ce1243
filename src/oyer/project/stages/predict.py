"""Writes the champion's answers for the eval rows and keeps a copy of it; and the winner's answers beside the truth."""

import numpy as np
import pandas as pd

from oyer.datasets.declaration import ID
from oyer.evaluation.metrics import Answers
from oyer.project.folder import Project
from oyer.project.publishing import eval_answers, publish
from oyer.project.tables import read_tables
from oyer.project.training import read_predictor
from oyer.project.versions import Registered, open_registry
from oyer.report.spreadsheet import write_csv
from oyer.schema.task import Task
from oyer.search.records import SearchResult


def run(project: Project) -> None:
    _write_winners_answers(project)
    with open_registry(project, writing=True) as registry:
        model = Registered(project, registry, registry.version("champion"))
        answers = eval_answers(project, model)
        publish(project, registry, model, answers)
    print(f"{project.declared.title}: version {model.version} wrote {len(answers):,} rows to predictions/eval.csv")


def _write_winners_answers(project: Project) -> None:
    tables, folder = read_tables(project, "train", "test")[1], project.root / "predictions"
    winner, test = read_predictor(project, SearchResult.load(project.models).winner.model), tables.splits["test"]
    write_csv(folder / "test.csv", [_beside(test, winner.answer(winner.prepare(test)), tables.task)])
    with np.load(project.models / "out-of-fold.npz") as stored:
        order = np.argsort(stored["rows"])
        rows, answers = tables.splits["train"].iloc[stored["rows"][order]], Answers(stored["values"], stored["choices"])
    write_csv(folder / "out-of-fold.csv", [_beside(rows, answers[order], tables.task)])


def _beside(rows: pd.DataFrame, answers: Answers, task: Task) -> pd.DataFrame:
    return pd.DataFrame({ID: rows[ID].array, "truth": rows[task.target].array, **answers.columns(task)})
