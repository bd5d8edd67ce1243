"""Word counts as libsvm strings, in which each index stands for a word."""

from oyer.schema import vector
from oyer.schema.kind import Kind, Sample


def recognise(sample: Sample) -> bool:
    if not vector.is_libsvm(sample):
        return False
    entries = [entry.partition(":") for text in sample.counts for entry in text.split()]
    return all(value.isdigit() for *_, value in entries) and len({index for index, *_ in entries}) > 500


KIND = Kind(10, recognise, vector.parse, form="terms", example="12:1 40:3")
