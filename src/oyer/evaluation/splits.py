"""Which rows may teach which. Folds, calibration, ensemble weights, cross-fitting and the bootstrap all ask here."""

import heapq
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from oyer.datasets.declaration import Splitting
from oyer.errors import UserError, quote
from oyer.evaluation.units import find_units
from oyer.schema.labels import split_labels
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.storage import array_digest

Fold = tuple[np.ndarray, np.ndarray]
REDRAWS = 20
STOPPING_PARTS, JOINT_PARTS = 5, 3


@dataclass(frozen=True)
class SplitPlan:
    """`splits` are pairs of training and validation rows: first the `count` folds, then any inner splits.

    What is fitted to out-of-fold answers for a fold (calibration, threshold, ensemble weights) learns from its
    `teachers`. With time or groups, those are splits inside the fold's own training rows. Otherwise they are the other
    folds. Every trial is fitted to the first `routine` splits, and only a study's best to the rest.
    Rows that share one of `units` are not independent. If it `is_joint`, the folds are parts of one validation fold:
    they have the same training rows, and one fit answers them all.
    """

    splits: list[Fold]
    count: int
    routine: int
    teachers: list[list[int]]
    units: np.ndarray
    is_joint: bool = False

    @property
    def folds(self) -> list[Fold]:
        return self.splits[: self.count]

    @property
    def size(self) -> int:
        """The folds as `tune.folds` counts them."""
        return 1 if self.is_joint else self.count

    @cached_property
    def scored_rows(self) -> np.ndarray:
        return np.concatenate([valid for _, valid in self.folds])

    @cached_property
    def key(self) -> str:
        return array_digest(rows for fold in self.folds for rows in fold)

    def lessons(self, fold: int | None, fitted: int) -> list[tuple[int, np.ndarray]]:
        """Each split whose answers may teach the fold, with a flag for each of its validation rows that may.

        `fitted` is how many splits have answers. With no fold, this is for the final model.
        """
        if fold is None or any(split >= fitted for split in self.teachers[fold]):
            return [(k, np.ones(len(valid), dtype=bool)) for k, (_, valid) in enumerate(self.folds) if k != fold]
        known = np.zeros(len(self.units), dtype=bool)
        known[self.scored_rows if self.is_joint else self.splits[fold][0]] = True
        return [(split, known[self.splits[split][1]]) for split in self.teachers[fold]]

    def stoppers(self, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """For early stopping on these validation rows: flags of some that choose a step, and others that get it.

        Those are other units of the same fold, so an inner split's answers owe nothing to the fold that they teach.
        """
        folds = np.full(len(self.units), -1)
        for number, (_, valid) in enumerate(self.folds):
            folds[valid] = number
        folds, parts = folds[rows], np.unique(self.units[rows], return_inverse=True)[1] % STOPPING_PARTS
        pairs = ((folds == fold, parts == part) for fold in np.unique(folds) for part in range(STOPPING_PARTS))
        return [(own & ~answered, own & answered) for own, answered in pairs if (own & answered).any()]

    @classmethod
    def of(
        cls, train: pd.DataFrame, schema: Schema, task: Task, splitting: Splitting, count: int | None, seed: int
    ) -> "SplitPlan":
        """With no `count`, large data gets 3 folds and the rest 5, or as many as very small data has room for."""
        if count == 1:
            whole = cls.of(
                train, schema, task, splitting, None if len(train) < 7500 else min(10, len(train) // 1500), seed
            )
            return whole._joint(train[splitting.time] if splitting.time else None)
        units = find_units(train, schema, splitting, 1 / (count or (3 if len(train) >= 10_000 else 5)))
        room = train[splitting.time].nunique() - 1 if splitting.time else int(units.max()) + 1
        count = count or int(np.clip(room, 2, 3 if len(train) >= 10_000 else 5))
        if splitting.time:
            plan = cls._in_time_order(train[splitting.time], count, units)
        elif splitting.group:
            plan = cls._by_group(task.flags(task.encode(train[task.target])) != 0, count, units, seed)
        else:
            part = deal(_strata(train[task.target], task), units, count, seed)
            others = [[other for other in range(count) if other != fold] for fold in range(count)]
            plan = cls([_apart(part == fold) for fold in range(count)], count, count, others, units)
        if not all(len(rows) for fold in plan.folds for rows in fold):
            raise UserError(f"{too_few(train, splitting)} for {count} folds. Lower tune.folds, or add data.")
        return plan

    def _joint(self, times: pd.Series | None) -> "SplitPlan":
        """The last fold alone, in parts that teach each other or, with time, the later ones."""
        train, valid = self.folds[-1]
        part = np.unique(self.units[valid], return_inverse=True)[1] % JOINT_PARTS
        part = part if times is None else periods(times.iloc[valid], np.ones(JOINT_PARTS))
        splits = [(train, valid[part == k]) for k in np.unique(part)]
        every = range(len(splits))
        teachers = [[other for other in every if other < k or (times is None and other > k)] for k in every]
        return SplitPlan(splits, len(splits), len(splits), teachers, self.units, is_joint=True)

    @classmethod
    def _in_time_order(cls, times: pd.Series, count: int, units: np.ndarray) -> "SplitPlan":
        """Each fold trains on all that came before it, and the first is taught by the end of its own training rows."""
        part = periods(times, np.ones(count + 1))
        splits = [(np.flatnonzero(part <= k), np.flatnonzero(part == k + 1)) for k in range(count)]
        first = splits[0][0]
        late = periods(times.iloc[first], np.array([2, 1])) == 1
        inner = [(first[~late], first[late])] if 0 < late.sum() < len(late) else []
        teachers = [[*range(count, count + len(inner)), *range(fold)] for fold in range(count)]
        return cls(splits + inner, count, count + len(inner), teachers, units)

    @classmethod
    def _by_group(cls, flags: np.ndarray, count: int, units: np.ndarray, seed: int) -> "SplitPlan":
        """Labels do not place a group, unless the draw leaves some fold's training rows without a class.

        A model that is trained without two folds teaches each of them by its answers for the other.
        """
        draws = (deal(np.zeros(len(units), dtype=int), units, count, seed + draw) for draw in range(REDRAWS))
        spread = np.array([len(np.unique(units[rows])) > 1 for rows in flags.T])
        for part in draws:
            if all(flags[part != fold].any(axis=0)[spread].all() for fold in range(count)):
                break
        splits, teachers = [_apart(part == fold) for fold in range(count)], [list[int]() for _ in range(count)]
        for pair in sorted({tuple(sorted((fold, (fold + step) % count))) for fold in range(count) for step in (1, 2)}):
            if count > 2:
                inner = [(pair, _apart(np.isin(part, pair)))]
            else:
                own = np.flatnonzero(part != pair[0])
                half = np.unique(units[own], return_inverse=True)[1] % 2 == 1
                inner = [(pair[:1], (own[~half], own[half]))] if pair[0] == pair[1] and half.any() else []
            for taught, split in inner:
                for fold in taught:
                    teachers[fold].append(len(splits))
                splits.append(split)
        return cls(splits, count, count, teachers, units)


def _apart(held: np.ndarray) -> Fold:
    return np.flatnonzero(~held), np.flatnonzero(held)


def too_few(frame: pd.DataFrame, splitting: Splitting) -> str:
    if column := splitting.group or splitting.time:
        return f"The {frame[column].nunique()} distinct values of {quote(column)} are too few"
    return f"{len(frame)} rows are too few"


def periods(times: pd.Series, shares: np.ndarray) -> np.ndarray:
    """Rows of the same moment share a period. Rows with no time count for no share, and go in the first."""
    rank = times.rank(method="min").fillna(0).to_numpy() - 1
    return np.searchsorted(np.cumsum(shares)[:-1] / shares.sum() * times.count(), rank, side="right")


def _strata(labels: pd.Series, task: Task) -> np.ndarray:
    """The class, the tenth of a continuous target, or the rarest of a row's labels."""
    if task.kind == "regression":
        labels = (labels.rank(method="first") - 1) * 10 // len(labels)
    elif task.kind == "multilabel":
        sets = labels.map(split_labels)
        counts = sets.explode().value_counts().to_dict()
        labels = sets.map(lambda names: min(names, key=counts.__getitem__, default=""))
    return np.asarray(pd.factorize(labels)[0])


def deal(strata: np.ndarray, units: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's part. Each unit, largest first, goes to the part that is shortest of its strata.

    scikit-learn's StratifiedGroupKFold refuses rare classes, and takes minutes on a million groups.
    """
    random, shares = np.random.default_rng(seed), np.ones(count) / count
    sizes, totals = np.bincount(units), np.bincount(strata)
    members = np.argsort(units, kind="stable")
    ends = np.cumsum(sizes)
    part = np.zeros(len(units), dtype=int)
    load = np.zeros((count, len(totals)))
    shuffled = random.permutation(np.flatnonzero(sizes > 1))
    for unit in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        rows = members[ends[unit] - sizes[unit] : ends[unit]]
        counts = np.bincount(strata[rows], minlength=len(totals))
        fullness = (load + counts / 2) @ (counts / totals) / shares + 1e-9 * load.sum(axis=1)
        part[rows] = chosen = fullness.argmin()
        load[chosen] += counts
    singles = random.permutation(np.flatnonzero(sizes[units] == 1))
    for stratum in range(len(totals)):
        rows = singles[strata[singles] == stratum]
        heap = sorted((load[k, stratum], load[k].sum(), k) for k in range(count))
        part[rows] = [heapq.heapreplace(heap, (heap[0][0] + 1, *heap[0][1:]))[2] for _ in rows]
        load[:, stratum] += np.bincount(part[rows], minlength=count)
    return part
