"""A new project's files, written so that nothing of the user's is ever replaced."""

import hashlib
import io
import os
import shutil
import uuid
from collections.abc import Callable, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from oyer.errors import UserError, listing
from oyer.project.folder import RECORD
from oyer.project.migrations.files import written_by_format_1
from oyer.project.params import Params
from oyer.storage import FORMAT, file_digest, package_path, read_json, replacing, write_json

# A text, a file to copy, or what makes a file's bytes.
Content = str | Path | Callable[[], bytes]
SOURCE = "data/source"
TEMPLATES = {
    "dvc.yaml": "dvc.yaml",
    "MLproject": "MLproject",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}


def _template(name: str) -> str:
    return package_path("project", "template", name).read_text(encoding="utf-8")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(found) for key, found in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist() if hasattr(value, "tolist") else value


def _changed(content: dict[str, Any], settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    for key, value in settings.items():
        *sections, last = key.split(".")
        section = content
        for part in sections:
            section = section.setdefault(part, {})
            if not isinstance(section, dict):
                raise UserError(f"{key} is not a key of {name}: {part} has no keys under it.")
        section[last] = _plain(value)
    return content


def _edited(name: str, settings: Mapping[str, Any]) -> str:
    """A YAML template with its comments, and the given dotted keys changed."""
    editor = YAML()
    editor.width = 200
    editor.indent(sequence=4, offset=2)
    editor.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    text = io.StringIO()
    try:
        editor.dump(_changed(editor.load(_template(name)), settings, name), text)
    except YAMLError as error:
        raise UserError(f"The settings have a value that {name} cannot hold: {error}") from None
    return text.getvalue()


def params_of(settings: Mapping[str, Any]) -> Params:
    """The defaults, with these dotted keys changed."""
    return Params.parse(_changed({}, settings, "params.yaml"), "The settings")


def params_text(settings: Mapping[str, Any]) -> str:
    """Each value is written as the type that its key has, so that DVC reads the file as Oyer does."""
    content = params_of(settings).model_dump(by_alias=True)
    return _edited("params.yaml", {key: reduce(getitem, key.split("."), content) for key in settings})


def pipeline_text(source: str) -> str:
    """As a dependency, the user's data is versioned on each run, and reaches clones and queued experiments."""
    return _edited("dvc.yaml", {"stages.watch.deps": [source]})


def template_files(params: str) -> dict[str, Content]:
    return {"params.yaml": params, **{name: _template(source) for name, source in TEMPLATES.items()}}


def check_folder(out: Path) -> None:
    if (
        out.exists()
        and not (out / RECORD).is_file()
        and (not out.is_dir() or any(path.name != ".oyer" for path in out.iterdir()))
    ):
        raise UserError(f"{out} exists, and Oyer did not make it. Give a new or empty folder as --out.")


def write_project(out: Path, given: Mapping[str, Content], name: str | None = None) -> list[str]:
    """Return the files that are kept as the user has edited them.

    RECORD has the hash of each file as Oyer last wrote it, which is how an edit is told from an old version. It also
    has the name and the id that a project gets when it is made.
    """
    check_folder(out)
    record = read_json(out / RECORD) if (out / RECORD).exists() else {"id": uuid.uuid4().hex, "name": name, "files": {}}
    written = written_by_format_1(out, record["files"], given) if record.get("format") == 1 else record["files"]
    files = {n: c.encode() if isinstance(c, str) else c if isinstance(c, Path) else c() for n, c in given.items()}
    new = {n: file_digest(c) if isinstance(c, Path) else hashlib.sha256(c).hexdigest() for n, c in files.items()}
    current = {name: file_digest(out / name) for name in files if (out / name).exists()}
    edited = [name for name, found in current.items() if found not in (written.get(name), new[name])]
    if clashes := [name for name in edited if new[name] != written.get(name)]:
        raise UserError(
            f"You have edited {listing(clashes)} in {out}, and this command would change the same. "
            "Nothing was touched. Make the change there and run `dvc repro`, or give another --out."
        )
    write_json(out / RECORD, record | {"format": FORMAT, "files": written})
    for path, content in files.items():
        if path not in edited and current.get(path) != new[path]:
            with replacing(out / path) as partial:
                if isinstance(content, Path):
                    shutil.copyfile(content, partial)
                else:
                    partial.write_bytes(content)
    write_json(out / RECORD, record | {"format": FORMAT, "files": written | new})
    return edited
