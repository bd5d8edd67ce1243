"""Why a row got its answer: what each of its columns and words adds. This asks only for answers, so it suits any model.

A column's effect is the answer less its mean over that column's typical values. A word's is the answer less that
without the word. For classes both are in log odds: of the positive class, or else of the likeliest answer.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Part
from oyer.encoders.rows import Rows
from oyer.encoders.terms import keys_of, without_words, words_of
from oyer.evaluation.metrics import Answers
from oyer.predictor.typical import Typical
from oyer.schema.schema import Schema
from oyer.schema.task import Task

MOST_TRIED_WORDS, BATCH = 24, 1000
# Row numbers, and for each a reason and its effect.
Effects = tuple[np.ndarray, Any, np.ndarray]
# Encoders' matrices and members' log odds for some rows, each by its key and the columns that it reads.
Known = dict[tuple[object, frozenset[str]], Any]


class Explained(Protocol):
    """What is needed of a Predictor."""

    @property
    def schema(self) -> Schema: ...
    @property
    def task(self) -> Task: ...
    @property
    def typical(self) -> Typical: ...
    @property
    def parts(self) -> list[Part]: ...
    def prepare(self, table: pd.DataFrame, parts: list[Part] | None = None) -> Rows: ...
    def values(self, rows: Rows, known: Known) -> np.ndarray: ...


def explain(predictor: Explained, table: pd.DataFrame, rows: Rows, answers: Answers, count: int) -> dict[str, Any]:
    """The columns `reason_1`, `effect_1` and so on, largest effect first. A row with too few has gaps."""
    names, effects = np.full((len(rows), count), "", dtype=object), np.full((len(rows), count), np.nan)
    outputs = answers.choices if predictor.task.kind == "multiclass" else answers.values.argmax(axis=1)
    outputs = np.ones_like(outputs) if predictor.task.kind == "binary" else outputs
    for start in range(0, len(rows), BATCH):
        some = np.arange(start, min(start + BATCH, len(rows)))
        probe = Probe.of(predictor, rows[some], outputs[some])
        found = [*probe.columns(), *probe.terms(table.iloc[some])]
        parts = [pd.DataFrame({"row": at, "name": name, "effect": effect.round(9)}) for at, name, effect in found]
        if parts:
            ranked = pd.concat(parts).sort_values("effect", key=abs, ascending=False, kind="stable")
            kept = (places := ranked.groupby("row").cumcount().to_numpy()) < count
            cells = start + ranked["row"].to_numpy()[kept], places[kept]
            names[cells], effects[cells] = ranked["name"].to_numpy()[kept], ranked["effect"].to_numpy()[kept]
    pairs = ({f"reason_{i + 1}": names[:, i], f"effect_{i + 1}": effects[:, i]} for i in range(count))
    return {name: column for pair in pairs for name, column in pair.items()}


@dataclass(frozen=True)
class Probe:
    """Some rows, with the output that is watched in each, and the work that a change to one column leaves as it is."""

    predictor: Explained
    rows: Rows
    outputs: np.ndarray
    known: Known
    values: np.ndarray

    @classmethod
    def of(cls, predictor: Explained, rows: Rows, outputs: np.ndarray) -> "Probe":
        known: Known = {}
        return cls(predictor, rows, outputs, known, predictor.values(rows, known))

    def changed(self, at: np.ndarray, columns: Collection[str], prepared: dict[Any, Any]) -> np.ndarray:
        """The values of these rows, which may repeat, with the columns prepared anew."""
        others = {key: self.rows[at].get(*key) for key in self.rows.prepared if key not in prepared}
        known = {key: found[at] for key, found in self.known.items() if key[1].isdisjoint(columns)}
        return self.predictor.values(Rows(others | prepared, len(at)), known)

    def refilled(self, table: pd.DataFrame, at: np.ndarray, cells: dict[str, Any]) -> np.ndarray:
        """The values of these rows of the clean table, with other cells in some columns."""
        parts = [part for part in self.predictor.parts if not cells.keys().isdisjoint(part.columns)]
        return self.changed(at, cells, self.predictor.prepare(table.iloc[at].assign(**cells), parts).prepared)

    def _effects(self, at: np.ndarray, values: np.ndarray) -> np.ndarray:
        pair = np.array([found[np.arange(len(at)), self.outputs[at]] for found in (self.values[at], values)])
        if self.predictor.task.classes:
            pair = np.log(pair + 1e-9) - np.log(1 - pair + 1e-9)
        return np.asarray(pair[0] - pair[1])

    def columns(self) -> Iterator[Effects]:
        every = np.arange(len(self.rows))
        for name, (typical, shares) in self.predictor.typical.values.items():
            at, turns = every.repeat(len(shares)), np.tile(np.arange(len(shares)), len(every))
            values = self.changed(at, [name], {key: found[turns] for key, found in typical.items()})
            yield every, name, self._effects(at, values).reshape(len(every), -1) @ shares

    def terms(self, table: pd.DataFrame) -> Iterator[Effects]:
        """Each text's most telling words. A column of counts or of vectors is one reason, against an empty one."""
        kinds, every = self.predictor.schema.kinds, np.arange(len(table))
        used = [name for name in kinds if any(name in part.columns for part in self.predictor.parts)]
        for name in (name for name in used if kinds[name] in ("counts", "vector")):
            yield every, name, self._effects(every, self.refilled(table, every, {name: ""}))
        texts = [name for name in used if kinds[name] == "text"]
        tried = [
            self._telling(" ".join(cells)) for cells in zip(*(table[name].tolist() for name in texts), strict=True)
        ]
        if words := [word for own in tried for word in own]:
            at = every.repeat(list(map(len, tried)))
            for some in np.array_split(np.arange(len(at)), len(at) // (4 * BATCH) + 1):
                own = [words[i] for i in some]
                yield at[some], own, self.word_effects(table, texts, at[some], own)

    def word_effects(self, table: pd.DataFrame, columns: list[str], at: np.ndarray, words: list[str]) -> np.ndarray:
        """What each of these rows owes to its word, in columns of text or of counts by index."""

        def without(cell: str, word: str, kind: str) -> str:
            return without_words(cell, [word]) if kind == "text" else re.sub(rf"(?<!\S){word}:\S+ ?", "", cell)

        kinds = self.predictor.schema.kinds
        cells = {n: [without(c, w, kinds[n]) for c, w in zip(table[n].iloc[at], words, strict=True)] for n in columns}
        return self._effects(at, self.refilled(table, at, cells))

    def _telling(self, text: str) -> list[str]:
        words = [word.decode() for word in dict.fromkeys(words_of(text))]
        if len(words) <= MOST_TRIED_WORDS:
            return words
        return [
            words[i]
            for i in np.argsort(-self.predictor.typical.telling(keys_of(words)), kind="stable")[:MOST_TRIED_WORDS]
        ]
