"""A new project's files, written so that nothing of the user's is ever replaced."""

import hashlib
import io
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from oyer.errors import UserError, listing
from oyer.stages.project import Params
from oyer.storage import FORMAT, file_digest, package_path, read_json, replacing, write_json

RECORD = "oyer.json"
TEMPLATES = {
    "dvc.yaml": "dvc.yaml",
    "MLproject": "MLproject",
    "README.md": "README.md",
    ".gitignore": "gitignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}


def _template(name: str) -> str:
    return package_path("template", name).read_text(encoding="utf-8")


def _edited(name: str, settings: Mapping[str, Any]) -> str:
    """A YAML template with its comments, and the given dotted keys changed."""
    editor = YAML()
    editor.width = 200
    editor.indent(sequence=4, offset=2)
    editor.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    content = editor.load(_template(name))
    for key, value in settings.items():
        *sections, last = key.split(".")
        section = content
        for part in sections:
            section = section.setdefault(part, {})
            if not isinstance(section, dict):
                raise UserError(f"{key} is not a key of {name}: {part} has no keys under it.")
        section[last] = list(value) if isinstance(value, tuple) else value
    text = io.StringIO()
    try:
        editor.dump(content, text)
    except YAMLError as error:
        raise UserError(f"The settings have a value that {name} cannot hold: {error}") from None
    return text.getvalue()


def params_text(settings: Mapping[str, Any]) -> str:
    text = _edited("params.yaml", settings)
    Params.parse(yaml.safe_load(text), "The settings")
    return text


def pipeline_text(source: str) -> str:
    """As a dependency, the user's data is versioned on each run, and reaches clones and queued experiments."""
    return _edited("dvc.yaml", {"stages.watch.deps": [source]})


def template_files(params: str) -> dict[str, str | Path]:
    return {"params.yaml": params, **{name: _template(source) for name, source in TEMPLATES.items()}}


def check_folder(out: Path) -> None:
    if out.exists() and not (out / RECORD).is_file() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} exists, and Oyer did not make it. Give a new or empty folder as --out.")


def write_project(out: Path, files: Mapping[str, str | Path]) -> list[str]:
    """Write each text, or copy each path. Return the files that are kept as the user has edited them.

    RECORD has the hash of each file as Oyer last wrote it, which is how an edit is told from an old version.
    """
    check_folder(out)
    written = read_json(out / RECORD)["files"] if (out / RECORD).exists() else {}
    new = {
        n: file_digest(c) if isinstance(c, Path) else hashlib.sha256(c.encode()).hexdigest() for n, c in files.items()
    }
    current = {name: file_digest(out / name) for name in files if (out / name).exists()}
    edited = [name for name, found in current.items() if found not in (written.get(name), new[name])]
    if clashes := [name for name in edited if new[name] != written.get(name)]:
        raise UserError(
            f"You have edited {listing(clashes)} in {out}, and this command would change the same. "
            "Nothing was touched. Make the change there and run `dvc repro`, or give another --out."
        )
    write_json(out / RECORD, {"format": FORMAT, "files": written})
    for name, content in files.items():
        if name not in edited and current.get(name) != new[name]:
            with replacing(out / name) as partial:
                if isinstance(content, Path):
                    shutil.copyfile(content, partial)
                else:
                    partial.write_bytes(content.encode())
    write_json(out / RECORD, {"format": FORMAT, "files": written | new})
    return edited
