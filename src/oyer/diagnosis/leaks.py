"""Columns, gaps and words that nearly give the answer away. Only training rows are looked at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor

from oyer.encoders.rows import Rows
from oyer.encoders.terms import Terms, column_entries
from oyer.errors import listing, quote
from oyer.evaluation.metrics import ratio
from oyer.schema.schema import Schema
from oyer.schema.task import Task

LEAST_ROWS, MOST_ROWS, MOST_LEVELS = 10, 6000, 12
# Agreement beyond chance. A measurement can honestly come close, so it must come closer than a code.
CODE_AGREEMENT, MEASURE_AGREEMENT, CLASS_AGREEMENT = 0.85, 0.96, 0.985
SHARE_OF_GAIN = 0.4
FEW_CLASSES = 4


@dataclass(frozen=True)
class Suspect:
    """The suspect is `words`, if there are any, and otherwise the whole column."""

    column: str
    evidence: str
    words: tuple[str, ...] = ()


def find_suspects(train: pd.DataFrame, rows: Rows, schema: Schema, task: Task, model_gain: float) -> list[Suspect]:
    """`model_gain` is the share of the baseline's squared error that the winner removes."""
    flags = task.flags(task.encode(train[task.target])).astype(float)
    suspects = []
    for name in schema.columns:
        has_terms = schema.form(name) == "terms"
        gaps = (train[name].str.len() == 0 if has_terms else train[name].isna()).to_numpy()
        evidence = _gaps(gaps, flags, task, model_gain)
        if evidence is None and not has_terms:
            evidence = _values(train[name], flags, task) or _levels(
                train[name], rows.get("attribute", name), flags, task
            )
        if evidence:
            suspects.append(Suspect(name, f"{quote(name)}: {evidence}"))
    for key, terms in rows.prepared.items():
        if key[0] == "words" and (found := _telltales(terms.counts, flags, task, are_words=True)):
            words = tuple(str(terms.names[column]) for column in found)
            what = "The word" if schema.kinds[key[1]] == "text" else "The index"
            marks = [f"{what} {quote(word)} {text}" for word, text in zip(words[:3], found.values(), strict=False)]
            others = f" Also suspect: {listing(words[3:])}." if words[3:] else ""
            evidence = f"{listing(key[1:])}: t{' '.join(marks)[1:]}{others}"
            suspects.append(Suspect(key[1], evidence, words))
    return suspects


def _telltales(marks: sparse.csr_matrix, flags: np.ndarray, task: Task, are_words: bool = False) -> dict[int, str]:
    """The columns of `marks` whose rows are nearly all of one class, and much of that class."""
    if task.kind == "regression":
        return {}
    sizes = flags.sum(axis=0)
    present = (marks != 0).astype(np.float32)
    support = column_entries(present)
    columns = np.flatnonzero(support >= max(LEAST_ROWS, sizes.min() / 2))
    hits, support = present[:, columns].T @ flags, support[columns, None]
    base, precision, recall = sizes / len(flags), hits / support, ratio(hits, sizes)
    pure = ((precision >= 1 - 0.05 * (1 - base)) & (recall >= 0.5)) | (
        (precision >= 1 - 0.12 * (1 - base)) & (recall >= 0.9)
    )
    if are_words and task.kind != "binary":
        # Among several topics, each honestly has words of its own. A leak is near perfect, or gives most rows away.
        least = 0.5 if task.has_one_label and len(sizes) <= FEW_CLASSES else 0.98
        perfect = (precision >= 0.99) & (recall >= least) & (hits >= 3 * LEAST_ROWS) & (base >= 0.05)
        strong = pure & (recall >= 0.9)
        pure = strong if sizes[strong.any(axis=0)].sum() >= 0.75 * sizes.sum() else perfect
    beyond_luck = hits * np.log(base.clip(min=1e-12)) < np.log(1e-4 / max(len(columns), 1))
    found = sorted(zip(*np.nonzero(pure & beyond_luck & (base <= 0.8)), strict=True), key=lambda at: -recall[at])
    return {
        int(
            columns[i]
        ): f"marks {recall[i, c]:.0%} of the class {quote(task.classes[c])}, and {precision[i, c]:.0%} of "
        "the rows that it marks are of that class."
        for i, c in found
    }


def _gaps(gaps: np.ndarray, flags: np.ndarray, task: Task, model_gain: float) -> str | None:
    if not LEAST_ROWS <= gaps.sum() <= len(gaps) - LEAST_ROWS:
        return None
    for side, evidence in _telltales(sparse.csr_matrix(np.column_stack([gaps, ~gaps])), flags, task).items():
        return f"being {'filled in' if side else 'missing'} {evidence}"
    left = sum(flags[side].var(axis=0).sum() * side.mean() for side in (gaps, ~gaps))
    gain = 1 - left / flags.var(axis=0).sum()
    if gain > max(0.05, 20 / len(gaps), SHARE_OF_GAIN * model_gain):
        share = gain / max(model_gain, gain)
        return f"whether it is missing carries, by itself, {share:.0%} of the model's gain over the baseline."
    return None


def _values(values: pd.Series, flags: np.ndarray, task: Task) -> str | None:
    """Predict each half of the rows from the other half, by this column alone."""
    sample = np.random.default_rng(0).permutation(len(values))[:MOST_ROWS]
    values, flags = values.iloc[sample].reset_index(drop=True), flags[sample]
    if len(values) < 2 * LEAST_ROWS or values.nunique() < 2:
        return None
    is_measure = not pd.api.types.is_string_dtype(values.dtype) and values.nunique() > max(MOST_LEVELS, flags.shape[1])
    codes = values.rank(method="dense").fillna(0).to_numpy(dtype=int)
    guesses, halves = np.zeros_like(flags), np.arange(len(values)) % 2 == 0
    for known in (halves, ~halves):
        if is_measure:
            tree = DecisionTreeRegressor(
                max_leaf_nodes=64 if task.kind == "regression" else 2 * flags.shape[1], random_state=0
            )
            guesses[~known] = (
                tree.fit(codes[known, None], flags[known]).predict(codes[~known, None]).reshape(-1, flags.shape[1])
            )
        else:
            means = pd.DataFrame(flags[known]).groupby(codes[known]).mean().reindex(codes[~known]).to_numpy()
            guesses[~known] = np.where(np.isnan(means), flags[known].mean(axis=0), means)
    if task.kind == "regression":
        explained = 1 - np.square(guesses - flags).mean() / flags.var()
        return (
            f"by itself it explains {explained:.1%} of the target's variance."
            if explained >= MEASURE_AGREEMENT
            else None
        )
    chosen = task.flags(guesses.argmax(axis=1)) if task.has_one_label else guesses > 0.5
    true, predicted = flags.mean(axis=0), chosen.mean(axis=0)
    wrong, by_chance = (chosen != flags).mean(axis=0), true + predicted - 2 * true * predicted
    if by_chance.sum() and 1 - wrong.sum() / by_chance.sum() >= (MEASURE_AGREEMENT if is_measure else CODE_AGREEMENT):
        return f"by itself it gives the label of {(chosen == flags).all(axis=1).mean():.1%} of the rows."
    for c in np.flatnonzero((flags.sum(axis=0) >= LEAST_ROWS) & (wrong < (1 - CLASS_AGREEMENT) * by_chance)):
        return f"by itself it tells the class {quote(task.classes[c])} from the rest in {1 - wrong[c]:.1%} of the rows."
    return None


def _levels(values: pd.Series, prepared: Terms | np.ndarray | None, flags: np.ndarray, task: Task) -> str | None:
    if isinstance(prepared, Terms) and prepared.names is not None:
        marks, names = prepared.counts, [f"the value {quote(name)}" for name in prepared.names]
    else:
        counts = values.value_counts()
        levels = counts.index if len(counts) <= MOST_LEVELS else counts.index[:1]
        if not len(levels) or counts.iloc[0] < len(values) / MOST_LEVELS:
            return None
        marks = sparse.csr_matrix(np.column_stack([*(values == level for level in levels), values != levels[0]]))
        names = [*(f"the value {level}" for level in levels), f"any value but {levels[0]}"]
    return next((f"{names[level]} {evidence}" for level, evidence in _telltales(marks, flags, task).items()), None)
