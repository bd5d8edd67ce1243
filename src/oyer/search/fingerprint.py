"""The code and libraries that some work depends on, found by following its imports. No list is kept by hand."""

import platform
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from oyer.storage import digest, file_digest, package_path

PACKAGE = package_path().name
IMPORT = re.compile(r"^( *)(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
# Packages whose modules are found by name while Oyer runs, so that no import leads to them.
DISCOVERED = ("schema", "encoders")


def _path(module: str) -> Path | None:
    base = package_path(*module.split("."))
    return next((path for path in (base.with_name(f"{base.name}.py"), base / "__init__.py") if path.is_file()), None)


def imports_of(source: str, lazy: bool = True) -> set[str]:
    """Every name that may be a module. `lazy` includes the imports inside functions."""
    found = set()
    for indent, module, names, plain in IMPORT.findall(source):
        if lazy or not indent:
            found |= {module or plain, *(f"{module}.{name}" for name in re.findall(r"\w+", names))}
    return found


@cache
def _imports(path: Path, lazy: bool) -> set[str]:
    return imports_of(path.read_text(encoding="utf-8"), lazy)


def source_files(modules: Iterable[str], without: tuple[str, ...] = ()) -> list[Path]:
    """The files of these modules of Oyer's and of all that they import, but for the packages in `without`."""
    found: set[Path] = set()
    waiting = set(modules)
    seen = set(waiting)
    while waiting:
        module = waiting.pop()
        if module.partition(".")[0] in without or not (path := _path(module)):
            continue
        found.add(path)
        more = {name.removeprefix(f"{PACKAGE}.") for name in _imports(path, True) if name.startswith(f"{PACKAGE}.")}
        more |= {module.rpartition(".")[0]} - {""}
        if module in DISCOVERED:
            more |= {f"{module}.{sibling.stem}" for sibling in path.parent.glob("*.py")}
        waiting |= more - seen
        seen |= more
    return sorted(found)


@cache
def _distribution(library: str) -> str | None:
    """`NAME==VERSION` of what provides this top-level module."""
    named = [*metadata.distributions(name=library)]
    for found in named or metadata.distributions():
        if named or re.search(rf"^{library}(/__init__)?\.py,", found.read_text("RECORD") or "", re.MULTILINE):
            # A description can be long, and parsing it would be most of an idle `dvc repro`.
            head = (found.read_text("METADATA") or found.read_text("PKG-INFO") or "")[:2000]
            return "==".join(re.findall(r"^(?:Name|Version): *(\S+)", head, re.MULTILINE)[:2])
    return None


def libraries(names: Iterable[str]) -> list[str]:
    """The installed third-party libraries among these imports, with their versions."""
    tops = {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {PACKAGE, ""}
    return sorted({found for top in tops if (found := _distribution(top))})


def libraries_of(files: Iterable[Path], lazy: bool = True) -> list[str]:
    return libraries(name for path in files for name in _imports(path, lazy))


@cache
def _digest(path: Path) -> str:
    return file_digest(path)


@cache
def code_fingerprint(*modules: str) -> str:
    """A hash of the modules with all that they import, of those libraries' versions, and of Python's.

    The mirror in MLflow changes no result, so it does not count.
    """
    files = source_files(modules, without=("tracking",))
    return digest(list(map(_digest, files)), libraries_of(files), platform.python_version_tuple()[:2])
