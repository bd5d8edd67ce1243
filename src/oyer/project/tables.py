"""The project's data on disk: the raw files' manifest, the clean tables, and each row's side."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import SPLITS, Declaration, File, Split
from oyer.errors import UserError
from oyer.project.folder import Project
from oyer.schema.column import Column
from oyer.schema.costs import with_costs
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.storage import FORMAT, digest, read_json, replacing, write_json

SIDES = "data/clean/holdout.parquet"


def raw_files(project: Project) -> list[File]:
    entries = read_json(project.raw / "manifest.json")["files"]
    return [File(**{key: entry.get(key) for key in ("path", "split", "column", "sheet")}) for entry in entries]


def write_parquet(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as partial:
        frame.to_parquet(partial)


def write_tables(project: Project, tables: Tables) -> None:
    """dataset.json is the declaration as the training rows bear it out.

    Its files stay behind: they hold the test files' checksums, on which the search must not depend.
    """
    for split, frame in tables.splits.items():
        write_parquet(project.clean / f"{split}.parquet", frame)
    schema, task, declared = tables.schema, tables.task, project.declared
    unused = {name: "ignored" for name in declared.features if name not in schema.columns}
    found = {"task": task.kind, "classes": task.classes, "dropped_words": schema.dropped_words, "format": FORMAT}
    learned = {name: column.model_dump(exclude_defaults=True) for name, column in schema.columns.items()}
    content = declared.model_dump(mode="json", exclude={"files"}) | found | {"columns": declared.columns | unused}
    content["text_model"] = project.read("data/raw/manifest.json").get("text_model", {}).get("key")
    write_json(project.clean / "dataset.json", content | {"schema": learned, "label_type": task.label_type})
    write_json(project.clean / "cleaning.json", tables.log)


def read_tables(project: Project, *splits: Split) -> tuple[Declaration, Tables]:
    """The declaration that cleaning left, and these splits. The log comes only with all of them."""
    if not (content := project.read("data/clean/dataset.json")):
        raise UserError(f"{project.clean} has no clean data yet. Run `dvc repro`.")
    learned, label_type = content.pop("schema", None), content.pop("label_type", "str")
    content.pop("text_model", None)
    declared = Declaration.model_validate(content)
    columns = learned or {name: {"kind": kind} for name, kind in declared.features.items()}
    schema = Schema({name: Column.model_validate(found) for name, found in columns.items()}, declared.dropped_words)
    frames = {split: pd.read_parquet(project.clean / f"{split}.parquet") for split in splits}
    task = with_costs(Task(declared.task, declared.classes, declared.target, label_type), declared.costs)
    tables = Tables(schema, task, frames, {})
    return declared, replace(tables, log=read_json(project.clean / "cleaning.json")) if splits == SPLITS else tables


def draw_name(declared: Declaration, seed: int) -> str:
    """Rows keep their sides while these stay the same."""
    return digest(declared.name, seed, declared.group, declared.time, declared.test_share)


def read_sides(project: Project) -> dict[str, pd.Series]:
    """For each draw, whether each row that it has seen is a test row, by the row's key."""
    if not (path := project.find(SIDES)).exists():
        return {}
    return {str(name): rows["test"] for name, rows in pd.read_parquet(path).groupby("draw")}


def write_sides(project: Project, sides: dict[str, pd.Series]) -> None:
    frames = [found.rename("test").to_frame().assign(draw=name) for name, found in sorted(sides.items())]
    write_parquet(project.root / SIDES, pd.concat(frames) if frames else pd.DataFrame({"test": [], "draw": []}))
