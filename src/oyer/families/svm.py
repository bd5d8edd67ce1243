"""A support vector machine, linear or RBF. Where the exact kernel would be slow, Nystroem's method stands in."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.utils.extmath import row_norms

from oyer.encoders.encoder import Matrix
from oyer.families import linear_svm
from oyer.families.family import Family, Params, Shape, Trial
from oyer.families.linear_svm import machine


class UnitVariance(TransformerMixin, BaseEstimator):
    """Scale all columns alike to a total variance of 1, so that one range of gamma suits any width."""

    def fit(self, matrix: Matrix, y: Any = None) -> Self:
        variance = row_norms(matrix, squared=True).mean() - np.square(matrix.mean(axis=0)).sum()
        self.factor_ = float(variance) ** -0.5 if variance > 1e-9 else 1.0
        return self

    def transform(self, matrix: Matrix) -> Matrix:
        return matrix * self.factor_


def is_exact(shape: Shape) -> bool:
    """The exact kernel's cost grows with the square of the rows in each pair of classes."""
    if shape.wide:
        return shape.rows <= 1500
    return shape.rows**2 / max(2, shape.classes if shape.task == "multiclass" else 2) <= 5e7 and shape.rows <= 25_000


def build(trial: Trial, shape: Shape) -> Any:
    if trial.suggest_categorical("kernel", ["linear", "rbf"]) == "linear":
        return linear_svm.build(trial, shape)
    c = trial.suggest_float("rbf_C", 0.1, 100, log=True)
    gamma = trial.suggest_float("gamma", 0.03, 8, log=True)
    if is_exact(shape):
        exact = (SVR if shape.regression else SVC)(C=c, gamma=gamma, cache_size=100, max_iter=50 * shape.rows + 10_000)
        return make_pipeline(UnitVariance(), exact)
    landmarks = 100
    return make_pipeline(
        UnitVariance(), Nystroem(gamma=gamma, n_components=landmarks, random_state=shape.seed), machine(c, shape)
    )


def guesses(shape: Shape) -> list[Params]:
    linear = [{"kernel": "linear", "C": c} for c in (0.1, 0.5, 0.03)]
    rbf = [{"kernel": "rbf", "rbf_C": c, "gamma": gamma} for c, gamma in [(2.0, 0.7), (10.0, 2.0), (10.0, 0.15)]]
    return [*linear, rbf[0]] if shape.wide else [rbf[0], linear[0], *rbf[1:]]


FAMILY = Family(build, guesses, style="distance", aliases={"rbf_C": "C"})
