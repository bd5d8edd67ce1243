"""A file's bytes, compressed or not, and its text."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import chardet
import fsspec
from fsspec.utils import infer_compression

from oyer.errors import UserError, listing, quote
from oyer.readers.limits import CELL, LIMITS, LINE, check_limit

# How likely each encoding is before a file is seen. The Windows code pages share most of their letters.
ENCODINGS = {
    **dict.fromkeys(["ascii", "utf-8", "cp1252"], 2),
    **dict.fromkeys(["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5hkscs"], 1),
    **dict.fromkeys(["cp874", "cp932", "cp949", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"], 1),
}
SNIFFED_BYTES, BLOCK = 16_000_000, 1_000_000


def suffix(path: Path) -> str:
    """The lower-case ending that names the format, under any that names a compression."""
    name = Path(path.name.lower())
    if name.suffix == ".zip":
        return Path(_only_member(path)).suffix.lower()
    return Path(name.stem).suffix if infer_compression(name.name) else name.suffix


def _only_member(path: Path) -> str:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not Path(name).match(".*")]
    if len(names) != 1:
        raise UserError(f"{path} holds {len(names)} files ({listing(names)}). Unpack it, and give one table.")
    return names[0]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(path)) as file:
            yield file
    else:
        with fsspec.filesystem("file").open(str(path), compression=infer_compression(path.name.lower())) as file:
            yield file


def guess_encoding(path: Path, likely: str | None = None) -> str:
    with open_bytes(path) as file:
        start = file.read(SNIFFED_BYTES)
    found = chardet.detect_all(
        start, ignore_threshold=True, max_bytes=SNIFFED_BYTES, include_encodings=ENCODINGS, compat_names=False
    )
    odds = ENCODINGS | {likely: 20}
    best = max(found, key=lambda guess: guess["confidence"] * odds.get(guess["encoding"], 1))["encoding"]
    return "utf-8" if best in (None, "ascii") else str(best)


def text_blocks(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """The text, a block of whole lines at a time, each with the number of its first line."""
    try:
        codec = codecs.lookup(encoding).name
    except LookupError:
        raise UserError(f"{quote(encoding)} is no encoding. Give one such as utf-8, cp1252 or cp932.") from None
    with open_bytes(path) as raw:
        file, number, size = io.TextIOWrapper(raw, "utf-8-sig" if codec == "utf-8" else codec), 1, BLOCK
        while lines := list(filter(None, [file.read(size), file.readline(LIMITS[LINE] + 1)])):
            check_limit(LINE, len(lines[-1]), path)
            # An odd number of quotation marks means that a cell runs on.
            quotes, room = sum(line.count('"') for line in lines if '"' in line), LIMITS[CELL]
            while quotes % 2 and room > 0 and (line := file.readline(LIMITS[LINE] + 1)):
                check_limit(LINE, len(line), path)
                lines.append(line)
                quotes, room = quotes + line.count('"'), room - len(line)
            yield number, (text := "".join(lines))
            # Small blocks stay in the processor's cache, but a wide table needs enough rows in each.
            count = text.count("\n")
            number, size = number + count, min(max(BLOCK, BLOCK // 1000 * len(text) // (count + 1)), 30 * BLOCK)
