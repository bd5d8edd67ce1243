"""A random forest, with searched or random split points (extremely randomised trees)."""

from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from oyer.families.family import Family, Params, Shape, Trial

FORESTS = {
    "best": (RandomForestClassifier, RandomForestRegressor),
    "random": (ExtraTreesClassifier, ExtraTreesRegressor),
}


def build(trial: Trial, shape: Shape) -> Any:
    splits = "best" if shape.wide else trial.suggest_categorical("splits", ["best", "random"])
    least = 0.005 if shape.wide else 0.1
    rows = min(shape.rows, 4000 if shape.wide else max(4000, 400_000 // max(shape.classes, 13)))
    return FORESTS[splits][shape.regression](
        n_estimators=50 if shape.wide else 100,
        max_features=trial.suggest_float("max_features", least, 8 * least, log=True),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 2 if shape.wide else 1, 30, log=True),
        # On large data each tree sees a sample, which bounds its time and size.
        bootstrap=splits == "best" or rows < shape.rows,
        max_samples=rows / shape.rows if rows < shape.rows else None,
        random_state=shape.seed,
    )


def guesses(shape: Shape) -> list[Params]:
    if shape.wide:
        return [{"max_features": 0.02, "min_samples_leaf": 5}, {"max_features": 0.04, "min_samples_leaf": 3}]
    return [
        {"splits": "best", "max_features": 0.25, "min_samples_leaf": 3},
        {"splits": "random", "max_features": 0.4, "min_samples_leaf": 1},
    ]


FAMILY = Family(build, guesses, style="tree", slow=True, multioutput=True)
