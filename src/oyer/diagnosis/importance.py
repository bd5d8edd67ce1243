"""The columns and words that move a predictor's answers. It treats any model as a black box, and needs no labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oyer.diagnosis.breakdown import Table
from oyer.encoders.rows import Rows
from oyer.encoders.sets import get_encoder, prepare
from oyer.predictor.predictor import Predictor

MOST_ROWS, MOST_COLUMNS = 400, 40
MOST_WORDS, ROWS_PER_WORD = 25, 20


def column_effects(predictor: Predictor, rows: Rows, seed: int) -> Table:
    """How far the answers move, on average, when a column is shuffled among the rows."""
    random = np.random.default_rng(seed)
    sample = random.permutation(len(rows))[:MOST_ROWS]
    prepared = {key: found[sample] for key, found in rows.prepared.items() if found is not None}
    usual = predictor.answer(Rows(prepared, len(sample))).values
    parts = [(part.columns, get_encoder(part.encoder).tabular) for part in predictor.parts]
    groups = dict.fromkeys(group for names, apart in parts for group in ([(n,) for n in names] if apart else [names]))
    if not groups:
        return []

    def relatedness(group: tuple[str, ...]) -> float:
        numbers = prepared.get(("attribute", *group))
        if not isinstance(numbers, np.ndarray):
            return np.inf
        numbers = np.nan_to_num(numbers[:, 0])
        return float(np.abs((numbers - numbers.mean()) @ usual).sum() / (numbers.std() or 1))

    tried = sorted(groups, key=relatedness, reverse=True)[:MOST_COLUMNS]
    # All the shuffles are answered as one batch, since a call costs more than a few hundred rows.
    places = {key: np.tile(np.arange(len(sample)), (len(tried), 1)) for key in prepared}
    for number, group in enumerate(tried):
        order = random.permutation(len(sample))
        for key in (key for key in prepared if key[1:] == group):
            places[key][number] = order
    shuffled = Rows({key: found[places[key].ravel()] for key, found in prepared.items()}, len(tried) * len(sample))
    changes = np.abs(predictor.answer(shuffled).values.reshape(-1, *usual.shape) - usual).max(axis=2).mean(axis=1)
    table: Table = [
        {"column": " + ".join(g), "effect": float(change)} for g, change in zip(tried, changes, strict=True)
    ]
    return sorted(table, key=lambda row: -row["effect"])


def word_effects(predictor: Predictor, frame: pd.DataFrame, rows: Rows, values: np.ndarray) -> Table:
    """What a word adds to the answers of rows that have it, found by deleting it.

    The words tried are those whose presence goes most with the answers.
    """
    schema = predictor.schema
    part = next((part for part in predictor.parts if schema.kinds[part.columns[0]] in ("text", "counts")), None)
    if part is None:
        return []
    words, task = rows.get("words", *part.columns), predictor.task
    present = (words.counts != 0).astype(np.float32).tocsc()
    frequencies = np.diff(present.indptr)
    common = np.flatnonzero(frequencies >= 3)
    covariance = np.abs(present[:, common].T @ (values - values.mean(axis=0))).max(axis=1)
    table = []
    for column in common[np.argsort(-covariance / np.sqrt(frequencies[common]), kind="stable")[:MOST_WORDS]]:
        having, word = present[:, column].indices[:ROWS_PER_WORD], str(words.names[column])
        lacking = replace(schema, dropped_words=(*schema.dropped_words, word))
        without = predictor.answer(prepare(frame.iloc[having], lacking, predictor.parts))
        change = (values[having] - without.values).mean(axis=0)
        towards = 1 if task.kind == "binary" else int(change.argmax())
        label = task.classes[towards] if task.classes else ""
        table.append(
            {"word": word, "effect": float(change[towards]), "towards": label, "rows": int(frequencies[column])}
        )
    return sorted(table, key=lambda row: -abs(row["effect"]))
