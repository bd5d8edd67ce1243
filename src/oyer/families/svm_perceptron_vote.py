"""A vote of a linear SVM and an averaged perceptron. Two hard votes would tie, so each votes with its margin."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from oyer.encoders.encoder import Matrix
from oyer.families import averaged_perceptron, linear_svm
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial


class MarginVote(ClassifierMixin, BaseEstimator):
    def __init__(self, voters: list[Any]) -> None:
        self.voters = voters

    def fit(self, matrix: Matrix, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        self.voters_ = [clone(voter).fit(matrix, y) for voter in self.voters]
        self.spreads_ = [float(voter.decision_function(matrix).std()) or 1.0 for voter in self.voters_]
        return self


def build(trial: Trial, shape: Shape) -> Any:
    return MarginVote([linear_svm.build(trial, shape), averaged_perceptron.build(trial, shape)])


FAMILY = Family(build, lambda shape: [{"C": 0.1, "epochs": 3}], style="linear", tasks=CLASSIFICATION)
