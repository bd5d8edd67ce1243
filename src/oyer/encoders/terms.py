"""Counts of words, word pairs, categories or vector indices in each row. Nothing is learned here."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from oyer.schema.category import level
from oyer.schema.cells import distinct
from oyer.schema.vector import entries

MARKS = ".,;?!()—"
SPACED = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in MARKS else 32 for byte in range(256))
NOT_ASCII = re.compile(r"[^\x00-\x7f]")
# A rarer word or category could name a person, so only the page of mistakes shows one.
LEAST_SHOWN_ROWS = 5
BATCH_BYTES = 3_000_000
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Terms:
    """A matrix with a column for each of `keys`, in ascending order.

    A key is a hash of the term alone, so it is the same in every batch. `names` are the terms themselves.
    """

    counts: sparse.csr_matrix
    keys: np.ndarray
    names: np.ndarray | None = None

    def __getitem__(self, rows: np.ndarray) -> "Terms":
        return Terms(self.counts[rows], self.keys, self.names)

    def __getstate__(self) -> dict[str, object]:
        """Workers have no use for the names, and strings cannot be shared between processes."""
        return {"counts": self.counts, "keys": self.keys, "names": None}

    def row_keys(self) -> np.ndarray:
        """A number for each row, which rows with the same counts share."""
        marks = self.keys[self.counts.indices] * (self.counts.data.view(np.uint32).astype(np.uint64) * MIXER | 1)
        return np.diff(np.append(np.uint64(0), marks.cumsum())[self.counts.indptr])

    def frequencies(self) -> np.ndarray:
        """The number of rows that have each term."""
        return column_entries(self.counts)

    def commonest(self, most: int, least_rows: int = 1, excluding: np.ndarray | None = None) -> np.ndarray:
        """The keys of the terms that most rows have, commonest first."""
        frequencies = self.frequencies()
        if excluding is not None:
            frequencies[np.isin(self.keys, excluding)] = 0
        found = np.flatnonzero(frequencies >= least_rows)
        return np.asarray(self.keys[found[np.argsort(-frequencies[found], kind="stable")[:most]]])

    def shown(self, keys: np.ndarray) -> list[str | None]:
        """The name of each of these terms, or None if too few rows hold it for it to be shown."""
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_shown = (self.frequencies()[places] >= LEAST_SHOWN_ROWS) & (self.keys[places] == keys)
        return [
            str(self.names[i]) if ok and self.names is not None else None
            for i, ok in zip(places, is_shown, strict=True)
        ]

    def _columns(self, keys: np.ndarray) -> np.ndarray:
        """Each entry's place among these ascending keys, or -1."""
        ours, theirs = _shared(self.keys, keys)
        moved = np.full(len(self.keys), -1, dtype=np.int32)
        moved[ours] = theirs
        return np.asarray(moved[self.counts.indices])

    def dense(self, keys: np.ndarray) -> np.ndarray:
        """What `select` gives, as an array. For a few rows, making a sparse matrix would cost most."""
        found = np.zeros((self.counts.shape[0], len(keys) + 1), dtype=np.float32)
        found[np.arange(len(found)).repeat(np.diff(self.counts.indptr)), self._columns(keys)] = self.counts.data
        return found[:, :-1]

    def select(self, keys: np.ndarray) -> sparse.csr_matrix:
        """The counts with a column for each of these ascending keys."""
        columns = self._columns(keys)
        kept = np.flatnonzero(columns >= 0)
        entries = self.counts.data[kept], columns[kept], np.searchsorted(kept, self.counts.indptr).astype(np.int32)
        return sparse.csr_matrix(entries, shape=(self.counts.shape[0], len(keys)))


def column_entries(matrix: sparse.csr_matrix) -> np.ndarray:
    """The number of stored entries in each column. bincount would first copy every index to 64 bits."""
    entries = np.zeros(matrix.shape[1], dtype=np.int64)
    np.add.at(entries, matrix.indices, 1)
    return entries


def _shared(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in each of two ascending arrays of the values that both have."""
    if len(ours) > len(theirs):
        return _shared(theirs, ours)[::-1]
    places = np.searchsorted(theirs, ours).clip(max=len(theirs) - 1)
    found = np.flatnonzero(theirs[places] == ours)
    return found, places[found]


def _hash(name: str) -> bytes:
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=8).digest()


def keys_of(names: Iterable[str], hashed: Callable[[str], bytes] = _hash) -> np.ndarray:
    return np.frombuffer(b"".join(map(hashed, names)), dtype="<u8")


def count_codes(
    starts: np.ndarray, codes: np.ndarray, keys: np.ndarray, names: np.ndarray | None, values: np.ndarray | None = None
) -> Terms:
    """Row i holds the terms `keys[codes[starts[i]:starts[i + 1]]]`."""
    order = np.argsort(keys)
    column = np.empty(len(keys), dtype=np.int32)
    column[order] = np.arange(len(keys), dtype=np.int32)
    values = np.ones(len(codes), dtype=np.float32) if values is None else values
    counts = sparse.csr_matrix((values, column[codes], starts.copy()), shape=(len(starts) - 1, len(keys)))
    if len(codes) > 1 or not values.all():
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return Terms(counts, keys[order], None if names is None else names[order])


@cache
def _spacing(character: str) -> str:
    """A symbol, an ideograph or one of MARKS is a word of its own. Other punctuation only parts words."""
    kind = unicodedata.category(character)[0]
    if kind == "S" or "\u3040" <= character <= "\u9fff":
        return f" {character} "
    return character if kind in "LMN" or character in MARKS else " "


def spaced(text: str) -> bytes:
    """Lower-case UTF-8 with nothing but spaces between the words."""
    if not text.isascii():
        text = NOT_ASCII.sub(lambda found: _spacing(found[0]), unicodedata.normalize("NFKC", text))
    for mark in MARKS:
        text = text.replace(mark, f" {mark} ")
    return text.lower().encode().translate(SPACED)


def words_of(text: str) -> list[bytes]:
    return spaced(text).split()


def without_words(text: str, words: Iterable[str]) -> str:
    """The text as it was written, less these lower-case words."""
    edges = [rf"(?<![^\W_]){re.escape(w)}(?![^\W_])" if _spacing(w[0]) == w[0] else re.escape(w) for w in words if w]
    return re.sub("|".join(edges), " ", unicodedata.normalize("NFKC", text), flags=re.IGNORECASE) if edges else text


def count_words(texts: Iterable[str], dropped: Sequence[str], with_pairs: bool) -> tuple[Terms, Terms | None]:
    """The words of each text and, if asked for, its pairs of neighbouring words."""
    hashed = cache(_hash)
    words, pairs = zip(*(_count_batch(batch, dropped, with_pairs, hashed) for batch in _batches(texts)), strict=True)
    return stack(words), stack(pairs) if with_pairs else None


def _batches(texts: Iterable[str]) -> Iterator[list[bytes]]:
    """Counting takes about 60 bytes a word, so it goes a batch at a time. No texts are one empty batch."""
    batch: list[bytes] = []
    size = 0
    for text in texts:
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(spaced(text))
        size += len(text)
    yield batch


def stack(batches: Sequence[Terms]) -> Terms:
    if len(batches) == 1:
        return batches[0]
    keys, first = np.unique(np.concatenate([terms.keys for terms in batches]), return_index=True)
    names = [terms.names for terms in batches if terms.names is not None]
    counts = sparse.vstack([terms.select(keys) for terms in batches], format="csr")
    return Terms(counts, keys, np.concatenate(names)[first] if names else None)


def _count_batch(
    texts: list[bytes], dropped: Sequence[str], with_pairs: bool, hashed: Callable[[str], bytes]
) -> tuple[Terms, Terms | None]:
    lists = [text.split() for text in texts]
    starts = np.cumsum([0, *map(len, lists)])
    codes, spelt = pd.factorize(np.fromiter(chain.from_iterable(lists), object, starts[-1]))
    unwanted = {word for phrase in dropped for word in words_of(phrase)}
    wanted = np.array([word not in unwanted for word in spelt], dtype=bool)
    names = np.array([word.decode() for word in spelt], dtype=object)
    gaps = np.flatnonzero(~wanted[codes])
    codes, starts = np.delete(codes, gaps), starts - np.searchsorted(gaps, starts)
    keys = keys_of(names, hashed)
    words = count_codes(starts, codes, keys, names)
    if not with_pairs:
        return words, None
    # A text's last word begins no pair.
    ends = starts[1:][np.diff(starts) > 0] - 1
    hashes = keys[codes] * MIXER
    hashes[:-1] += keys[codes[1:]]
    pair_codes, pair_keys = pd.factorize(np.delete(hashes, ends))
    return words, count_codes(starts - np.searchsorted(ends, starts), pair_codes, pair_keys, None)


def count_items(values: pd.Series, split: bool) -> Terms:
    """Each row's category, or the items of its list. A gap is the category ""."""
    codes, cells = distinct(values)
    cells += [""] * bool((codes < 0).any() or not cells)
    lists = [cell.split(";") if split else [cell] for cell in cells]
    levels = [level(item) for items in lists for item in items]
    numbers = {name: code for code, name in enumerate(dict.fromkeys(levels))}
    starts, items = np.cumsum([0, *map(len, lists)]), np.array([numbers[name] for name in levels])
    keys, names = keys_of(numbers), np.array(list(numbers), dtype=object)
    if split:
        return count_codes(starts, items, keys, names)[codes]
    return count_codes(np.arange(len(codes) + 1, dtype=np.int32), items[codes], keys, names)


def count_indices(vectors: Sequence[Any], dropped: Sequence[str]) -> Terms:
    """Clean vectors. An index is only a name, so no width or base has to be guessed."""
    if vectors and not isinstance(vectors[0], str):
        indices, values = map(np.concatenate, zip(*map(entries, vectors), strict=True))
        sizes = list(map(len, vectors))
    else:
        numbers = np.fromstring(" ".join(filter(None, vectors)).replace(":", " "), sep=" ")
        indices, values, sizes = numbers[::2], numbers[1::2], [vector.count(":") for vector in vectors]
    indices, values = indices.astype(np.uint64), values.clip(-1e30, 1e30).astype(np.float32)
    values[np.isin(indices, np.array([word for word in dropped if word.isdecimal()], dtype=np.uint64))] = 0
    codes, keys = pd.factorize(indices)
    return count_codes(np.cumsum([0, *sizes]), codes, keys, keys.astype(str), values)


def count_terms(
    columns: list[list[Any]], is_text: bool, dropped: Sequence[str], with_pairs: bool
) -> tuple[Terms, Terms | None]:
    """The words and pairs of some text columns as one document, or the indices of a column of vectors."""
    if is_text:
        return count_words(map(" ".join, zip(*columns, strict=True)), dropped, with_pairs)
    return count_indices(columns[0], dropped), None
