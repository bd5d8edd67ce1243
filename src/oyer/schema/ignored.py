"""A column that is never read. Oyer guesses this only for one that is empty, or that holds nested records."""

from oyer.schema.cells import COLLECTIONS, typed
from oyer.schema.kind import Kind, Sample


def recognise(sample: Sample) -> bool:
    if sample.values.dtype == object and any(isinstance(cell, dict) for cell in sample.values.array):
        return True
    if sample.collections:
        return any(isinstance(item, (*COLLECTIONS, dict)) for cell in sample.collections[:100] for item in cell)
    return not sample.counts and typed(sample.column).nunique() < 2


KIND = Kind(0, recognise)
