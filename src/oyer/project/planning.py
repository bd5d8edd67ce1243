"""From a user's rows and choices to a project that is checked and ready to write. Bad input leaves nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from oyer.datasets.cleaning import Tables, clean_tables, without
from oyer.datasets.declaration import NAME, Declaration, Split
from oyer.datasets.reading import Raw, layout_of, read_file
from oyer.encoders.sets import default_feature_sets
from oyer.errors import UserError, listing, quote
from oyer.evaluation.holdout import split_tables
from oyer.project.declaring import Choices, declaration_text, declare
from oyer.project.folder import RECORD, Project, Ready
from oyer.project.host import occupying
from oyer.project.params import Params
from oyer.project.running import run_project
from oyer.project.scaffold import (
    SOURCE,
    Content,
    check_folder,
    params_of,
    params_text,
    pipeline_text,
    template_files,
    write_project,
)
from oyer.project.training import make_trainer, wanted_text_model
from oyer.readers.frame import as_parquet, from_frame
from oyer.readers.layout import Layout
from oyer.readers.names import column_key
from oyer.report.decisions import format_decisions
from oyer.search.plugins import Plugins, load_plugins
from oyer.search.search import Search
from oyer.search.trainer import Trainer
from oyer.settings import read_yaml
from oyer.storage import read_json
from oyer.tracking.location import is_own_store

Rows: TypeAlias = Path | pd.DataFrame


@dataclass(frozen=True)
class Plan:
    """`project` is not on disk yet. Its `ready` tables are whole, and `tables` are split, less what it drops."""

    project: Project
    tables: Tables
    trainer: Trainer
    files: Mapping[str, Content]

    @property
    def decisions(self) -> str:
        return format_decisions(self.project.declared, self.tables, self.project.feature_sets, self.trainer.metric_name)

    def run(self, quiet: bool, search: Search | None = None) -> None:
        """Write the project and run it. A finished `search` of the same plan is not made again."""
        out, declared = self.project.root, self.project.declared
        check_folder(out)
        _check_name_is_free(self.project)
        with occupying(out):
            edited = write_project(out, self.files, declared.name)
            if not quiet:
                print(f"Keeping your edits to {listing(edited)}.\n" if edited else "", end="")
                print(f"\nThese decisions are in {out / 'dataset.yaml'}, and the data is now in {out / SOURCE}.")
                print(f"To change either, edit it there and run `dvc repro` in {out}.\n")
            run_project(out, Ready() if edited else replace(self.project.ready, search=search), quiet)


def plan_project(
    given: Mapping[Split, Rows],
    chosen: Choices,
    out: Path,
    settings: Mapping[str, Any],
    extra: Mapping[str, Content] | None = None,
    plugins: Plugins | None = None,
) -> Plan:
    """`plugins` are already loaded, and `extra` has the files from which the project will load them."""
    out = out.resolve()
    check_folder(out)
    params = params_of(settings)
    files, paths = _plugin_files(params, out)
    plugins, files = load_plugins(paths.values(), plugins), files | dict(extra or {})
    own = {"dataset": "dataset.yaml", "source": SOURCE, **settings}
    if names := [*paths, *(name for name in extra or () if name.endswith(".py"))]:
        own["plugins"] = names
    if params.vectors and "://" not in params.vectors and not (out / params.vectors).is_file():
        if not Path(params.vectors).expanduser().is_file():
            raise UserError(f"vectors is {params.vectors}, which is not a file. Give the path or URL of word vectors.")
        own["vectors"] = str(Path(params.vectors).expanduser().resolve())

    if params.embeddings and Path(params.embeddings).expanduser().is_dir():
        own["embeddings"] = str(Path(params.embeddings).expanduser().resolve())

    layout = Layout(column_key(chosen.target), sheet=chosen.sheet, encoding=chosen.encoding)
    raw: dict[Split, Raw] = {"train": _read(given["train"], "train", layout)}
    names_of = _file_names(given)
    entries = [{"path": name, "split": split} for split, name in names_of.items()]
    entries[0] |= {"sheet": chosen.sheet} if chosen.sheet else {}
    content = {"name": _name(chosen.name, out), "files": entries} | declare(raw["train"], chosen, plugins)
    declared = Declaration.parse(content, "The options")
    Project(out, params, Ready(declared)).check_question()
    raw |= {split: _read(rows, split, layout_of(declared)) for split, rows in given.items() if split != "train"}
    whole = clean_tables(declared, raw, plugins.columns)
    content["default_feature_sets"] = default_feature_sets(whole.schema.kinds)
    declared = Declaration.parse(content, "The options")

    project = Project(out, params_of(own), Ready(declared, whole))
    tables = without(split_tables(whole, declared, params.seed)[0], declared, params.drop.columns, params.drop.words)
    trainer = make_trainer(project, declared, tables, plugins, text_model=wanted_text_model(project))
    trainer.check()
    files |= template_files(params_text(own)) | {
        "dataset.yaml": declaration_text(content),
        "dvc.yaml": pipeline_text(SOURCE),
    }
    for split, rows in given.items():
        cells = raw[split].cells
        files[f"{SOURCE}/{names_of[split]}"] = rows if isinstance(rows, Path) else partial(as_parquet, cells)
    # The project's own log names its copies.
    log = {split: entry | {"file": names_of[split]} for split, entry in whole.log.items()}
    return Plan(replace(project, ready=Ready(declared, replace(whole, log=log))), tables, trainer, files)


def _read(rows: Rows, split: Split, layout: Layout) -> Raw:
    if isinstance(rows, Path):
        return read_file(rows, layout, str(rows))
    return Raw(from_frame(rows, where := f"The {split} DataFrame"), where)


def _file_names(given: Mapping[Split, Rows]) -> dict[Split, str]:
    names = {split: rows.name if isinstance(rows, Path) else f"{split}.parquet" for split, rows in given.items()}
    return {split: f"{split}-{name}" if [*names.values()].count(name) > 1 else name for split, name in names.items()}


def _plugin_files(params: Params, out: Path) -> tuple[dict[str, Content], dict[str, Path]]:
    """The copies to make of plug-ins that lie outside the project, and each one's path now, by its path there."""
    paths: dict[str, Path] = {}
    for name in params.plugins:
        path = (Path(name).expanduser() if Path(name).expanduser().is_file() else out / name).resolve()
        inside = path.relative_to(out).as_posix() if path.is_relative_to(out) else f"plugins/{path.name}"
        if not path.is_file() or paths.setdefault(inside, path) != path:
            raise UserError(f"plugins has {name}, which is not a file, or has the name of another. Check the path.")
    return {name: path for name, path in paths.items() if not path.is_relative_to(out)}, paths


def _name(asked: str | None, out: Path) -> str:
    """A project keeps the name that it was made with."""
    if asked and not re.match(NAME, asked):
        raise UserError(f"The name is {quote(asked)}. Use at most 100 letters, digits, dots, hyphens and underscores.")
    if not ((out / RECORD).exists() and (out / "dataset.yaml").exists()):
        return asked or re.sub(r"[^\w.]+", "-", out.name).strip("-.")[:100] or "data"
    current = read_yaml(out / "dataset.yaml")["name"]
    if asked not in (None, current):
        raise UserError(
            f"The project in {out} is named {current}, and keeps that name. Give another --out for {asked}."
        )
    return str(read_json(out / RECORD).get("name") or current)


def _check_name_is_free(project: Project) -> None:
    """A store that cannot be reached holds nothing up: `register` asks again."""
    if is_own_store(project.root):
        return
    from oyer.project.provenance import owner_of
    from oyer.tracking.ownership import NameTakenError, check_owner
    from oyer.tracking.store import open_store

    is_new = not project.root.exists()
    try:
        with open_store(project.root, patient=False) as store:
            owner = owner_of(project)
            check_owner(store, project.declared.name, replace(owner, made=lambda tags: False) if is_new else owner)
    except NameTakenError:
        raise
    except UserError:
        return
