"""Loads models:/NAME@champion from the registry, and writes its answers for the eval rows."""

import shutil

from oyer.data.dataset import ID
from oyer.reporting.spreadsheet import write_csv
from oyer.stages.clean import read_clean, read_dataset
from oyer.stages.project import Project
from oyer.storage import FORMAT, write_json
from oyer.tracking.loading import Loaded
from oyer.tracking.registry import Registry
from oyer.tracking.store import open_store


def run(project: Project) -> None:
    dataset, rows = read_dataset(project), read_clean(project, "eval")
    uri = f"models:/{dataset.name}@champion"
    with open_store(project.home, writing=True) as store:
        registry = Registry(store, dataset.name)
        version = registry.version("champion")
        answers = Loaded(uri).predict(rows)
        # The record goes last, so a copy that has one is whole.
        copy = project.champion_copy
        (copy / "version.json").unlink(missing_ok=True)
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(registry.folder(version), copy / "model", ignore=shutil.ignore_patterns("__pycache__"))
        record = {"format": FORMAT, "model": dataset.name, "version": str(version.version)}
        details = {"tags": dict(version.tags), "card": version.description, "pinned": registry.is_pinned(version)}
        write_json(copy / "version.json", record | details)
    answers.insert(0, ID, rows[ID])
    (project.predictions / "champion.json").unlink(missing_ok=True)
    write_csv(project.predictions / "eval.csv", [answers[[ID, "label"]]])
    write_csv(project.predictions / "eval-probabilities.csv", [answers])
    write_json(project.predictions / "champion.json", record | {"uri": uri, "synthetic": dataset.synthetic})
    print(f"{dataset.title}: version {version.version} wrote {len(rows):,} rows to predictions/eval.csv")
