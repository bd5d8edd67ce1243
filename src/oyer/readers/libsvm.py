"""libsvm files. A vector stays a string (`12:1 40:3`), the form in which requests carry it."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from oyer.errors import UserError, quote

VECTOR = re.compile(r"(?:\d{1,15}:[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?:\s++|$))*+")


def _split(line: str) -> tuple[str, str]:
    content = re.sub(r"\bqid:\d+\s*", "", line.partition("#")[0]) if "#" in line or "qid" in line else line
    first, *rest = content.split(None, 1) or [""]
    return ("", content.strip()) if ":" in first else (first, "".join(rest).strip())


def is_libsvm(lines: Iterable[str]) -> bool:
    vectors = [_split(line)[1] for line in lines]
    return any(vectors) and all(VECTOR.fullmatch(vector) for vector in vectors)


def read(blocks: Iterable[tuple[int, str]], target: str, column: str, where: object) -> Iterator[pd.DataFrame]:
    for first, text in blocks:
        batch = [(n, line) for n, line in enumerate(text.split("\n"), first) if line.strip()[:1] not in ("", "#")]
        rows = [_split(line) for _, line in batch]
        for (number, _), (_, vector) in zip(batch, rows, strict=True):
            if not VECTOR.fullmatch(vector):
                raise UserError(f"{where}, line {number}: {quote(vector)} is not in libsvm form, `12:1 40:3`.")
        yield pd.DataFrame(rows, columns=[target, column], dtype="str")
