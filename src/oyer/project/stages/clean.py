"""Reads the raw files, and writes the clean train, test and eval tables."""

import pandas as pd

from oyer.datasets.cleaning import Tables, clean_tables, without
from oyer.datasets.reading import read_files
from oyer.evaluation.holdout import split_tables
from oyer.project.folder import Project
from oyer.project.tables import draw_name, raw_files, read_sides, write_parquet, write_sides, write_tables
from oyer.readers.vectors import read_vectors
from oyer.report.decisions import cleaning_notes
from oyer.search.plugins import load_plugins
from oyer.storage import read_json


def _whole(project: Project) -> Tables:
    raw = read_files(project.declared, project.raw, raw_files(project))
    return clean_tables(project.declared, raw, load_plugins(project.plugin_paths).columns)


def run(project: Project) -> None:
    declared, params, sides = project.declared, project.params, read_sides(project)
    draw = draw_name(declared, params.seed)
    tables, drawn = split_tables(project.ready.tables or _whole(project), declared, params.seed, sides.get(draw))
    tables = without(tables, declared, params.drop.columns, params.drop.words)
    vectors = read_json(project.raw / "manifest.json")["vectors"]
    write_parquet(
        project.clean / "vectors.parquet", read_vectors(project.raw / vectors["path"]) if vectors else pd.DataFrame()
    )
    write_sides(project, sides if drawn is None else sides | {draw: drawn})
    write_tables(project, tables)
    sizes = ", ".join(f"{len(frame):,} {split}" for split, frame in tables.splits.items())
    changed = sum(found["changed"] for entry in tables.log.values() for found in entry["columns"].values())
    print("\n".join([f"{declared.title}: {sizes} rows", *cleaning_notes(tables)]))
    print(f"  {changed:,} values rewritten; data/clean/cleaning.json lists the changes")
