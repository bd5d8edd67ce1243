"""A user's scikit-learn scorer, or function of the truth and the answers, as a Metric."""

import inspect
import warnings
from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import make_scorer

from oyer.errors import UserError, quote
from oyer.evaluation.metrics import CLASSES, Answers, Metric
from oyer.schema.task import Task

MOST_SAMPLES = 200


class Recorded(BaseEstimator):
    """An estimator whose input is row numbers, and whose answers are already known."""

    def __init__(self, labels: np.ndarray, probabilities: np.ndarray, classes_: np.ndarray) -> None:
        self.labels, self.probabilities, self.classes_ = labels, probabilities, classes_

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.labels[rows])


class RecordedRegressor(RegressorMixin, Recorded):
    pass


class RecordedClassifier(ClassifierMixin, Recorded):
    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.probabilities[rows])


def _as_users_see_them(task: Task, truth: np.ndarray, answers: Answers) -> tuple[np.ndarray, Recorded]:
    if task.kind == "regression":
        return truth, RecordedRegressor(answers.choices, answers.values, np.zeros(0))
    if task.kind == "multilabel":
        return truth.astype(int), RecordedClassifier(
            answers.choices.astype(int), answers.values, np.arange(truth.shape[1])
        )
    is_numbered = all(name.lstrip("-").isdecimal() for name in task.classes)
    classes = np.array(list(map(int, task.classes)) if is_numbered else task.typed_classes)
    order = np.argsort(classes)
    # A class that training lacks is some class other than the answer.
    labels = classes[np.where(truth < 0, answers.choices - 1, truth)]
    return labels, RecordedClassifier(classes[answers.choices], answers.values[:, order], classes[order])


def as_metric(name: str, given: Metric | Callable[..., float]) -> Metric:
    """A scorer takes (estimator, X, y), and a function (y_true, y_pred). Higher must be better."""
    if isinstance(given, Metric):
        return given
    if not callable(given):
        raise UserError(f"The metric {quote(name)} is a {type(given).__name__}. Give a scorer or a function.")
    required = [
        p for p in inspect.signature(given).parameters.values() if p.default is p.empty and p.kind < p.VAR_POSITIONAL
    ]
    scorer = make_scorer(given) if len(required) == 2 else given

    def weighted(task: Task, truth: np.ndarray, answers: Answers, weights: np.ndarray) -> np.ndarray:
        labels, estimator = _as_users_see_them(task, truth, answers)

        def score(times: np.ndarray) -> float:
            whole = (times % 1 == 0).all()
            rows = np.repeat(np.arange(len(truth)), times.astype(int)) if whole else np.flatnonzero(times)
            try:
                with warnings.catch_warnings(action="ignore"):
                    return float(
                        scorer(estimator, rows, labels[rows], **({} if whole else {"sample_weight": times[rows]}))
                    )
            except Exception as error:
                if not len(rows) or (task.has_one_label and len(set(truth[rows])) < len(task.classes)):
                    return np.nan
                raise UserError(f"The metric {quote(name)} failed: {type(error).__name__}: {error}") from None

        return np.array(list(map(score, weights)))

    return Metric(weighted, (*CLASSES, "regression"), most_samples=MOST_SAMPLES)
