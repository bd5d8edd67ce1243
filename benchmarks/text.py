"""Race Oyer's three ways of reading text against its first release and a plain fine-tuning script.

    .venv/bin/python benchmarks/text.py DATA OTHER_VENV

OTHER_VENV has release 0.1.0. Results are added to results/text.csv, and a run that is already there is not repeated.
"""

import sys

import pandas as pd
from pages import record, recorded, write_table
from projects import absolute, parser, read, reproduce
from suite import MOSTLY_TEXT, fit_alone, manifest, oyer_run, split, summarise

from oyer.datasets.hub import RECOMMENDED

# This copy of the same model has only ONNX weights, so nothing is fine-tuned.
ONNX = "Xenova/all-MiniLM-L6-v2"
RACES = {
    "text": {("first", "default"): "Oyer 0.1.0", ("offline", "default"): "Default", ("onnx", "default"): "Embeddings"},
    "tuned": {("plain", "default"): "Plain fine-tuning", ("torch", "default"): "Oyer, with PyTorch"},
}

# The default families, on the Old Bailey's best feature sets, with those of a text model.
BAILEY = {
    "Embeddings": (ONNX, ["bow+misc", "tfidf+misc", "embedding", "embedding+misc", "tfidf+embedding+misc"]),
    "Fine-tuning": (RECOMMENDED, ["bow+misc", "tfidf+misc", "tokens"]),
}


def bailey(way, data, work):
    """The scores of the winner, and of the best studies with and without the text model."""
    (model, sets), project = BAILEY[way], work / f"old-bailey-{way.lower()}"
    found = reproduce(project, "old-bailey", data, {"embeddings": model, "tune.feature_sets": sets})
    board, scores = pd.read_csv(project / "reports" / "leaderboard.csv"), read(project / "reports" / "metrics.json")
    board = board[board["family"] != "ensemble"]
    best = board.groupby(board["feature_set"].str.contains("embedding|tokens"))["cv_mean"].max()
    scores = {"without": best[False], "with": best[True], **{part: scores[part]["accuracy"] for part in ("cv", "test")}}
    return scores | {"seconds": found.seconds, "peak_gb": found.peak_gb}


def bailey_table():
    header = ["Added", "Best study without it, CV", "Best with it, CV", "Winner, CV", "Winner, test", "Whole run"]
    rows = []
    for run in recorded("bailey-text").to_dict("records"):
        scores = [f"{float(run[name]):.2%}" for name in ("without", "with", "cv", "test")]
        rows.append([run["way"], *scores, f"{float(run['seconds']):,.0f} s, {float(run['peak_gb']):.2f} GB"])
    if rows:
        write_table("benchmarks.md", "bailey_text", header, rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("other", type=absolute, help="the virtual environment of release 0.1.0")
    options = arguments.parse_args()

    def run(system, budget, dataset):
        about = manifest(options.data)[dataset]
        folder = split(options.data, dataset, about, options.work)
        if system == "plain":
            return fit_alone(sys.executable, "text_plain.py", folder, about["task"], RECOMMENDED)
        if system == "first":
            return oyer_run(folder, about["task"], budget, venv=options.other, name=system)
        model = {"offline": [], "onnx": ["--embeddings", ONNX], "torch": ["--embeddings", RECOMMENDED]}[system]
        return oyer_run(folder, about["task"], budget, *model, name=system)

    for name, race in RACES.items():
        cells = [{"system": system, "budget": budget, "dataset": n} for system, budget in race for n in MOSTLY_TEXT]
        record("text", cells, run, options.only)
        summarise("text", name, race, {"all": MOSTLY_TEXT})
    cells = [{"way": way} for way in BAILEY]
    record("bailey-text", cells, lambda way: bailey(way, options.data, options.work), options.only)
    bailey_table()


if __name__ == "__main__":
    main()
