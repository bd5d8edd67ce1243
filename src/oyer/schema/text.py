"""Free text."""

import pandas as pd

from oyer.schema.cells import MISSING, typed
from oyer.schema.column import Column
from oyer.schema.kind import Kind, Parsed, Sample

MOST_COUNTED = 100_000


def parse(values: pd.Series, column: Column) -> Parsed:
    texts = typed(values)
    return Parsed(texts.mask(texts.str.slice(stop=12).str.lower().isin(MISSING), "").array)


def recognise(sample: Sample) -> bool:
    """Phrases are text if new rows will often bring new ones, which the share of those seen once foretells."""
    different, total = len(sample.counts), sample.counts.total()
    if not sample.is_text or sample.words < 1.5:
        return False
    fresh = sum(count == 1 for count in sample.counts.values()) / total
    if len(sample.column) > total and isinstance(sample.column.dtype, pd.StringDtype):
        # In a sample, many a phrase is seen once that the whole column repeats.
        counts = sample.column[:MOST_COUNTED].value_counts().drop("", errors="ignore")
        fresh = min(fresh, (counts == 1).sum() / (counts.sum() or 1))
    return (fresh > 0.2 and (different > 20 or sample.words >= 4)) or (
        sample.words >= 7 and different > min(50, total / 4)
    )


KIND = Kind(80, recognise, parse, form="terms", example="some words")
