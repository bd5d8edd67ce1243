"""A user's own scikit-learn estimator, kept as code."""

from dataclasses import dataclass

import numpy as np

from oyer.archive import Code
from oyer.encoders.encoder import Matrix
from oyer.models.scorer import FLOOR, in_batches


@dataclass(frozen=True)
class Plugin:
    """If `exact`, it is asked in float64, where a row scores the same alone and in a batch."""

    estimator: Code
    exact: bool

    def scores(self, matrix: Matrix) -> np.ndarray:
        return in_batches(self._scores, matrix.astype(float) if self.exact else matrix, 4000)

    def _scores(self, matrix: Matrix) -> np.ndarray:
        estimator = self.estimator.value
        classes = getattr(estimator, "classes_", None)
        if classes is None:
            found = estimator.predict(matrix)
        elif isinstance(classes, list):
            labels = zip(estimator.predict_proba(matrix), classes, strict=True)
            found = np.column_stack([probabilities @ values for probabilities, values in labels])
        elif hasattr(estimator, "predict_joint_log_proba"):
            found = estimator.predict_joint_log_proba(matrix)
        elif hasattr(estimator, "decision_function"):
            found = estimator.decision_function(matrix)
        elif hasattr(estimator, "predict_proba"):
            found = np.log(estimator.predict_proba(matrix) + FLOOR)
        else:
            found = np.log((estimator.predict(matrix)[:, None] == classes) + FLOOR)
        return np.asarray(found, dtype=float).reshape(matrix.shape[0], -1)
