"""A format 1 project's files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oyer.project.folder import Project
from oyer.settings import parse_yaml, read_yaml
from oyer.storage import package_path


def keep_test_rows(project: Project) -> None:
    """Format 1 kept no record of the rows' sides. Take it from the clean tables, before DVC deletes them."""
    content = project.read("data/clean/dataset.json")
    paths = {side: project.clean / f"{split}.parquet" for side, split in enumerate(("train", "test"))}
    needed = [project.root / "dvc.lock", *paths.values()]
    if content.get("format") != 1 or (project.clean / "holdout.parquet").exists() or not all(map(Path.exists, needed)):
        return
    import pandas as pd

    from oyer.evaluation.holdout import row_keys
    from oyer.project.tables import draw_name, read_tables, write_sides

    declared = read_tables(project)[0]
    seed = read_yaml(project.root / "dvc.lock")["stages"]["clean"]["params"]["params.yaml"]["seed"]
    rows = pd.concat({side: pd.read_parquet(path) for side, path in paths.items()})
    # With no id column, the ids are the rows' places in their file.
    rows = rows if declared.id else rows.sort_values("example_id", key=pd.to_numeric, kind="stable")
    sides = pd.Series(rows.index.get_level_values(0) == 1, row_keys(rows.reset_index(drop=True), declared))
    write_sides(project, {draw_name(declared, int(seed)): sides})


def written_by_format_1(out: Path, written: dict[str, str], files: Mapping[str, Any]) -> dict[str, str]:
    """The hashes of a format 1 project's files, such that a newer template is not taken for a change to a user's edit.

    An edited file stays, unless the command asks for something that the file does not say.
    """
    rebased, usual = dict(written), _flat(read_yaml(package_path("project", "template", "params.yaml")))
    for name, text in files.items():
        if name in written and isinstance(text, str) and (out / name).exists():
            is_edited = hashlib.sha256((out / name).read_bytes()).hexdigest() != written[name]
            asked = _flat(parse_yaml(text)) if name in ("params.yaml", "dataset.yaml") else {}
            keys = [key for key in asked if asked[key] != usual.get(key) and (name == "params.yaml" or key == "files")]
            if is_edited and all(_flat(read_yaml(out / name)).get(key) == asked[key] for key in keys):
                rebased[name] = hashlib.sha256(text.encode()).hexdigest()
    return rebased


def _flat(content: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in content.items():
        found |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return found
