"""Fit one system on a table of the suite and print its result as JSON. It runs in that system's own environment.

    python suite_fit.py SYSTEM FOLDER TASK BUDGET

FOLDER holds train.csv and test.csv, with a `label` column. The clock covers the system's imports and its fit.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}


def autogluon(train, task, budget, presets=None):
    from autogluon.tabular import TabularPredictor

    predictor = TabularPredictor("label", task, METRICS[task], tempfile.mkdtemp(), verbosity=0)
    predictor.fit(train, presets=presets, time_limit=budget)
    return predictor.predict if task == "regression" else predictor.predict_proba


def estimator(train, task, budget):
    import oyer

    model = (oyer.OyerRegressor if task == "regression" else oyer.OyerClassifier)(METRICS[task], budget)
    model.fit(train.drop(columns="label"), train["label"])
    if task == "regression":
        return model.predict
    return lambda rows: pd.DataFrame(model.predict_proba(rows), columns=model.classes_)


SYSTEMS = {
    "autogluon": autogluon,
    "autogluon-best": lambda *given: autogluon(*given, "best_v150"),
    "estimator": estimator,
}


def error(task, truth, answers):
    """1 - AUC, log loss or RMSE. A classifier's answers have a column for each class."""
    from sklearn.metrics import roc_auc_score

    if task == "regression":
        return float(np.sqrt(np.mean(np.square(np.asarray(answers) - truth))))
    flags = truth.to_numpy()[:, None] == answers.columns.to_numpy()
    if task == "binary":
        return 1 - float(roc_auc_score(flags[:, 0], answers.iloc[:, 0]))
    return float(-np.log((answers.to_numpy() * flags).sum(axis=1).clip(1e-15)).mean())


def main(system, folder, task, budget):
    train, test = (pd.read_csv(Path(folder, f"{split}.csv")) for split in ("train", "test"))
    started = time.perf_counter()
    predict = SYSTEMS[system](train, task, None if budget == "default" else float(budget))
    seconds = time.perf_counter() - started
    print(json.dumps({"error": error(task, test["label"], predict(test.drop(columns="label"))), "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
