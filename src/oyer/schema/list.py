"""Several categories in a cell: `a;b`, `a|b`, or a list of strings."""

import re
from typing import Any

from oyer.schema.category import read_category
from oyer.schema.cells import as_typed
from oyer.schema.kind import Kind, Sample, parse_distinct

# A list as Python, NumPy or JSON prints it.
PRINTED = re.compile(r"""\[\s*(?:(['"]).*\1)?\s*\]""")


def _items(text: str) -> Any:
    return re.split(r"""['"],? ?['"]""", text.strip("[]'\" ")) if PRINTED.fullmatch(text) else re.split("[;|]", text)


def read_list(value: Any) -> str | None:
    return ";".join(sorted(filter(None, map(read_category, _items(as_typed(value)))))) or None


def recognise(sample: Sample) -> bool:
    if sample.collections or (sample.is_text and sample.mostly(PRINTED.fullmatch)):
        return True
    if not sample.is_text or sample.share(lambda text: ";" in text or "|" in text) <= 0.02:
        return False
    items = {item.strip() for text in sample.counts for item in _items(text)}
    return len(items) < 1.5 * len(sample.counts) and sum(item.count(" ") for item in items) < 3 * len(items)


KIND = Kind(70, recognise, lambda values, column: parse_distinct(values, read_list, "str"), form="levels")
