"""Learn the portfolio: the first trials of each study, in the order in which they help an ensemble most for their time.

    .venv/bin/python benchmarks/portfolio.py DATA

Every candidate is cross-validated on the training rows of the suite's tables. No test row is read. The out-of-fold
scores are kept under --work, so a rerun fits only what is new.
"""

import json
import pickle
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from pages import write_table
from projects import HERE, parser
from suite import MOSTLY_TEXT, manifest, split
from suite_fit import METRICS

from oyer.evaluation.calibration import Decision, values_of
from oyer.project.declaring import Choices
from oyer.project.planning import plan_project
from oyer.search.ensemble import Loss, ensemble_weights, greedy_weights
from oyer.search.fits import Fit
from oyer.search.records import Recipe
from oyer.search.scoring import OutOfFold

MOST_ROWS, SIZE = 12_000, 13
OTHERS = ("random_forest", "logistic_regression", "svm")
PORTFOLIO = HERE.parent / "src" / "oyer" / "search" / "portfolio.py"
HEADER = '''"""The first trials on a plain table, best first. benchmarks/portfolio.py learns and writes them."""

from typing import Any

'''
BOOSTER = "learning_rate num_leaves max_depth min_child_samples subsample reg_lambda colsample_bytree extra_trees"
NETWORK = "hidden epochs learning_rate weight_decay dropout bins waves"
KERNEL = "alpha bandwidth focus rotate"


def candidates(family, names, rows, **usual):
    return [(family, dict(zip([*names.split(), "derived", "target"], row, strict=True)) | usual) for row in rows]


CANDIDATES = [
    *candidates(
        "gradient_boosting",
        BOOSTER,
        [
            (0.04, 32, 8, 10, 0.8, 1.0, 0.6, False, "none", "plain"),
            (0.04, 32, 8, 10, 0.8, 3.0, 0.4, False, "both", "root"),
            (0.06, 6, 3, 10, 0.7, 3.0, 0.4, False, "both", "plain"),
            (0.08, 6, 3, 3, 0.9, 0.3, 0.5, False, "none", "root"),
            (0.05, 64, 10, 3, 1.0, 0.3, 0.7, True, "both", "plain"),
            (0.06, 12, 6, 10, 0.8, 3.0, 0.6, True, "levels", "plain"),
            (0.06, 80, 12, 5, 0.8, 0.1, 0.25, False, "levels", "log"),
            (0.05, 16, 6, 30, 0.9, 0.05, 0.2, False, "none", "plain"),
        ],
        min_child_weight=0.001,
    ),
    *candidates(
        "deep_network",
        NETWORK,
        [
            (128, 40, 0.05, 0.1, 0.0, 8, 4, "none", "plain"),
            (96, 40, 0.05, 0.2, 0.1, 0, 8, "both", "root"),
            (96, 40, 0.05, 0.4, 0.25, 16, 0, "levels", "plain"),
            (64, 80, 0.08, 0.15, 0.0, 0, 4, "none", "root"),
            (96, 25, 0.03, 0.3, 0.3, 0, 0, "none", "plain"),
            (96, 60, 0.06, 0.2, 0.05, 24, 2, "arithmetic", "log"),
        ],
    ),
    *candidates(
        "kernel_ridge",
        KERNEL,
        [
            (0.01, 3.0, 1.0, False, "none", "plain"),
            (0.01, 5.0, 0.6, True, "none", "root"),
            (0.2, 2.0, 0.7, False, "both", "plain"),
        ],
    ),
]


def trainer_of(data, name, about, work):
    folder = split(data, name, about, work)
    rows = pd.read_csv(folder / "train.csv", dtype=str, keep_default_na=False)[:MOST_ROWS]
    settings = {"tune.folds": 5 if len(rows) < 2000 else 3, "tune.metric": METRICS[about["task"]]}
    return plan_project({"train": rows, "test": rows[:100]}, Choices("label"), Path("unwritten"), settings).trainer


def outcomes_of(trainer, path):
    """The fits of each candidate, and of the other families' guesses, on the widest feature set that each takes."""
    found = pickle.loads(path.read_bytes()) if path.exists() else {}
    with trainer.searching() as (runner, grid, _):
        data, sets = runner.data, dict(grid.pairs)
        others = [n for n in OTHERS if n in sets]
        guesses = [(n, guess) for n in others for guess in data.plugins.family(n).guesses(data.shape(sets[n]))[:2]]
        fits, guesses = {}, [] if found else guesses
        for family, params in [*CANDIDATES, *guesses]:
            if (key := json.dumps([family, params])) not in found:
                shape = data.shape(sets[family])
                params = data.plugins.family(family).sized(params, shape) | (
                    {} if shape.skewed else {"target": "plain"}
                )
                recipe = Recipe(family=family, feature_set=sets[family], params=params)
                fits[key] = [Fit(recipe, fold) for fold in range(data.plan.count)]
        done = iter(runner.run(fit for own in fits.values() for fit in own))
        found |= {key: [next(done) for _ in own] for key, own in fits.items()}
    path.write_bytes(pickle.dumps(found))
    return data, found


class Table:
    """One table's out-of-fold answers, which give the error of an ensemble of any of the candidates."""

    def __init__(self, data, found):
        keys = [json.dumps(list(candidate)) for candidate in CANDIDATES]
        others = [key for key in found if json.loads(key)[0] in OTHERS]
        self.data, self.others = data, list(range(len(keys), len(keys) + len(others)))
        self.seconds = np.array([sum(sum(outcome.seconds) for outcome in found[key]) for key in keys])
        pool, self.folds = [OutOfFold(data, None, found[key]) for key in keys + others], []
        for fold, (_, valid) in enumerate(data.plan.folds):
            members = np.array([member.lesson_logits(fold) for member in pool])
            centre = np.tensordot(ensemble_weights(pool, fold), members, 1)
            products = Loss(data, pool[0].lesson_rows(fold)).products(members, centre)
            self.folds.append((products, np.array([member.logits(fold) for member in pool]), data.y[valid]))
        self.error = cache(self._error)

    def _error(self, chosen):
        data, used, scores = self.data, [*chosen, *self.others], []
        for products, logits, truth in self.folds:
            weights = greedy_weights(products[np.ix_(used, used)])
            values = values_of(data.task, np.tensordot(weights, logits[used], 1))
            scores.append(data.metric.score(data.task, truth, Decision.even(data.task).answers(values)))
        return np.log((data.task.kind == "binary") - np.mean(scores))


def learn(tables):
    """The candidates in order of what each takes off the mean log error, for the root of its seconds."""
    seconds, chosen = np.mean([table.seconds for table in tables], axis=0), []

    def error(candidates):
        return np.mean([table.error(frozenset(candidates)) for table in tables])

    while len(chosen) < SIZE:
        left = [i for i in range(len(CANDIDATES)) if i not in chosen]
        chosen.append(max(left, key=lambda i: (error(chosen) - error([*chosen, i])) / seconds[i] ** 0.5))
    return chosen


def main():
    options = parser(__doc__).parse_args()
    (options.work / "portfolio").mkdir(parents=True, exist_ok=True)
    tables = [
        Table(*outcomes_of(trainer_of(options.data, name, about, options.work), options.work / "portfolio" / name))
        for name, about in manifest(options.data).items()
        if name not in MOSTLY_TEXT
    ]
    order, rows = learn(tables), []
    apart = [learn([other for other in tables if other is not table]) for table in tables]
    for size in (1, 2, 3, 4, 6, 9, SIZE):
        errors = [
            np.exp(
                np.mean(
                    [t.error(frozenset(o[:size])) - t.error(frozenset()) for t, o in zip(tables, orders, strict=True)]
                )
            )
            for orders in ([order] * len(tables), apart)
        ]
        seconds = np.mean([table.seconds[order[:size]].sum() for table in tables])
        rows.append([str(size), f"{seconds:.0f}", *(f"{error:.3f}" for error in errors)])
    write_table("benchmarks.md", "portfolio", ["Trials", "CPU seconds", "Error", "Leaving each table out"], rows)
    entries = "".join(f"    {CANDIDATES[i]!r},\n" for i in order).replace("'", '"')
    PORTFOLIO.write_text(f"{HEADER}PORTFOLIO: list[tuple[str, dict[str, Any]]] = [\n{entries}]\n")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", PORTFOLIO], check=True)


if __name__ == "__main__":
    main()
