"""How often the champion rule crowns an equally good search, and one that is truly better. The data is synthetic.

    .venv/bin/python benchmarks/promotions.py

Each table has a holder from a search of four families. Its challengers are such searches with other seeds: on the same
columns, or with one more that tells something new. Fresh rows give each challenger's true lead.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pages import record, recorded, write_table
from scipy.special import expit

from oyer.evaluation.metrics import Answers
from oyer.project.declaring import Choices
from oyer.project.planning import plan_project
from oyer.search.champion import Holder, Winner, behind, margin, rule
from oyer.search.refit import cross_validate

TABLES, ROWS, FRESH_ROWS = range(300, 318), 1000, 20_000
SETTINGS = {"tune.families": ["gradient_boosting", "logistic_regression", "svm", "kernel_ridge"], "tune.trials": 3}
# How much noise hides the extra column. With none given, there is no such column.
NOISES = ("none", "none", "none", "0.9", "1.3", "1.7")


def rows_of(table, count, noise, fresh=False):
    random = np.random.default_rng([table, fresh])
    x, hidden, blur = random.normal(size=(count, 6)), random.normal(size=count), random.normal(size=count)
    odds = 1.2 * x[:, 0] + np.sin(2 * x[:, 1]) + 0.8 * x[:, 2] * x[:, 3] + 1.3 * hidden
    frame = pd.DataFrame(x).add_prefix("x").assign(label=random.random(count) < expit(odds))
    return frame if noise == "none" else frame.assign(extra=hidden + float(noise) * blur)


@lru_cache(maxsize=2)
def searched(table, noise, seed):
    given = {"train": rows_of(table, ROWS, noise)}
    trainer = plan_project(given, Choices("label"), Path("unwritten"), SETTINGS | {"seed": seed}).trainer
    found, fresh = trainer.search(), rows_of(table, FRESH_ROWS, noise, fresh=True)
    return trainer, found, (found.winner.predictor().predict(fresh)["label"] == fresh["label"]).mean()


def contest(table, seed, noise):
    (_, first, held), (trainer, second, truth) = searched(table, "none", 0), searched(table, noise, seed)
    candidate, result = first.result.winner.candidate, second.result
    with trainer.runner(data := trainer.data_for(candidate), []) as runner:
        scored = cross_validate(runner, candidate)[0]
    pair, resampler = (second.out_of_fold, Answers.join(scored.answers)), data.resampler()
    holder = Holder("1", score=scored.mean, margin=margin(resampler, *pair), behind=behind(resampler, *pair))
    ruling = rule(Winner("2", result.winner.cv["accuracy"], result.corrected), holder, "accuracy")
    found = {"crowned": ruling.crowns, "ahead": result.winner.cv["accuracy"] > scored.mean, "lead": truth - held}
    return found | {"paired": resampler.standard_errors(pair, 1000)[1], "behind": holder.behind}


def main():
    cells = [{"table": t, "seed": s, "noise": n} for t in TABLES for s, n in enumerate(NOISES, 1)]
    record("promotions", cells, contest)
    runs = recorded("promotions").set_index("noise").astype(float)
    better = runs.drop(index="none")
    groups = {"Equally good": runs.loc["none"]}
    for low, high in [(0.5, 1.5), (1.5, 2.5), (2.5, 9.5)]:
        within = (better.lead / better.paired).between(low, high)
        groups[f"Better by {low} to {high} standard errors of the difference"] = better[within]
    rows = [[name, str(len(g)), f"{g.crowned.mean():.0%}", f"{g.ahead.mean():.0%}"] for name, g in groups.items()]
    write_table("champion.md", "rates", ["The challenger is", "Runs", "Crowned", "Has the higher score"], rows)


if __name__ == "__main__":
    main()
