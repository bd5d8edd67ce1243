"""Fit one peer on ready-made inputs and print its result as JSON. Runs in the peers' own environment.

    python peers.py SYSTEM FOLDER BUDGET SEED

FOLDER holds train.parquet and test.parquet with a `label` column, and may hold word counts as train.npz and test.npz.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse


def load(folder, split):
    table = pd.read_parquet(folder / f"{split}.parquet")
    counts = folder / f"{split}.npz"
    return table.drop(columns="label"), sparse.load_npz(counts) if counts.exists() else None, table["label"]


def autogluon(train, labels, budget, seed):
    from autogluon.tabular import TabularPredictor

    def widen(table, counts):
        if counts is None:
            return table
        return table.join(pd.DataFrame(counts.astype(np.int16).toarray()).add_prefix("word_"))

    table = widen(*train).assign(label=labels)
    started = time.perf_counter()
    predictor = TabularPredictor(
        "label", eval_metric="accuracy", path=tempfile.mkdtemp(), verbosity=0, learner_kwargs={"random_state": seed}
    ).fit(table, time_limit=budget)
    return time.perf_counter() - started, lambda *rows: predictor.predict(widen(*rows))


def flaml(train, labels, budget, seed):
    from flaml import AutoML
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    attributes = make_column_transformer(
        (SimpleImputer(add_indicator=True), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    tfidf = TfidfTransformer()

    def join(table, counts):
        if counts is None:
            return table
        return sparse.hstack([tfidf.transform(counts), sparse.csr_matrix(attributes.transform(table))], format="csr")

    if train[1] is not None:
        attributes.fit(train[0])
        tfidf.fit(train[1])
    inputs, automl = join(*train), AutoML()
    classes, codes = np.unique(labels, return_inverse=True)
    started = time.perf_counter()
    automl.fit(inputs, codes, task="classification", metric="accuracy", time_budget=budget, seed=seed, verbose=0)
    return time.perf_counter() - started, lambda *rows: classes[automl.predict(join(*rows)).astype(int)]


def main(system, folder, budget, seed):
    *train, labels = load(Path(folder), "train")
    *test, truth = load(Path(folder), "test")
    seconds, predict = {"autogluon": autogluon, "flaml": flaml}[system](train, labels, int(budget), int(seed))
    started = time.perf_counter()
    predicted = np.asarray(predict(*test))
    predict_seconds = time.perf_counter() - started
    accuracy = float(np.mean(predicted == truth.to_numpy()))
    print(json.dumps({"accuracy": accuracy, "seconds": seconds, "predict_seconds": predict_seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
