"""What a run takes outside its search, in turn with another installation of Oyer and with this one.

    .venv/bin/python benchmarks/overhead.py DATA OTHER_VENV

DATA/suite holds the tables. Each run is in a new folder.
"""

import os
import re
import shutil
import sys
from pathlib import Path

from measure import measure
from pages import write_table
from projects import absolute, parser

LEAST = ["--set", "tune.families=[logistic_regression]", "--set", "tune.trials=1"]
CASES = {
    "pima": ("pima", "class", []),
    "germeval, one trial": ("germeval", "label", LEAST),
    "california, one trial": ("california", "median_house_value", LEAST),
}


def outside_the_search(venv, folder, *command):
    path = os.pathsep.join([str(venv / "bin"), os.environ["PATH"]])
    found = measure([venv / "bin" / command[0], *command[1:]], cwd=folder, PATH=path)
    searched = re.search(r"trials in ([\d.]+) s", found.output)
    return found.seconds - (float(searched[1]) if searched else 0)


def both_ways(venv, work, file, target, options):
    """`oyer run`; `dvc repro` from nothing, in a clone of what that made; and again with nothing to do."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    run = outside_the_search(venv, work, "oyer", "run", file, "--target", target, "--out", "made", *options)
    measure(["git", "clone", "--quiet", "made", "clone"], cwd=work)
    shutil.copytree(work / "made/data/source", work / "clone/data/source")
    return run, *(outside_the_search(venv, work / "clone", "dvc", "repro") for _ in range(2))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("other", type=absolute, help="the virtual environment of the other installation")
    options, rows = arguments.parse_args(), []
    for name, (table, *rest) in CASES.items():
        given = options.work / "overhead", options.data / "suite" / f"{table}.csv", *rest
        theirs, ours = (both_ways(venv, *given) for venv in (options.other, Path(sys.prefix)))
        rows.append([name, *(f"{b:.1f} s, {b / a:.0%} of {a:.1f} s" for a, b in zip(theirs, ours, strict=True))])
    write_table("benchmarks.md", "overhead", ["Table", "`oyer run`", "`dvc repro`", "With nothing to do"], rows)


if __name__ == "__main__":
    main()
