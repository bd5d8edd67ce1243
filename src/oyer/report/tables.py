"""The leaderboard, and the tables behind `dvc plots`."""

from pathlib import Path
from typing import Any

import pandas as pd

from oyer.diagnosis.tested import Table
from oyer.report.spreadsheet import write_csv
from oyer.search.records import BASELINE, SearchResult

COLUMNS = [
    "family", "feature_set", "cv_mean", "cv_std", "train", "test", "trials", "seconds", "gap", "test_low", "test_high",
    "p", "p_holm", "ties_winner", "state", "note", "metric", "dataset",
]  # fmt: skip
PLOTS = {
    "history": ["trial", "score", "best"],
    "learning_curve": ["rows", "train", "validation"],
    "calibration": ["predicted", "observed"],
    "roc": ["false_positive_rate", "true_positive_rate"],
    "precision_recall": ["recall", "precision"],
}


def leaderboard(result: SearchResult, tests: dict[str, Any] | None, title: str) -> pd.DataFrame:
    """The winner, the rest by cross-validation, and then the studies that gave no model, with the reason."""
    rows, metric = [], result.metric
    for study in result.studies:
        failed = sum(trial.state == "failed" for trial in study.trials)
        row: dict[str, Any] = {"family": study.family, "feature_set": study.feature_set, "trials": len(study.trials)}
        row |= {"seconds": round(study.seconds, 1), "state": study.state, "metric": metric, "dataset": title}
        row["note"] = study.note or (f"{failed} trials failed" if failed else "")
        if study.model:
            row |= {"cv_mean": study.cv[metric], "cv_std": study.cv_std, "train": study.train[metric]}
            row["gap"] = study.train[metric] - study.cv[metric]
        if tests and (test := tests.get(study.name)):
            row["test"] = test["scores"][metric]
            row |= dict(zip(("test_low", "test_high"), test["interval"], strict=True))
            row |= {"p": test["p"], "p_holm": test["p_holm"], "ties_winner": test["ties"]}
        rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS).map(lambda v: float(f"{v:.7g}") if isinstance(v, float) else v)


def history(result: SearchResult) -> Table:
    """The complete trials in the order in which they started, with the best score so far."""
    trials = sorted(
        (t for study in result.studies if study.family != BASELINE for t in study.trials),
        key=lambda trial: trial.started,
    )
    scores = pd.Series([trial.cv_mean for trial in trials]).dropna()
    return [{"trial": i, "score": s, "best": b} for i, s, b in zip(scores.index, scores, scores.cummax(), strict=True)]


def write_plots(folder: Path, plots: dict[str, Table]) -> None:
    """A plot that does not suit the task is a file with no rows."""
    for name, columns in PLOTS.items():
        write_csv(folder / f"{name}.csv", [pd.DataFrame(plots.get(name, []), columns=columns)])
