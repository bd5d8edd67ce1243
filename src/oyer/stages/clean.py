"""Reads the raw files, and writes the clean train, test and eval tables."""

import pandas as pd

from oyer.data.dataset import Dataset, File
from oyer.data.tables import Tables, build_tables, without
from oyer.data.vectors import read_vectors
from oyer.errors import listing, quote
from oyer.stages.project import Project
from oyer.storage import read_json, replacing, write_json


def tables(project: Project) -> Tables:
    entries = read_json(project.raw / "manifest.json")["files"]
    files = [File(path=entry["path"], split=entry["split"], column=entry["column"]) for entry in entries]
    dataset = without(project.declared, project.params.drop.columns, project.params.drop.words)
    return build_tables(dataset, project.raw, files, project.params.seed)


def run(project: Project) -> None:
    built = tables(project)
    vectors = read_json(project.raw / "manifest.json")["vectors"]
    words = read_vectors(project.raw / vectors["path"]) if vectors else pd.DataFrame()
    for name, frame in [*built.splits.items(), ("vectors", words)]:
        with replacing(project.clean / f"{name}.parquet") as partial:
            frame.to_parquet(partial)
    write_json(project.clean / "dataset.json", built.dataset.model_dump(mode="json"))
    write_json(project.clean / "cleaning.json", built.log)
    print(
        f"{built.dataset.title}: "
        + ", ".join(f"{len(frame):,} {split}" for split, frame in built.splits.items())
        + " rows"
    )
    for split, entry in built.log.items():
        if entry["rows_without_label"]:
            print(f"  {split}: dropped {entry['rows_without_label']:,} rows with no label")
        for name, changes in entry["columns"].items():
            if changes["unreadable"]:
                print(
                    f"  {split}, {quote(name)}: could not read "
                    f"{listing(changes['unreadable_values'], 3)} ({changes['unreadable']:,} rows)"
                )
    changed = sum(changes["changed"] for entry in built.log.values() for changes in entry["columns"].values())
    print(f"  {changed:,} values rewritten; data/clean/cleaning.json lists the changes")


def read_dataset(project: Project) -> Dataset:
    return Dataset.model_validate(read_json(project.clean / "dataset.json"))


def read_clean(project: Project, name: str) -> pd.DataFrame:
    return pd.read_parquet(project.clean / f"{name}.parquet")
