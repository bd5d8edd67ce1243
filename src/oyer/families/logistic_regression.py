"""Logistic regression with an L2 penalty; ridge regression for a continuous target."""

from typing import Any

from sklearn.linear_model import LogisticRegression, Ridge

from oyer.families.family import Family, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    c = trial.suggest_float("C", 0.03, 100, log=True) if shape.wide else trial.suggest_float("C", 1e-3, 1e3, log=True)
    if shape.regression:
        return Ridge(alpha=1 / c, random_state=shape.seed)
    # L-BFGS spends more on its own memory of a weight for each word and class than on the rows.
    return (
        LogisticRegression(C=c, solver="newton-cg", max_iter=8) if shape.wide else LogisticRegression(C=c, max_iter=150)
    )


FAMILY = Family(build, lambda shape: [{"C": 1.0}, {"C": 5.0}, {"C": 0.2}], style="linear")
