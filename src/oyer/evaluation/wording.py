"""Scores and names as people read them. The files keep scikit-learn's names, under which higher is always better."""

import math
from collections.abc import Iterable

from oyer.evaluation.metrics import METRICS
from oyer.schema.cells import brief

TITLES = {"neg_cost": "cost per row", "neg_brier_score": "Brier score", "roc_auc": "ROC AUC", "r2": "R²"}


def number(value: float | None, digits: int = 3) -> str:
    """With about that many digits that count, and no exponent."""
    if value is None or not math.isfinite(value):
        return "undefined"
    if 0 < abs(value) < 0.01:
        return brief(value, min(digits, 3))
    decimals = max(digits, 3) if abs(value) < 1 else max(0, digits - int(math.log10(abs(value))))
    return f"{value:z,.{decimals}f}"


def metric_title(metric: str) -> str:
    return TITLES.get(metric, metric.removeprefix("neg_").replace("_", " ").replace("f1", "F1"))


def is_error(metric: str) -> bool:
    return metric.startswith("neg_")


def shown(metric: str, score: float | None) -> float:
    """An error as a positive number."""
    return math.nan if score is None else -score if is_error(metric) else score


def score_text(metric: str, score: float | None, digits: int = 3) -> str:
    return number(shown(metric, score), digits)


def interval_text(metric: str, ends: Iterable[float | None]) -> str:
    return " to ".join(map(number, sorted(shown(metric, end) for end in ends)))


def family_title(family: str, metric: str) -> str:
    """A regression's linear model is no logistic regression."""
    is_regression = metric in METRICS and METRICS[metric].tasks == ("regression",)
    return "ridge_regression" if is_regression and family == "logistic_regression" else family
