"""Measure costs, reasons, intervals and the monitor on the suite's tables.

    .venv/bin/python benchmarks/shipping.py DATA

It uses the projects that suite.py's default runs leave under --work. It needs `pip install shap mapie`.
"""

import re
import time

import numpy as np
import pandas as pd
from measure import measure
from pages import write_table
from projects import parser
from suite import MOSTLY_TEXT, manifest, split

import oyer
from oyer.schema.cells import brief

SHAP_ROWS, SAMPLES = 20, 40


def timed(call, *arguments, **named):
    started = time.perf_counter()
    return call(*arguments, **named), time.perf_counter() - started


def rows_of(folder):
    return [pd.read_csv(folder / f"{part}.csv") for part in ("train", "test")]


def costs(folders):
    table = []
    for name in ("credit_default", "caravan"):
        train, test = rows_of(folders[name])
        common, rare = train["label"].value_counts().index
        answers = oyer.fit(train, "label", test=test, cost={(rare, common): 5}).predictor.predict(test)
        is_rare, chances = test["label"] == rare, answers[f"probability_{rare}"]
        flags = [answers["label"] == rare, *(chances >= cut for cut in chances.unique())]
        paid = [(5 * (is_rare & ~own) + (own & ~is_rare)).sum() for own in flags]
        table.append([name, f"{paid[0]:,}", f"{min(paid):,}", f"{paid[0] / min(paid) - 1:+.1%}"])
    return ["Table", "The stored decision", "The best cut in hindsight", "Difference"], table


def reasons(folders):
    import shap

    table = []
    for name in ("magic", "protein"):
        predictor = oyer.load(folders[name] / "oyer-default").predictor
        train, test = (rows.drop(columns="label") for rows in rows_of(folders[name]))
        found, seconds = timed(predictor.predict, test[:1000], reasons=test.shape[1])

        def output(values, predictor=predictor, names=test.columns):
            last = predictor.predict(pd.DataFrame(values, columns=names)).iloc[:, -1].to_numpy()
            return np.log(last + 1e-9) - np.log(1 - last + 1e-9) if predictor.task.classes else last

        explainer = shap.PermutationExplainer(output, train[:100].to_numpy(), seed=0)
        explainer(test[:1].to_numpy(), silent=True)
        theirs, slow = timed(explainer, test[:SHAP_ROWS].to_numpy(), silent=True)
        pairs = zip(found.filter(like="reason_").to_numpy(), found.filter(like="effect_").to_numpy(), strict=True)
        ours = pd.DataFrame([dict(zip(*pair, strict=True)) for pair in pairs])[test.columns][:SHAP_ROWS].to_numpy()
        same = (np.abs(ours).argmax(axis=1) == np.abs(theirs.values).argmax(axis=1)).mean()
        slow, alike = slow * 1000 / SHAP_ROWS, np.corrcoef(ours.ravel(), theirs.values.ravel())[0, 1]
        table.append(
            [name, f"{seconds:.1f} s", f"{slow:,.0f} s ({slow / seconds:.0f}x)", f"{same:.0%}", f"{alike:.2f}"]
        )
    return ["Table", "1,000 rows", "SHAP", "The same first reason", "Correlation of effects"], table


def intervals(folders):
    from lightgbm import LGBMRegressor
    from mapie.regression import CrossConformalRegressor

    table = []
    for name in ("bike", "california", "diamonds", "employee_salaries", "insurance", "pol", "protein"):
        train, test = rows_of(folders[name])
        found = oyer.load(folders[name] / "oyer-default").predictor.predict(test, interval=0.9)
        both = pd.concat([train, test]).drop(columns="label")
        codes = (
            both.apply(lambda v: v if v.dtype.kind in "iuf" else pd.factorize(v, sort=True)[0]).fillna(-1).to_numpy()
        )
        peer = CrossConformalRegressor(LGBMRegressor(n_estimators=300, verbose=-1), 0.9, random_state=0)
        ends = peer.fit_conformalize(codes[: len(train)], train["label"]).predict_interval(codes[len(train) :])[1]
        row = [name]
        for low, high in (found[["lower", "upper"]].to_numpy().T, ends[:, :, 0].T):
            covered = test["label"].between(low, high)
            fifths = covered.groupby(pd.qcut(found["label"].rank(method="first"), 5)).mean()
            row += [f"{covered.mean():.1%}", f"{fifths.min():.1%}", brief((high - low).mean(), 3)]
        table.append(row)
    return ["Table", "Covered", "In the worst fifth", "Width", "MAPIE: covered", "Worst fifth", "Width"], table


def monitor(folders):
    table = []
    for name, first, second in (("magic", 0, 1), ("california", 4, 5), ("credit_default", 0, 4)):
        project, test = folders[name] / "oyer-default", rows_of(folders[name])[1]
        a, b = test.columns[[first, second]]
        changes = {
            "none": lambda rows: rows,
            "scaled": lambda rows, a=a: rows.assign(**{a: 1.35 * rows[a]}),
            "swapped": lambda rows, a=a, b=b: rows.rename(columns={a: b, b: a}),
            "decayed": lambda rows: rows.assign(
                label=rows["label"].mask(rows.index % 3 == 0, np.roll(rows["label"], 1))
            ),
        }
        row = [name]
        for change, apply in changes.items():
            samples = [test.sample(1000, random_state=seed) for seed in range(SAMPLES if change == "none" else 5)]
            row.append(f"{sum(oyer.monitor(apply(rows), project)['alarm'] for rows in samples)} of {len(samples)}")
        table.append(row)
    million = rows_of(folders["magic"])[1].sample(1_000_000, replace=True, random_state=0)
    million.to_csv(path := folders["magic"] / "million.csv", index=False)
    options = [path, "--project", folders["magic"] / "oyer-default"]
    path.with_name("answers.csv").unlink(missing_ok=True)
    predicting = measure(["oyer", "predict", *options, "--out", path.with_name("answers.csv")]).seconds
    watching = measure(["sh", "-c", '"$@"; [ $? -le 1 ]', "sh", "oyer", "monitor", *options]).seconds
    table.append([f"A million rows of magic: {watching:.0f} s, and `oyer predict` {predicting:.0f} s", *[""] * 4])
    return [
        "Alarms on 1,000 rows",
        "Unchanged",
        "A column times 1.35",
        "Two swapped",
        "A third of the labels random",
    ], table


def main():
    options = parser(__doc__).parse_args()
    tables = {name: about for name, about in manifest(options.data).items() if name not in MOSTLY_TEXT}
    folders = {name: split(options.data, name, about, options.work) for name, about in tables.items()}
    for part in (costs, reasons, intervals, monitor):
        if re.search(options.only, part.__name__):
            write_table("benchmarks.md", part.__name__, *part(folders))


if __name__ == "__main__":
    main()
