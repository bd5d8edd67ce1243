"""Gradient-boosted trees, by LightGBM."""

import re
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
from sklearn.base import BaseEstimator

from oyer.encoders.encoder import Matrix
from oyer.families.family import Family, Params, Shape, Trial
from oyer.families.stopping import Examples
from oyer.models.trees import Tree, Trees

QUIET = {"verbose": -1, "num_threads": 1, "deterministic": True, "metric": "None"}
USUAL_ROUNDS = 1500
# With many classes each round grows many trees, and on text those add little to a linear model.
MOST_TREES, MOST_WIDE_TREES = 6000, 1000
# Rows times classes times columns up to which the first trials run as they are written.
USUAL_WORK = 400_000


class Booster(BaseEstimator):
    """`settings` are LightGBM's. `monotonic_cst` has -1, 0 or 1 for each column, as in scikit-learn."""

    def __init__(self, rounds: int, settings: Params, monotonic_cst: np.ndarray | None = None) -> None:
        self.rounds = rounds
        self.settings = settings
        self.monotonic_cst = monotonic_cst

    @property
    def _stride(self) -> int:
        """Rounds in one step."""
        return int(np.clip(0.4 / self.settings["learning_rate"], 2, 25))

    def steps(self, train: Examples, watched: Matrix | None) -> Iterator[np.ndarray | None]:
        classes = 0 if train.y.dtype.kind == "f" else int(train.y.max()) + 1
        settings = QUIET | self.settings | {"objective": {0: "l2", 2: "binary"}.get(classes, "multiclass")}
        settings |= {"num_class": classes if classes > 2 else 1}
        if self.monotonic_cst is not None:
            settings["monotone_constraints"] = self.monotonic_cst.tolist()
        # Most words are too rare to split on, and are left out at once.
        settings["feature_pre_filter"] = train.matrix.shape[1] > 1000
        rows = lightgbm.Dataset(train.matrix, train.y, weight=train.weights if np.ptp(train.weights) else None)
        self.booster_, seen = lightgbm.Booster(settings, rows), list[np.ndarray]()

        def look(answers: np.ndarray, data: Any) -> list[Any]:
            answers = answers.reshape(len(answers), -1)
            chances = answers.clip(1e-15, 1 - 1e-15)
            seen.append(np.log(chances / (1 - chances) if classes == 2 else chances) if classes else answers.copy())
            return []

        if watched is not None:
            # Any call that is not told the number of threads puts LightGBM back on every core.
            valid = rows.create_valid(watched, np.zeros(watched.shape[0]), params=rows.get_params() | QUIET)
            self.booster_.add_valid(valid, "watched")
        for done in range(0, self.rounds, self._stride):
            for _ in range(min(self._stride, self.rounds - done)):
                self.booster_.update()
            self.booster_.eval_valid(look)
            yield seen.pop() if seen else None

    def scorer_after(self, steps: int) -> Trees:
        text = self.booster_.model_to_string(steps * self._stride)
        fields = ("left_child", "right_child", "split_feature", "threshold", "leaf_value")
        trees = []
        for lines in zip(*(re.findall(rf"\n{field}=(.*)", text) for field in fields), strict=True):
            left, right, columns, thresholds, leaves = (np.array(line.split(), dtype=float) for line in lines)
            # LightGBM numbers a tree's leaves apart from its splits, downwards from -1.
            links = [np.where(side < 0, len(left) - 1 - side, side) for side in (left, right)]
            padded = [np.append(part, -np.ones_like(leaves)) for part in (*links, columns, thresholds)]
            values = np.append(np.zeros_like(left), leaves)[:, None]
            trees.append(Tree(padded[0].astype(int), padded[1].astype(int), padded[2], padded[3], values))
        outputs = self.booster_.num_model_per_iteration()
        return Trees.of(trees, np.arange(len(trees))[:, None] % outputs == np.arange(outputs) if outputs > 1 else None)


def build(trial: Trial, shape: Shape) -> Any:
    rounds = trial.suggest_int("n_estimators", _rounds(shape) // 2, _rounds(shape) * 2, log=True)
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 0.01, 0.4, log=True),
        "num_leaves": trial.suggest_int("num_leaves", 3, 128, log=True),
        "max_depth": trial.suggest_int("max_depth", 2, 12),
        "min_child_samples": trial.suggest_int("min_child_samples", 1, 100, log=True),
        "min_child_weight": trial.suggest_float("min_child_weight", 1e-3, 10, log=True),
        "subsample": trial.suggest_float("subsample", 0.5, 1.0),
        "reg_lambda": trial.suggest_float("reg_lambda", 0.01, 30, log=True),
        # On a sparse matrix, sampling the columns takes three times as long as using them all.
        "colsample_bytree": trial.suggest_float("colsample_bytree", 1.0 if shape.wide else 0.1, 1.0),
        "extra_trees": not shape.wide and trial.suggest_categorical("extra_trees", [False, True]),
    }
    bins = 255 if shape.columns <= 100 else 31 if shape.wide else 63
    layout = "force_row_wise" if shape.wide else "force_col_wise"
    fixed = {"subsample_freq": 1, "max_bin": bins, "max_delta_step": 0 if shape.regression else 5, layout: True}
    return Booster(rounds, settings | fixed | {"seed": shape.seed})


def _pace(shape: Shape) -> float:
    """How many times as fast large data must learn."""
    outputs = shape.classes if shape.classes > 2 else 1
    return float(
        np.clip(
            (shape.rows * outputs * (min(shape.columns, 50) + 10) / USUAL_WORK) ** 0.6, 1.8 if shape.wide else 1, 12
        )
    )


def _rounds(shape: Shape) -> int:
    most = (MOST_WIDE_TREES if shape.wide else MOST_TREES) // (shape.classes if shape.task == "multiclass" else 1)
    return max(4, min(int(USUAL_ROUNDS / _pace(shape)), most))


def sized(params: Params, shape: Shape) -> Params:
    return params | {
        "n_estimators": _rounds(shape),
        "learning_rate": round(min(0.25, params["learning_rate"] * _pace(shape)), 3),
        "min_child_samples": max(1, min(params["min_child_samples"], shape.rows // 30)),
    }


def guesses(shape: Shape) -> list[Params]:
    names = "learning_rate", "num_leaves", "max_depth", "min_child_samples", "colsample_bytree"
    usual = {"min_child_weight": 0.01, "subsample": 0.8, "reg_lambda": 3.0, "extra_trees": False}
    wide = [(0.08, 10, 5, 10, 1.0), (0.1, 24, 8, 30, 1.0), (0.04, 32, 10, 30, 1.0), (0.03, 16, 6, 20, 1.0)]
    narrow = [(0.06, 24, 8, 10, 0.6), (0.06, 6, 3, 5, 0.5)]
    return [sized(usual | dict(zip(names, row, strict=True)), shape) for row in (wide if shape.wide else narrow)]


FAMILY = Family(build, guesses, style="tree", slow=True, derives=True, sized=sized, monotone=True)
