"""Arguments and exit codes. A command's code is imported only when it runs."""

import argparse
import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from oyer.errors import UserError, redact

STAGES = ("watch", "fetch", "clean", "tune", "register", "predict", "evaluate", "report")
RUN = """Make DIR a complete project for your own table, and run it to the end.

The data is copied to DIR/data/source. From then on, edit that copy, DIR/dataset.yaml or DIR/params.yaml, and run
`dvc repro` in DIR. Files may be delimited text, Excel, Parquet, JSON Lines or libsvm, compressed or not.

example: oyer run churn.csv --target Exited --out churn"""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "oyer",
        description="Find the best model for a data set, show why it won, and serve it.",
        epilog="Start with `oyer run --help`. A mistake in the input or the settings exits with 2.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(name: str, call: str, summary: str, description: str | None = None, project: bool = True) -> Any:
        formatter = argparse.RawDescriptionHelpFormatter
        added = commands.add_parser(name, help=summary, description=description or summary, formatter_class=formatter)
        added.set_defaults(call=call)
        if project:
            added.add_argument(
                "--project", type=Path, default=Path(), metavar="DIR", help="the project (default: here)"
            )
        return added.add_argument

    add = command("run", "run:run", "make a project for your own file, and run it", RUN, project=False)
    add("train", type=Path, metavar="TRAIN", help="the labelled rows")
    add("--target", required=True, metavar="COL", help="the column to predict; `first` or `last` if there is no header")
    add("--out", required=True, type=Path, metavar="DIR", help="a new or empty folder, or one that this command made")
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
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, `.` or `,`, where the file leaves it open",
    )
    add("--dates", choices=["day-first", "month-first"], help="how to read 01/02/2024, where the file leaves it open")
    add("--relabel", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="read the label OLD as NEW")
    add("--seed", type=int, default=0, help="the one source of randomness (default: 0)")
    add(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="KEY=VALUE",
        help="any key of params.yaml, such as tune.trials=20",
    )
    add("--dry-run", action="store_true", help="check the files and print the decisions, but make nothing")

    add = command("predict", "predict:predict", "write the champion's answers for new rows")
    add("source", type=Path, metavar="INPUT", help="a file or folder in any form that the training data could take")
    add(
        "--out", required=True, type=Path, metavar="FILE", help="a CSV file: example_id, label, a probability per class"
    )
    add = command("serve", "servers:serve", "serve the champion at http://127.0.0.1:PORT/invocations")
    add("--port", type=int, default=5001, help="(default: 5001)")
    add = command("ui", "servers:ui", "open the MLflow UI at http://127.0.0.1:PORT")
    add("--port", type=int, default=5000, help="(default: 5000)")
    command("leaderboard", "leaderboard:leaderboard", "print the last run's leaderboard")
    add = command(
        "lineage", "lineage:lineage", "trace a version to its trial, folds, data and commit; exit 1 if they differ now"
    )
    add("version", nargs="?", default="champion", metavar="VERSION", help="a number or an alias (default: champion)")
    add = command("promote", "champion:promote", "make a version the champion, and keep it so")
    add("version", metavar="VERSION", help="a number, or `challenger`")
    add("--unpinned", action="store_true", help="let a later run's better winner take its place")
    command("rollback", "champion:rollback", "give @champion back to the version that had it before, and keep it so")
    add = command(
        "compare", "compare:compare", "compare families over data sets, partitions and repeats", project=False
    )
    add("study", metavar="STUDY", help="a study's YAML file, or the built-in `three-by-three`")
    add("--out", type=Path, metavar="DIR", help="where the results go (default: comparisons/NAME); a rerun resumes")
    add("--source", type=Path, metavar="DIR", help="your own copies of the raw files, in a folder for each data set")
    add = command("stage", "stage:stage", "run one step of the pipeline, as dvc.yaml does")
    add("name", choices=STAGES)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    module, function = options.pop("call").split(":")
    # Arrow's own allocator keeps what it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # With a fixed threshold glibc maps each large array on its own, so workers give it back when it is freed.
    os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(4 << 20))
    os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(32 << 20))
    # Collecting garbage while the large libraries load, and again at exit, costs each stage about a second.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    try:
        if "project" in options:
            options["project"] = importlib.import_module("oyer.commands.stage").open_project(options["project"])
        return int(getattr(importlib.import_module(f"oyer.commands.{module}"), function)(**options) or 0)
    except UserError as error:
        message = str(error)
    except BrokenPipeError:
        return 141
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        message = (
            f"The disk is full ({error}). Free some space, and run again: finished work is kept."
            if full
            else str(error)
        )
    except KeyboardInterrupt:
        print("oyer: interrupted. Finished work is kept.", file=sys.stderr)
        return 130
    print(f"oyer: {redact(message)}", file=sys.stderr)
    return 2
