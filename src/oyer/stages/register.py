"""Mirrors the search in MLflow, registers the winner, and decides who holds @champion."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from oyer.search.records import SearchResult, model_path
from oyer.stages.clean import read_clean, read_dataset
from oyer.stages.contest import Contest, checked
from oyer.stages.project import Project
from oyer.stages.provenance import provenance
from oyer.storage import FORMAT, write_json
from oyer.tracking.packaging import Packager
from oyer.tracking.registry import Registry
from oyer.tracking.runs import Mirror
from oyer.tracking.store import open_store

CHECKED_ROWS = 200


def run(project: Project) -> None:
    dataset, result = read_dataset(project), SearchResult.load(project.models)
    train, winner = read_clean(project, "train"), result.winner
    assert winner.model and winner.candidate
    with tempfile.TemporaryDirectory() as workspace, ExitStack() as stack:
        packager = Packager(dataset, Path(workspace))
        rows = train.sample(min(len(train), CHECKED_ROWS), random_state=0)
        with checked(packager, model_path(project.models, winner.model), winner.candidate, rows):
            store = stack.enter_context(open_store(project.home, writing=True))
            mirror = Mirror(store, dataset, result, project.models, packager, provenance(project), len(train))
            settings = project.params.tune.model_dump(exclude={"workers", "scheduler", "metric", "folds"})
            run_id, studies = mirror.log({"dataset": dataset.title, "seed": result.seed} | settings)
        contest = Contest(project, mirror, Registry(store, dataset.name), rows, run_id)
        contest.restore_champion()
        trial = "" if winner.best_trial is None else f" #{winner.best_trial}"
        version = contest.version(
            winner.model,
            winner.candidate,
            winner.cv[result.metric],
            studies[winner.name],
            winner.name + trial,
            " ".join(result.trials_behind(winner.candidate)),
        )
        print(contest.decide(version))
    record = {
        "format": FORMAT,
        "model": dataset.name,
        "version": str(version.version),
        "run_id": run_id,
        "studies": studies,
    }
    write_json(project.registration, record)
