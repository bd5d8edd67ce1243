"""Text files, compressed or not, in whatever encoding they were saved."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TextIO

import chardet
import fsspec
from fsspec.utils import infer_compression

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "cp932", "gb18030")
SNIFFED_BYTES = 16_000_000


def suffix(path: Path) -> str:
    """The lower-case ending that names the format, under any that names a compression."""
    name = Path(path.name.lower())
    return Path(name.stem).suffix if infer_compression(name.name) else name.suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    with fsspec.filesystem("file").open(str(path), compression=infer_compression(path.name.lower())) as file:
        yield file


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with open_bytes(path) as file:
        found = chardet.detect(file.read(SNIFFED_BYTES), max_bytes=SNIFFED_BYTES, include_encodings=ENCODINGS)
    with open_bytes(path) as file:
        yield io.TextIOWrapper(file, encoding=found["encoding"] or "utf-8")
