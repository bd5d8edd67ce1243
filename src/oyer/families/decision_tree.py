"""A CART tree, pre-pruned by its depth and leaf size."""

from typing import Any

from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from oyer.families.family import Family, Shape, Trial


def tree(shape: Shape, **options: Any) -> Any:
    return (DecisionTreeRegressor if shape.regression else DecisionTreeClassifier)(random_state=shape.seed, **options)


def build(trial: Trial, shape: Shape) -> Any:
    depth = trial.suggest_int("max_depth", 2, 32, log=True)
    return tree(shape, max_depth=depth, min_samples_leaf=trial.suggest_int("min_samples_leaf", 1, 50, log=True))


GUESSES = [{"max_depth": 6, "min_samples_leaf": 5}, {"max_depth": 24, "min_samples_leaf": 1}]
FAMILY = Family(build, lambda shape: GUESSES, style="tree", multioutput=True, monotone=True)
