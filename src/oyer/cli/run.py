"""Make a project for your own table, and run it to the end.

The data is copied to DIR/data/source. From then on, edit that copy, DIR/dataset.yaml or DIR/params.yaml, and run
`dvc repro` in DIR. Files may be delimited text, Excel, Parquet, JSON Lines or libsvm, compressed or not.

example: oyer run churn.csv --target Exited --out churn"""

from pathlib import Path
from typing import Any

from oyer.cli.common import Add, reading_options
from oyer.errors import UserError, quote


def arguments(add: Add) -> None:
    pairs = {"nargs": 2, "action": "append", "default": []}
    add("train", type=Path, metavar="TRAIN", help="the labelled rows")
    add("--target", required=True, metavar="COL", help="the column to predict; `first` or `last` if there is no header")
    add("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder, or one that this command made")
    add("--name", help="of the experiment and the registered model (default: the name of DIR)")
    add("--test", type=Path, metavar="FILE", help="labelled rows to report on (default: hold out a fifth of TRAIN)")
    add("--eval", type=Path, metavar="FILE", help="rows to answer in predictions/eval.csv")
    add("--metric", metavar="M", help="accuracy, balanced_accuracy, f1, f1_macro, roc_auc, log_loss, mae, r2, ...")
    add(
        "--task",
        choices=["classification", "binary", "multiclass", "multilabel", "regression"],
        help="(default: a guess)",
    )
    add(
        "--time-budget", type=float, metavar="S", help="seconds for search and refits (default: a fixed amount of work)"
    )
    add("--group", metavar="COL", help="keep rows with the same value on one side of every split")
    add("--time", metavar="COL", help="split in the order of this date or number: always predict later rows")
    add("--kind", **pairs, metavar=("COL", "KIND"), help="read COL as a number, category, date, text, identifier, ...")
    reading_options(add)
    add("--relabel", **pairs, metavar=("OLD", "NEW"), help="read the label OLD as NEW")
    add("--weight", metavar="COL", help="how much each row counts, in fits and scores")
    add("--cost", **pairs | {"nargs": 3}, metavar=("TRUE", "ANSWER", "N"), help="of that mistake; any other costs 1")
    add("--monotone", **pairs, metavar=("COL", "WAY"), help="the answer must be `increasing` or `decreasing` in COL")
    add("--subgroup", action="append", default=[], metavar="COL", help="compare scores and rates across COL")
    add("--embeddings", metavar="MODEL", help="a text model's hub name or folder (default: download nothing)")
    add("--seed", type=int, default=0, help="the one source of randomness (default: 0)")
    add("--set", action="append", default=[], dest="settings", metavar="KEY=VALUE", help="any key of params.yaml")
    add("--dry-run", action="store_true", help="check the files and settings and print the decisions, but make nothing")


def run(out: Path, time_budget: float | None, seed: int, settings: list[str], dry_run: bool, **chosen: Any) -> None:
    from oyer.datasets.declaration import SPLITS
    from oyer.project.declaring import Choices
    from oyer.project.planning import plan_project

    paths = {split: path for split in SPLITS if (path := chosen.pop(split))}
    changes = {"seed": seed, "tune.time_budget": time_budget, "embeddings": chosen.pop("embeddings")} | dict(
        map(_setting, settings)
    )
    plan = plan_project(paths, Choices(**chosen), out, changes)
    print(plan.decisions)
    if not dry_run:
        plan.run(quiet=False)


def _setting(text: str) -> tuple[str, Any]:
    import yaml

    from oyer.settings import parse_yaml

    key, equals, value = text.partition("=")
    try:
        if equals:
            return key.strip(), parse_yaml(value)
    except yaml.YAMLError:
        pass
    raise UserError(f"--set is {quote(text)}. Write it as KEY=VALUE, such as tune.families=[svm,knn].")
