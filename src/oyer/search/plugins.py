"""The families, metrics and derived columns that a search can use: the built-in ones, and the user's beside them."""

import ast
import runpy
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oyer.errors import UserError, choices, quote
from oyer.evaluation.metrics import METRICS, Metric
from oyer.evaluation.scorers import as_metric
from oyer.families import family_names, get_family
from oyer.families.family import Family, as_family
from oyer.schema.derived import Formula
from oyer.search.fingerprint import code_fingerprint, imports_of, libraries
from oyer.storage import digest

TABLES = ("FAMILIES", "METRICS", "COLUMNS")


@dataclass(frozen=True)
class Plugins:
    """`fingerprints` has a hash of each entry's code, by its table and name. `libraries` are what that code imports."""

    families: Mapping[str, Family] = field(default_factory=dict)
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    columns: Mapping[str, Formula] = field(default_factory=dict)
    fingerprints: Mapping[tuple[str, str], str] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()

    @property
    def family_names(self) -> list[str]:
        return [*family_names(), *self.families]

    def family(self, name: str) -> Family:
        if name not in self.family_names:
            raise UserError(f"There is no model family {quote(name)}. {choices(name, self.family_names)}")
        return self.families.get(name) or get_family(name)

    def family_fingerprint(self, name: str) -> str:
        return self.fingerprints.get(("FAMILIES", name)) or code_fingerprint(f"families.{name}")

    def has(self, table: str, name: str) -> bool:
        taken = [*self.family_names, "ensemble", "all"], [*METRICS, *self.metrics], self.columns
        return name in taken[TABLES.index(table)]

    def plus(self, tables: Mapping[str, Any], source: str | None = None, where: object = "The settings") -> "Plugins":
        """With the entries of FAMILIES, METRICS and COLUMNS in `tables`, which `source` defines."""
        families, metrics, columns = entries = [tables.get(table, {}) for table in TABLES]
        for table, found in zip(TABLES, entries, strict=True):
            if not isinstance(found, Mapping):
                raise UserError(f"{where}: {table} is a {type(found).__name__}. Make it a dict, by name.")
            for name in found:
                if (
                    self.has(table, name)
                    or not isinstance(name, str)
                    or not (table == "COLUMNS" or name.isidentifier())
                ):
                    raise UserError(f"{where}: {table} has {quote(name)}. Give a new name, of letters, digits and _.")
        imported = libraries(imports_of(source or ""))
        keys = [(table, name) for table, found in zip(TABLES, entries, strict=True) for name in found]
        return Plugins(
            {**self.families, **{name: as_family(name, given) for name, given in families.items()}},
            {**self.metrics, **{name: as_metric(name, given) for name, given in metrics.items()}},
            {**self.columns, **columns},
            {**self.fingerprints, **{key: digest(key, _code_behind(source or "", *key), imported) for key in keys}},
            (*self.libraries, *imported),
        )


def load_plugins(paths: Iterable[Path], plugins: Plugins | None = None) -> Plugins:
    """The files are run, not imported, so what they define is stored and sent to workers by value."""
    plugins = plugins or Plugins()
    for path in paths:
        try:
            tables = runpy.run_path(str(path), run_name="oyer_plugin")
        except Exception as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
            place = f"{path}, line {lines[-1]}," if lines else str(path)
            raise UserError(f"The plug-in {place} failed: {type(error).__name__}: {error}") from None
        if not any(table in tables for table in TABLES):
            raise UserError(f"The plug-in {path} defines none of {', '.join(TABLES)}.")
        plugins = plugins.plus(tables, path.read_text(encoding="utf-8"), path)
    return plugins


def _code_behind(source: str, table: str, name: str) -> list[str]:
    """The file's statements, less its other entries and the definitions that only those use."""
    statements = ast.parse(source).body
    for node in statements:
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Dict) and _defined(node) in TABLES:
            pairs = zip(node.value.keys, node.value.values, strict=True)
            own = [
                (k, v)
                for k, v in pairs
                if not isinstance(k, ast.Constant) or (_defined(node), k.value) == (table, name)
            ]
            # An entry may be built on another of the same table.
            if sum(isinstance(n, ast.Name) and n.id == _defined(node) for s in statements for n in ast.walk(s)) == 1:
                node.value.keys, node.value.values = [k for k, _ in own], [v for _, v in own]
    kept: list[ast.stmt] = []
    used: set[str | None] = {None, table}
    while more := [node for node in statements if node not in kept and _defined(node) in used]:
        kept += more
        used |= {found.id for node in more for found in ast.walk(node) if isinstance(found, ast.Name)}
    return [ast.dump(node) for node in statements if node in kept]


def _defined(node: ast.stmt) -> str | None:
    """The one name that a statement defines, if it does nothing else."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    is_plain = isinstance(node, ast.Assign) and len(node.targets) == 1 and isinstance(node.targets[0], ast.Name)
    return node.targets[0].id if is_plain else None  # type: ignore[attr-defined]
