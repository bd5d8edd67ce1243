"""Time a model that is held in memory, and print the result as JSON: Oyer's champion, or else AutoGluon's default.

python serving_time.py FOLDER TASK [PROJECT]
"""

import json
import statistics
import sys
import time
from pathlib import Path

import pandas as pd
from suite_fit import autogluon

# AutoGluon's default preset has no time limit, and on long texts would take hours.
MOST_SECONDS = 300


def median_seconds(predict, batches):
    seconds = []
    for rows in batches:
        started = time.perf_counter()
        predict(rows)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main(folder, task, project=None):
    train, test = (pd.read_csv(Path(folder, f"{split}.csv")) for split in ("train", "test"))
    if project:
        import oyer

        predict = oyer.load(project).predictor.predict
    else:
        predict = autogluon(train, task, MOST_SECONDS)
        predict.__self__.persist()
    rows = test.drop(columns="label").sample(10_000, replace=True, random_state=0, ignore_index=True)
    one = median_seconds(predict, [rows[at : at + 1] for at in range(100)])
    print(json.dumps({"one_ms": 1000 * one, "batch_s": median_seconds(predict, [rows] * 3)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
