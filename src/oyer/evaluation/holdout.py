"""The test rows of a dataset that has no test file. A row keeps its side as the data grows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import ID, SPLITS, Meaning, Splitting
from oyer.errors import UserError, quote
from oyer.evaluation.splits import periods, too_few
from oyer.evaluation.units import find_units
from oyer.schema.cells import row_hashes
from oyer.schema.costs import with_costs
from oyer.schema.labels import check_test_labels, find_classes, respell
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.storage import digest


def row_keys(frame: pd.DataFrame, meaning: Meaning) -> np.ndarray:
    """What a row is known by from one run to the next: its id, or else its values and which repeat of them it is."""
    names = [ID] if meaning.id else sorted(name for name in [*meaning.features, meaning.target] if name in frame)
    values = pd.Series(row_hashes(frame[names]))
    return row_hashes(pd.DataFrame({"values": values, "repeat": values.groupby(values).cumcount()}))


def hold_out(
    frame: pd.DataFrame, schema: Schema, task: Task, splitting: Splitting, seed: int, earlier: np.ndarray | None = None
) -> np.ndarray:
    """A flag for each test row. `earlier` is 1 for a row that was one before, 0 for a training row, or NaN if new."""
    share, earlier = splitting.test_share, np.full(len(frame), np.nan) if earlier is None else earlier
    if splitting.time:
        times = frame[splitting.time]
        trained = times[earlier == 0].dropna()
        held = periods(times, np.array([1 - share, share])) == 1
        held &= (times > trained.max()).to_numpy() if len(trained) else True
    else:
        units = find_units(frame, schema, splitting, min(share, 1 - share))
        is_stratified = task.has_one_label and not splitting.group
        strata = frame[task.target] if is_stratified else pd.Series("", frame.index)
        drawn = _draw(strata.iloc[np.unique(units, return_index=True)[1]].reset_index(drop=True), share, seed)[units]
        # A unit that has trained a model is never tested, even where new rows have joined it to a tested one.
        known = pd.Series(earlier).groupby(units).transform("min").to_numpy()
        held = np.where(np.isnan(known), drawn, known == 1)
    if held.all() or not held.any():
        raise UserError(f"{too_few(frame, splitting)} to hold out a test set. Add data, or give a test file.")
    return np.asarray(held)


def _draw(strata: pd.Series, share: float, seed: int) -> np.ndarray:
    """In each stratum, one unit of every 1 / share in turn, but never the first. Later units change no earlier one."""
    held = np.zeros(len(strata), dtype=bool)
    for name, members in strata.groupby(strata).indices.items():
        starts = np.ceil(np.arange(int(len(members) * share) + 2) / share - 1e-9).astype(int)
        starts[0] = min(1, starts[1] - 1)
        chances = np.random.default_rng([seed, int(digest(name), 16)]).random(len(starts) - 1)
        places = starts[:-1] + (chances * np.diff(starts)).astype(int)
        held[members[places[(places > 0) & (places < len(members))]]] = True
    if not held.any():
        held[np.flatnonzero(strata.duplicated())[-1:]] = True
    return held


def split_tables(
    tables: Tables, meaning: Meaning, seed: int, sides: pd.Series | None = None
) -> tuple[Tables, pd.Series | None]:
    """All three tables, with the classes of the training rows; and the side of each row key that was ever drawn.

    `sides` is that from the last run with this seed.
    """
    splits, task, where = dict(tables.splits), tables.task, tables.log["train"]["file"]
    train, target = splits["train"], task.target
    if meaning.group and meaning.group not in train:
        raise UserError(f"group is {quote(meaning.group)}, but {where} has no such column.")
    if "test" not in splits:
        keys = row_keys(train, meaning)
        earlier = None if sides is None else sides.reindex(keys).to_numpy(dtype=float)
        held = hold_out(train, tables.schema, task, meaning, seed, earlier)
        splits["train"], splits["test"] = train[~held], train[held]
        sides = pd.concat([sides, pd.Series(held, keys)])
        sides = sides[~sides.index.duplicated(keep="last")].sort_index()
    classes = find_classes(splits["train"][target], task.kind, where, meaning.positive)
    if task.has_one_label:
        task = replace(task, kind="binary" if len(classes) == 2 else "multiclass")
        if "test" in tables.splits:
            splits["test"] = splits["test"].assign(**{target: respell(splits["test"][target], classes)})
            check_test_labels(splits["test"][target], classes, tables.log["test"]["file"])
    splits.setdefault("eval", train.iloc[:0].drop(columns=target))
    splits = {split: splits[split].reset_index(drop=True) for split in SPLITS}
    return replace(tables, task=with_costs(replace(task, classes=classes), meaning.costs), splits=splits), sides
