"""Gradient-boosted trees, by XGBoost."""

from typing import Any

from xgboost import XGBClassifier, XGBRegressor

from oyer.families.family import Family, Params, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    if shape.wide:
        columns = trial.suggest_float("colsample_bytree", 0.05, 0.4, log=True)
    else:
        columns = trial.suggest_float("colsample_bytree", 0.4, 1.0)
    return (XGBRegressor if shape.regression else XGBClassifier)(
        n_estimators=trial.suggest_int("n_estimators", 40, 800, log=True),
        learning_rate=trial.suggest_float("learning_rate", 0.015, 0.3, log=True),
        max_depth=trial.suggest_int("max_depth", 2, 7 if shape.wide else 8),
        min_child_weight=trial.suggest_float("min_child_weight", 0.1, 20, log=True),
        subsample=trial.suggest_float("subsample", 0.6, 1.0),
        reg_lambda=trial.suggest_float("reg_lambda", 0.1, 30, log=True),
        colsample_bytree=columns,
        max_bin=32 if shape.columns > 100 else 256,
        n_jobs=1,
        random_state=shape.seed,
    )


def guesses(shape: Shape) -> list[Params]:
    names = (
        "n_estimators",
        "learning_rate",
        "max_depth",
        "min_child_weight",
        "subsample",
        "reg_lambda",
        "colsample_bytree",
    )
    # The empty guess is a sampled trial. The slow guesses after it are reached only by a contender.
    wide = [
        (80, 0.12, 5, 2, 0.8, 5, 0.3),
        (150, 0.08, 4, 2, 0.8, 5, 0.2),
        (),
        (400, 0.03, 6, 2, 0.8, 5, 0.25),
        (700, 0.04, 6, 1, 0.8, 2, 0.15),
    ]
    narrow = [
        (100, 0.15, 5, 1, 1, 1, 0.7),
        (250, 0.1, 6, 0.3, 0.8, 1, 0.5),
        (200, 0.04, 3, 2, 0.7, 3, 0.6),
        (600, 0.05, 4, 0.3, 0.9, 1, 0.5),
    ]
    return [dict(zip(names, values, strict=False)) for values in (wide if shape.wide else narrow)]


FAMILY = Family(build, guesses, style="tree", slow=True)
