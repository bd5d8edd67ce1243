"""The majority class, or the mean. Every other family has to beat it."""

from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor

from oyer.families.family import Family, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    return DummyRegressor() if shape.regression else DummyClassifier()


FAMILY = Family(build, lambda shape: [{}], style="linear")
