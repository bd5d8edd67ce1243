"""Repeat the published studies on Oyer's families, and write the tables of docs/studies.md.

.venv/bin/python benchmarks/studies.py DATA
"""

import re
import shutil

import pandas as pd
import yaml
from measure import measure
from pages import write_table
from projects import parser, read, reproduce

from oyer.search.records import SearchResult

# Each method, its published test accuracy, and Oyer's family and feature set for it.
PUBLISHED = [
    ("Random forest on the attributes", 79.6, "random_forest", "misc"),
    ("Perceptron ensemble on the attributes", 79.3, "perceptron_tree_stack", "misc"),
    ("ID3 on the attributes", 77.0, "id3", "misc"),
    ("Averaged perceptron on tf-idf", 70.5, "averaged_perceptron", "tfidf"),
    ("Margin perceptron on counts", 67.3, "margin_perceptron", "bow"),
    ("SVM on counts", 70.8, "svm", "bow"),
    ("SVM and perceptron on tf-idf", 72.7, "svm_perceptron_vote", "tfidf"),
]
# In the order of Caruana and Niculescu-Mizil, without their bagged trees and boosted stumps.
RANKED = [
    "gradient_boosting", "random_forest", "svm", "neural_network", "knn", "decision_tree", "logistic_regression",
    "bernoulli_nb",
]  # fmt: skip
SHARES_OF_5000 = {"adult": 5000 / 48_842, "letter": 5000 / 20_000}
BALANCES = ["none", "weights", "oversample", "undersample"]


def evaluated(dataset, data, work, **tune):
    """Each study with a model, best first, with its scores on the test rows."""
    project = work / f"study-{dataset}"
    reproduce(project, dataset, data, {f"tune.{key}": value for key, value in tune.items()}, "evaluate")
    tests = read(project / "reports" / "evaluation.json")["studies"]
    return [(study, tests[study.name]) for study in SearchResult.load(project / "models").ranked]


def published(data, work):
    found = {}
    for name in dict.fromkeys(method[3] for method in PUBLISHED):
        families = [family for _, _, family, feature_set in PUBLISHED if feature_set == name]
        studies = evaluated("old-bailey-2020", data, work, families=families, feature_sets=[name], trials=12)
        found |= {(study.family, name): test for study, test in studies}
    rows = []
    for method, theirs, *pair in PUBLISHED:
        ours, (low, high) = 100 * found[*pair]["scores"]["accuracy"], found[*pair]["interval"]
        interval = f"{100 * low:.1f} to {100 * high:.1f}"
        rows.append([method, f"`{pair[0]}`", f"{theirs:.1f}", f"{ours:.1f}", interval, f"{ours - theirs:+.1f}"])
    return ["Method", "Family", "Published", "Oyer", "95% interval", "Difference"], rows


def reuters(data, work):
    def row(name, study, test, p):
        scores = study.cv["f1_micro"], test["scores"]["f1_micro"], test["scores"]["f1_macro"]
        return [name, *(f"{score:.4f}" for score in scores), p]

    winner, test = evaluated("reuters", data, work)[0]
    rows = [row(f"Default run: {winner.name}", winner, test, "")]
    bayes = evaluated("reuters", data, work, families=["multinomial_nb", "bernoulli_nb"], trials=10, ensemble=False)
    for place, (study, test) in enumerate(found for found in bayes if found[0].family != "baseline"):
        rows.append(row(study.name, study, test, f"{test['p_holm']:.3f}" if place else ""))
    return ["Model", "CV micro-F1", "Test micro-F1", "Test macro-F1", "p against the best naive Bayes"], rows


def mammography(data, work):
    found = {}
    for balance in BALANCES:
        for loss, others in [("cross-entropy", ["decision_tree", "pruned_tree"]), ("focal", [])]:
            tune = {"families": ["neural_network", *others], "fixed": {"neural_network": {"loss": loss}}}
            for study, test in evaluated("mammography", data, work, **tune, balance=[balance], trials=6):
                found[loss if study.family == "neural_network" else study.family, balance] = study.cv, test["scores"]
    names = {"cross-entropy": "Network, cross-entropy", "focal": "Network, focal loss"}
    names |= {"decision_tree": "Tree, pre-pruned", "pruned_tree": "Tree, post-pruned"}
    rows = [
        [name, balance, *(f"{part[m]:.3f}" for part in found[key, balance] for m in ("f1", "average_precision"))]
        for key, name in names.items()
        for balance in BALANCES
    ]
    return ["Model", "`tune.balance`", "CV F1", "CV average precision", "Test F1", "Test average precision"], rows


def compared(study, data, folder):
    """The mean scores of `oyer compare`. A study is a built-in name, or the content of its file."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if isinstance(study, dict):
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
        study = "study.yaml"
    found = measure(["oyer", "compare", study, "--source", data, "--out", "out"], cwd=folder)
    print(*found.output.splitlines()[-2:], f"{found.seconds:.0f} s, {found.peak_gb:.2f} GB", sep="\n")
    return pd.read_csv(folder / "out" / "means.csv")


def three_by_three(data, work):
    means = compared("three-by-three", data, work / "three-by-three")
    table = means.pivot_table("test", ["dataset", "train_share"], "family")
    rows = [[name, f"{share:.0%}", *(f"{s:.2%}" for s in scores)] for (name, share), scores in table.iterrows()]
    return ["Data", "Share for training", *(f"`{family}`" for family in table)], rows


def ranks(data, work):
    columns = []
    for name, share in SHARES_OF_5000.items():
        study = {"name": name, "datasets": [name], "train_shares": [share]}
        means = compared(study | {"tune": {"families": RANKED, "folds": 3, "trials": 8}}, data, work / f"ranks-{name}")
        test = means.set_index("family")["test"]
        columns.append([f"{test.rank(ascending=False)[family]:.0f} ({test[family]:.2%})" for family in RANKED])
    rows = [[f"`{family}`", str(i), *ours] for i, (family, *ours) in enumerate(zip(RANKED, *columns, strict=True), 1)]
    return ["Family", "The paper's order", *SHARES_OF_5000], rows


if __name__ == "__main__":
    options = parser(__doc__).parse_args()
    for study in (published, reuters, mammography, three_by_three, ranks):
        if re.search(options.only, study.__name__):
            write_table("studies.md", study.__name__, *study(options.data, options.work))
