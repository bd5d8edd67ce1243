"""A column that only names its row. No model sees it, so it takes strong evidence."""

import re

import numpy as np
import pandas as pd

from oyer.schema import number, quantity
from oyer.schema.cells import typed
from oyer.schema.kind import Kind, Sample

THINGS = "customer|cust|user|client|patient|passenger|order|member|employee|student|account|record|row|transaction"
NAME = re.compile(rf"\b(id|uuid|guid)$|^id\b|^({THINGS}|serial) ?(id|no\.?|nr\.?|num|number|key|#)$|^unnamed: \d+$")
LEAST_ROWS = 20


def _all_differ(sample: Sample) -> bool:
    """In the whole column, some rows may be there twice."""
    return len(sample.counts) >= 0.45 * sample.counts.total() and typed(sample.column).nunique() >= 0.45 * len(
        sample.column
    )


def _counts_rows(sample: Sample) -> bool:
    numbers = pd.to_numeric(sample.column[:1000], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return len(numbers) >= LEAST_ROWS and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def recognise(sample: Sample) -> bool:
    """Its name says so and its values hardly recur; it counts the rows; or it is a code that never recurs."""
    if not (sample.is_text or sample.column.dtype.kind in "iuf") or sample.collections:
        return False
    is_named = bool(NAME.search(sample.name))
    if number.is_numeric(sample):
        return number.is_whole(sample) and ((is_named and _all_differ(sample)) or _counts_rows(sample))
    is_unique = LEAST_ROWS <= len(sample.counts) >= 0.95 * sample.counts.total() and sample.words < 1.5
    is_code = is_unique and sample.share(lambda text: ";" in text or "|" in text) < 0.5
    return (is_named or (is_code and not quantity.recognise(sample))) and sample.words < 3 and _all_differ(sample)


KIND = Kind(30, recognise)
