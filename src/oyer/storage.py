"""Files that are whole or absent, and the hashes that name their content."""

import hashlib
import importlib
import json
import math
import os
import pickle
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from oyer.errors import UserError

FORMAT = 2


def check_format(found: int | str, what: object) -> None:
    if int(found) > FORMAT:
        raise UserError(f"{what} is in format {found}, and this Oyer reads up to format {FORMAT}. Upgrade Oyer.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It takes the place of `path` only if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(finite(content), indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    content = json.loads(path.read_text(encoding="utf-8"))
    if isinstance(content, dict):
        check_format(content.get("format", FORMAT), path)
    return content


def finite(content: Any) -> Any:
    """JSON has no NaN, so an undefined score becomes null."""
    if isinstance(content, dict):
        return {key: finite(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [finite(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content


def pack(content: Any) -> bytes:
    """A compressed pickle, for workers and the local cache. A plug-in's code goes in by value."""
    import cloudpickle
    import pyarrow

    sink = pyarrow.BufferOutputStream()
    with pyarrow.CompressedOutputStream(sink, "zstd") as stream:
        cloudpickle.dump(content, stream, protocol=5)
    return bytes(sink.getvalue())


def unpack(packed: bytes, unpickler: type[pickle.Unpickler] = pickle.Unpickler) -> Any:
    import pyarrow

    with pyarrow.input_stream(pyarrow.py_buffer(packed), compression="zstd", buffer_size=1 << 16) as stream:
        return unpickler(stream).load()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)


def write_pickle(path: Path, content: Any) -> None:
    write_bytes(path, pack(content))


def read_pickle(path: Path) -> Any:
    return unpack(path.read_bytes())


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def array_digest(arrays: Iterable[Any]) -> str:
    return digest([hashlib.sha256(array.tobytes()).hexdigest() for array in arrays])


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def package_path(*parts: str) -> Path:
    return Path(__file__).parent.joinpath(*parts)


@cache
def modules_defining(package: str, name: str) -> tuple[str, ...]:
    """The modules of one of Oyer's packages that assign to `name`, found without importing them."""
    paths = sorted(package_path(package).glob("*.py"))
    return tuple(path.stem for path in paths if f"\n{name} = " in path.read_text(encoding="utf-8"))


def defined_in(package: str, module: str, name: str) -> Any:
    return getattr(importlib.import_module(f"{__package__}.{package}.{module}"), name)
