"""Bagged trees, whose answers feed a linear SVM."""

from typing import Any

from sklearn.ensemble import BaggingClassifier

from oyer.families.decision_tree import tree
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial
from oyer.families.linear_svm import machine
from oyer.families.stack import Stack


def build(trial: Trial, shape: Shape) -> Any:
    member = tree(shape, max_depth=trial.suggest_int("max_depth", 2, 12, log=True), max_features=0.3)
    judge = machine(trial.suggest_float("C", 1e-3, 10, log=True), shape)
    return Stack(BaggingClassifier(member, n_estimators=20, random_state=shape.seed), judge, shape.seed)


FAMILY = Family(build, lambda shape: [{"max_depth": 6, "C": 0.05}], style="tree", tasks=CLASSIFICATION, slow=True)
