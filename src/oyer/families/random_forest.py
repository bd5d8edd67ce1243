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
    # On large data each tree sees a sample, which bounds its time and its size.
    rows = min(shape.rows, max(4000, 150_000 // max(shape.classes, shape.columns, 13)))
    tried = trial.suggest_float("features_per_root", 0.5, 2.5, log=True) * shape.columns**0.5
    return FORESTS[splits][shape.regression](
        n_estimators=50 if shape.wide else 100,
        max_features=min(1.0, tried / shape.columns),
        min_samples_leaf=trial.suggest_int("min_samples_leaf", 2 if shape.wide else 1, 30, log=True),
        bootstrap=splits == "best" or rows < shape.rows,
        max_samples=rows / shape.rows if rows < shape.rows else None,
        random_state=shape.seed,
    )


def guesses(shape: Shape) -> list[Params]:
    if shape.wide:
        return [{"features_per_root": 1.0, "min_samples_leaf": 5}, {"features_per_root": 1.6, "min_samples_leaf": 3}]
    return [
        {"splits": "best", "features_per_root": 1.0, "min_samples_leaf": min(3 + shape.rows // 5000, 5)},
        {"splits": "random", "features_per_root": 1.6, "min_samples_leaf": min(1 + shape.rows // 3000, 5)},
    ]


FAMILY = Family(build, guesses, style="tree", slow=True, multioutput=True, monotone=True)
