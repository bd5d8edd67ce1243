"""The columns and words that move a predictor's answers. It treats any model as a black box, and needs no labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oyer.evaluation.breakdown import Table
from oyer.features.rows import Rows, prepare
from oyer.predictor import Predictor

MOST_ROWS, MOST_COLUMNS = 400, 40
MOST_WORDS, ROWS_PER_WORD = 25, 20


def column_effects(predictor: Predictor, rows: Rows, seed: int) -> Table:
    """How far the answers move, on average, when a column is shuffled among the rows."""
    random = np.random.default_rng(seed)
    sample = random.permutation(len(rows))[:MOST_ROWS]
    prepared = {key: found[sample] for key, found in rows.prepared.items() if found is not None}
    usual = predictor.answer(Rows(prepared, len(sample))).values
    groups = list(
        dict.fromkeys(
            c for p in predictor.parts for c in ([(n,) for n in p.columns] if p.encoder == "misc" else [p.columns])
        )
    )

    def relatedness(group: tuple[str, ...]) -> float:
        numbers = prepared.get(("attribute", *group))
        if not isinstance(numbers, np.ndarray):
            return np.inf
        numbers = np.nan_to_num(numbers[:, 0])
        return float(np.abs((numbers - numbers.mean()) @ usual).sum() / (numbers.std() or 1))

    table = []
    for group in sorted(groups, key=relatedness, reverse=True)[:MOST_COLUMNS]:
        order = random.permutation(len(sample))
        shuffled = {key: found[order] if key[1:] == group else found for key, found in prepared.items()}
        change = np.abs(predictor.answer(Rows(shuffled, len(sample))).values - usual).max(axis=1)
        table.append({"column": " + ".join(group), "effect": float(change.mean())})
    return sorted(table, key=lambda row: -row["effect"])


def word_effects(predictor: Predictor, frame: pd.DataFrame, rows: Rows, values: np.ndarray) -> Table:
    """What a word adds to the answers of rows that have it, found by deleting it.

    The words tried are those whose presence goes most with the answers.
    """
    part = next((part for part in predictor.parts if part.encoder in ("bow", "tfidf", "glove")), None)
    if part is None:
        return []
    words, task = rows.get("words", *part.columns), predictor.decision.task
    present = (words.counts != 0).astype(np.float32).tocsc()
    frequencies = np.diff(present.indptr)
    common = np.flatnonzero(frequencies >= 3)
    covariance = np.abs(present[:, common].T @ (values - values.mean(axis=0))).max(axis=1)
    table = []
    for column in common[np.argsort(-covariance / np.sqrt(frequencies[common]), kind="stable")[:MOST_WORDS]]:
        having, word = present[:, column].indices[:ROWS_PER_WORD], str(words.names[column])
        dataset = predictor.dataset.model_copy(update={"dropped_words": (*predictor.dataset.dropped_words, word)})
        without = replace(predictor, dataset=dataset).answer(prepare(frame.iloc[having], dataset, predictor.parts))
        change = (values[having] - without.values).mean(axis=0)
        towards = 1 if task.kind == "binary" else int(change.argmax())
        label = task.classes[towards] if task.classes else ""
        table.append(
            {"word": word, "effect": float(change[towards]), "towards": label, "rows": int(frequencies[column])}
        )
    return sorted(table, key=lambda row: -abs(row["effect"]))
