"""Multinomial naive Bayes, with its smoothing tuned."""

from typing import Any

from sklearn.naive_bayes import MultinomialNB

from oyer.families.family import CLASSIFICATION, Family, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    return MultinomialNB(alpha=trial.suggest_float("alpha", 1e-3, 10, log=True))


FAMILY = Family(build, lambda shape: [{"alpha": 1.0}, {"alpha": 0.03}], style="counts", tasks=CLASSIFICATION)
