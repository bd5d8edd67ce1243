"""Bagged perceptrons, whose margins feed a tree."""

from typing import Any

from sklearn.ensemble import BaggingClassifier

from oyer.families.averaged_perceptron import perceptron
from oyer.families.decision_tree import tree
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial
from oyer.families.stack import Stack


def build(trial: Trial, shape: Shape) -> Any:
    member = perceptron(1.0, trial.suggest_int("epochs", 1, 10, log=True), shape.seed, average=True)
    judge = tree(shape, max_depth=trial.suggest_int("max_depth", 2, 12, log=True), min_samples_leaf=5)
    return Stack(BaggingClassifier(member, n_estimators=7, random_state=shape.seed), judge, shape.seed)


FAMILY = Family(build, lambda shape: [{"epochs": 3, "max_depth": 4}], style="linear", tasks=CLASSIFICATION, slow=True)
