"""JSON Lines. Values keep their own types."""

import json
from collections.abc import Iterable, Iterator

import pandas as pd

from oyer.errors import UserError, quote
from oyer.readers.frame import from_records


def read(blocks: Iterable[tuple[int, str]], where: object) -> Iterator[pd.DataFrame]:
    names: list[str] = []
    for first, text in blocks:
        lines = enumerate(text.split("\n"), first)
        frame = from_records([_record(line, f"{where}, line {n}") for n, line in lines if line.strip()], names, where)
        names = list(dict.fromkeys([*names, *frame]))
        yield frame.reindex(columns=names)


def _record(line: str, where: str) -> dict[str, object]:
    try:
        return dict(json.loads(line).items())
    except (ValueError, AttributeError, RecursionError):
        raise UserError(f"{where}: {quote(line.strip())} is not a JSON object. Put one object on each line.") from None
