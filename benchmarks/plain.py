"""The script that one would write without Oyer: Optuna over `cross_val_score`, 16 studies of 20 trials of 5 folds.

    python plain.py FOLDER

The whole takes too long to run, so this times one fold of the first TIMED trials of each study, and extrapolates.
It has two cores' worth of credit, as if the folds ran in perfect parallel.
"""

import json
import sys
import time
from pathlib import Path

import optuna
from peers import load
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from xgboost import XGBClassifier

TRIALS, FOLDS, TIMED, CORES = 20, 5, 1, 2
FAMILIES = {
    "random_forest": lambda t: RandomForestClassifier(
        t.suggest_int("trees", 100, 300), min_samples_leaf=t.suggest_int("leaf", 1, 10, log=True)
    ),
    "gradient_boosting": lambda t: XGBClassifier(
        n_estimators=t.suggest_int("trees", 100, 300),
        max_depth=t.suggest_int("depth", 3, 9),
        learning_rate=t.suggest_float("rate", 0.03, 0.3, log=True),
        n_jobs=1,
    ),
    "logistic_regression": lambda t: LogisticRegression(C=t.suggest_float("C", 0.01, 100, log=True), max_iter=1000),
    "svm": lambda t: LinearSVC(C=t.suggest_float("C", 0.01, 10, log=True)),
}


def main(folder):
    table, counts, labels = load(Path(folder), "train")
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=OneHotEncoder()
    )
    misc, tfidf = sparse.csr_matrix(columns.fit_transform(table)), TfidfTransformer().fit_transform(counts)
    y = labels.astype(int)
    fold = [next(StratifiedKFold(FOLDS).split(table, y))]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    started = time.perf_counter()
    for number, matrix in enumerate([counts, tfidf, misc, sparse.hstack([tfidf, misc], format="csr")]):
        for build in FAMILIES.values():
            study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=number))
            with threadpool_limits(1):
                study.optimize(lambda t, b=build, x=matrix: cross_val_score(b(t), x, y, cv=fold)[0], n_trials=TIMED)
    print(json.dumps({"seconds": (time.perf_counter() - started) * FOLDS * TRIALS / TIMED / CORES}))


if __name__ == "__main__":
    main(sys.argv[1])
