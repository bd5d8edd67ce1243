"""A fitted object as a zip file of JSON and NumPy arrays. Opening one runs no code but Oyer's own.

`state.json` has plain values as they are, and anything else as a dict with one tag. Only a plug-in is stored as code.
"""

import dataclasses
import hashlib
import importlib
import io
import json
import math
import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from oyer.errors import UserError
from oyer.settings import Settings
from oyer.storage import FORMAT, check_format

PACKAGE = __name__.partition(".")[0]
# The packages whose classes a model may hold.
STORED = ("datasets", "encoders", "evaluation", "models", "predictor", "schema")
STATE = "state.json"
MOST_INLINE = 32


@dataclasses.dataclass(frozen=True)
class Code:
    """A user's own object or function."""

    value: Any

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.value(*arguments, **named)


def dumps(content: Any) -> bytes:
    """The same content always gives the same bytes. Equal arrays are stored once, and no path is."""
    files: dict[str, bytes] = {}
    files[STATE] = json.dumps({"format": FORMAT, "content": _encode(content, files)}, allow_nan=False).encode()
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
    return sink.getvalue()


def loads(packed: bytes, code: bool = False, beside: Path | None = None) -> Any:
    """A plug-in's code is run only if `code` allows it. `beside` is the folder of a text model's files."""
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            state = json.loads(archive.read(STATE))
            check_format(state["format"], "The model")
            return _Decoder(archive, code, beside).decode(state["content"])
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise UserError(f"The model's file is damaged: {type(error).__name__}: {error}") from None


def classes_in(value: Any) -> set[str]:
    """The name of every class that the stored form of a value has."""
    if isinstance(value, Code | Settings):
        return {type(value).__name__}
    if isinstance(value, list | tuple | dict):
        return set().union(*map(classes_in, value.values() if isinstance(value, dict) else value))
    return {type(value).__name__} | classes_in(vars(value)) if type(value).__module__.startswith(PACKAGE) else set()


def _file(files: dict[str, bytes], data: bytes, suffix: str) -> str:
    files[name := hashlib.sha256(data).hexdigest()[:16] + suffix] = data
    return name


def _encode(value: Any, files: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return _encode_array(value, files)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        items = [_encode(item, files) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": [[_encode(key, files), _encode(item, files)] for key, item in value.items()]}
    if sparse.issparse(value):
        return {"sparse": _encode([(rows := value.tocsr()).data, rows.indices, rows.indptr, rows.shape], files)}
    if isinstance(value, Path):
        return {"beside": None}
    if isinstance(value, Code):
        import cloudpickle

        return {"code": _file(files, cloudpickle.dumps(value.value), ".pkl")}
    name = f"{type(value).__module__.removeprefix(f'{PACKAGE}.')}.{type(value).__name__}"
    if not type(value).__module__.startswith(tuple(f"{PACKAGE}.{package}." for package in STORED)):
        raise TypeError(f"a model cannot hold a {name}")
    if isinstance(value, Settings):
        return {"object": [name, value.model_dump(mode="json")]}
    state = value.__getstate__() or {}
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    names = [field.name for field in fields if field.compare] or state
    return {"object": [name, {key: _encode(state[key], files) for key in names}]}


def _encode_array(array: np.ndarray | np.generic, files: dict[str, bytes]) -> Any:
    if array.size <= MOST_INLINE:
        return {"values": [array.dtype.str, array.shape, _encode(array.ravel().tolist(), files)]}
    np.save(sink := io.BytesIO(), np.ascontiguousarray(array), allow_pickle=False)
    return {"array": _file(files, sink.getvalue(), ".npy")}


class _OwnCode(pickle.Unpickler):
    """Finds Oyer's classes in this copy of the package, whatever the copy is called."""

    def find_class(self, module: str, name: str) -> Any:
        package, dot, rest = module.partition(".")
        return super().find_class(PACKAGE + dot + rest if package == "oyer" else module, name)


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile, code: bool, beside: Path | None) -> None:
        self.archive, self.code, self.beside = archive, code, beside
        self.arrays: dict[str, np.ndarray] = {}

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        match next(iter(value.items())):
            case "float", text:
                return float(text)
            case "beside", _:
                return self.beside
            case "tuple", items:
                return tuple(self.decode(items))
            case "dict", pairs:
                return dict(self.decode(pairs))
            case "values", (dtype, shape, items):
                return np.array(self.decode(items), dtype).reshape(shape)[()]
            case "array", name:
                if name not in self.arrays:
                    self.arrays[name] = np.load(io.BytesIO(self.archive.read(name)), allow_pickle=False)
                return self.arrays[name]
            case "sparse", parts:
                *entries, shape = self.decode(parts)
                (matrix := sparse.csr_matrix(tuple(entries), shape=shape)).check_format()
                return matrix
            case "code", name:
                if not self.code:
                    raise UserError("The model holds code, but was not registered as having a plug-in.")
                return Code(_OwnCode(io.BytesIO(self.archive.read(name))).load())
            case "object", (name, state):
                return self._object(name, state)
        raise ValueError(f"unknown tag {next(iter(value))!r}")

    def _object(self, name: str, state: dict[str, Any]) -> Any:
        module, _, title = name.rpartition(".")
        is_stored = module.partition(".")[0] in STORED
        kind = getattr(importlib.import_module(f"{PACKAGE}.{module}"), title, None) if is_stored else None
        if not isinstance(kind, type) or kind.__module__ != f"{PACKAGE}.{module}":
            raise ValueError(f"a model cannot hold a {name}")
        if issubclass(kind, Settings):
            return kind.model_validate(state)
        made: Any = object.__new__(kind)
        made.__dict__.update({key: self.decode(item) for key, item in state.items()})
        return made
