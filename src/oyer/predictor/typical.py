"""What a reason is measured against: a few typical values of each column, and the words that tell most."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from oyer.encoders.rows import Key, Rows
from oyer.encoders.selection import relevance
from oyer.encoders.terms import Terms

VALUES, MOST_WORDS, MOST_ROWS = 10, 5000, 10_000


@dataclass(frozen=True)
class Typical:
    """`values` has, by column, some prepared values and their shares. Each column is sampled by itself.

    `words` has, by the columns of a text, ascending keys and how much each goes with the label.
    """

    values: dict[str, tuple[dict[Key, Any], np.ndarray]]
    words: dict[tuple[str, ...], tuple[np.ndarray, np.ndarray]]

    @classmethod
    def fit(cls, rows: Rows, y: np.ndarray) -> "Typical":
        sample = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS])
        values, words = {}, {}
        for key in rows.prepared:
            if key[0] == "attribute":
                found = rows.prepared[key][sample]
                order = found.row_keys() if isinstance(found, Terms) else found[:, 0]
                spaced = np.argsort(order, kind="stable")[((np.arange(VALUES) + 0.5) * len(order) / VALUES).astype(int)]
                _, first, counts = np.unique(order[spaced], return_index=True, return_counts=True)
                own = {
                    k: _trimmed(rows.prepared[k][sample[spaced[first]]])
                    for k in (key, ("characters", key[1]))
                    if k in rows.prepared
                }
                values[key[1]] = own, counts / VALUES
            elif key[0] == "words" and len((terms := rows.prepared[key][sample]).keys):
                scores = relevance(terms.counts, y[sample]) * (terms.frequencies() > 1)
                kept = np.sort(np.argsort(-scores, kind="stable")[: min(MOST_WORDS, np.count_nonzero(scores))])
                words[key[1:]] = terms.keys[kept], scores[kept].astype(np.float32)
        return cls(values, words)

    def only(self, columns: Collection[str]) -> "Typical":
        values = {name: found for name, found in self.values.items() if name in columns}
        return Typical(values, {names: found for names, found in self.words.items() if set(names) & set(columns)})

    def telling(self, keys: np.ndarray) -> np.ndarray:
        found = np.zeros(len(keys))
        for known, scores in (pair for pair in self.words.values() if len(pair[0])):
            places = np.minimum(known.searchsorted(keys), len(known) - 1)
            found += scores[places] * (known[places] == keys)
        return found


def _trimmed(found: Any) -> Any:
    if not isinstance(found, Terms):
        return found
    keys = found.keys[found.frequencies() > 0]
    return Terms(found.select(keys), keys)
