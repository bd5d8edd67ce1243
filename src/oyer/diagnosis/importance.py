"""The columns and words that move a predictor's answers. It treats any model as a black box."""

import numpy as np
import pandas as pd

from oyer.diagnosis.tested import Table
from oyer.encoders.encoder import presence
from oyer.encoders.rows import Rows
from oyer.encoders.terms import LEAST_SHOWN_ROWS
from oyer.predictor.predictor import Predictor
from oyer.predictor.reasons import Probe

MOST_ROWS, MOST_COLUMNS = 200, 40
MOST_WORDS, ROWS_PER_WORD = 64, 6


def column_effects(predictor: Predictor, rows: Rows, seed: int) -> Table:
    """How far the answers move, on average, when a column is shuffled among the rows."""
    random = np.random.default_rng(seed)
    sample = random.permutation(len(rows))[:MOST_ROWS]
    prepared = {key: found[sample] for key, found in rows.prepared.items() if found is not None}
    usual = predictor.answer(Rows(prepared, len(sample))).values
    # Texts that are read as one document are shuffled together.
    read = dict.fromkeys(key[1:] for key in prepared if set(key[1:]) <= set(predictor.schema.columns))
    groups = [group for group in read if not any(set(group) < set(other) for other in read)]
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
        for key in (key for key in prepared if set(key[1:]) <= set(group)):
            places[key][number] = order
    shuffled = Rows({key: found[places[key].ravel()] for key, found in prepared.items()}, len(tried) * len(sample))
    changes = np.abs(predictor.answer(shuffled).values.reshape(-1, *usual.shape) - usual).max(axis=2).mean(axis=1)
    table: Table = [
        {"column": " + ".join(g), "columns": g, "effect": float(change)}
        for g, change in zip(tried, changes, strict=True)
    ]
    return sorted(table, key=lambda row: -row["effect"])


def word_effects(predictor: Predictor, train: pd.DataFrame, rows: Rows, seed: int) -> Table:
    """For each class, what a word adds to its log odds in training rows that have it, found by deleting it.

    The words tried are those that go most with the class. A regression's classes are its lower and higher values.
    """
    task, kinds, random = predictor.task, predictor.schema.kinds, np.random.default_rng(seed)
    keys = [key for key in rows.prepared if key[0] == "words" and kinds.get(key[1]) in ("text", "counts")]
    if not keys or not isinstance(train[keys[0][1]].iloc[0], str):
        return []
    words, columns = rows.get(*keys[0]), [name for name in keys[0][1:] if name in kinds]
    frequencies, targets = words.frequencies(), task.flags(task.encode(train[task.target])).astype(float)
    targets = targets if task.classes else np.hstack([-targets, targets]) / (np.abs(targets).max() or 1)
    centred = (targets - targets.mean(axis=0)).astype(np.float32)
    affinity = presence(words.counts).T @ centred / np.sqrt(frequencies + 1)[:, None]
    affinity[frequencies < LEAST_SHOWN_ROWS] = 0
    most = max(4, MOST_WORDS // targets.shape[1])
    tried = [(w, c) for c, own in enumerate(affinity.T) for w in np.argsort(-own, kind="stable")[:most] if own[w] > 0]
    if not (tried := tried[: 5 * MOST_WORDS]):
        return []
    having = words.counts[:, [word for word, _ in tried]].tocsc()
    samples = [random.permutation(found)[:ROWS_PER_WORD] for found in np.split(having.indices, having.indptr[1:-1])]
    owner = np.repeat(np.arange(len(tried)), list(map(len, samples)))
    table, (chosen, classes) = train.iloc[np.concatenate(samples)], np.array(tried)[owner].T
    probe = Probe.of(predictor, predictor.prepare(table), classes if task.classes else 0 * classes)
    effects = probe.word_effects(table, columns, np.arange(len(table)), words.names[chosen].tolist())
    means = np.bincount(owner, effects if task.classes else effects * (2 * classes - 1)) / np.bincount(owner)
    names = task.classes or ("lower", "higher")
    found: Table = [
        {"word": str(words.names[w]), "effect": float(effect), "towards": names[c], "rows": int(frequencies[w])}
        for (w, c), effect in zip(tried, means, strict=True)
        if effect > 0
    ]
    return sorted(found, key=lambda row: -row["effect"])
