"""Estimators and scorers that are passed as they are. They go in as plug-ins, and a project keeps them as one."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cloudpickle
from sklearn.base import clone

from oyer.project.scaffold import SOURCE, Content
from oyer.search.fingerprint import libraries
from oyer.search.plugins import Plugins

PLUGIN = "plugins/from_python.py"
LOADER = '''"""The objects that were passed to `oyer.fit`. They may hold data, so they are kept with it."""

import pickle
from pathlib import Path

{imports}

def load(name):
    return pickle.loads((Path(__file__).parents[1] / name).read_bytes())


'''


@dataclass
class Objects:
    """`tables` has them as FAMILIES and METRICS, by the names that stand for them in the settings."""

    tables: dict[str, dict[str, Any]] = field(default_factory=lambda: {"FAMILIES": {}, "METRICS": {}})

    def name(self, table: str, given: Any) -> Any:
        if given is None or isinstance(given, str):
            return given
        scored = re.match(r"make_scorer\((\w+)", repr(given))
        name = scored[1] if scored else getattr(given, "__name__", type(given).__name__)
        name = name if name.isidentifier() else "own"
        while name in self.tables[table] or Plugins().has(table, name):
            name += "_"
        self.tables[table][name] = clone(given) if hasattr(given, "get_params") else given
        return name

    def named(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The settings with a name in place of each object."""
        found = dict(settings)
        for key, value in found.pop("tune", {}).items():
            found[f"tune.{key}"] = value
        if "tune.families" in found:
            families = (
                found["tune.families"] if isinstance(found["tune.families"], list | tuple) else [found["tune.families"]]
            )
            found["tune.families"] = [self.name("FAMILIES", family) for family in families]
        if "tune.metric" in found:
            found["tune.metric"] = self.name("METRICS", found["tune.metric"])
        return found

    def stored(self) -> tuple[Plugins, dict[str, Content]]:
        """Them as plug-ins, and the files from which a project loads the same."""
        if not any(self.tables.values()):
            return Plugins(), {}
        files: dict[str, Content] = {}
        lines, modules = [], set()
        for table, entries in self.tables.items():
            paths = {}
            for name, given in entries.items():
                packed = cloudpickle.dumps(given)
                paths[name] = f"{SOURCE}/{name}-{hashlib.sha256(packed).hexdigest()[:16]}.pkl"
                files[paths[name]] = partial(bytes, packed)
                inner = given.get_params().values() if hasattr(given, "get_params") else ()
                modules |= {type(found).__module__.partition(".")[0] for found in [given, *inner]}
            lines.append(f"{table} = {{{', '.join(f'{name!r}: load({path!r})' for name, path in paths.items())}}}\n")
        imports = "".join(f"import {module}\n" for module in sorted(modules) if libraries([module]))
        source = LOADER.format(imports=imports) + "".join(lines)
        return Plugins().plus(self.tables, source), files | {PLUGIN: source}
