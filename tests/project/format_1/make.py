"""Make project.tar.xz: a project of release 0.1.0, on synthetic rows, with three versions and their answers.

    PYTHONPATH=tests:benchmarks python tests/project/format_1/make.py VENV

VENV has commit 813d014 installed. The project is made in /project, so that it holds no one's own path.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from support import table

ROOT = Path("/project")
# Each is a search of its own. Trees take the text as a sparse matrix, and the other columns as a dense one.
SEARCHES = [
    ("[gradient_boosting]", "[tfidf+misc]"),
    ("[svm,random_forest,gradient_boosting]", "[misc]"),
    ("[logistic_regression]", "[tfidf+misc]"),
]


def main(venv):
    variables = os.environ | {"PATH": f"{venv}/bin:{os.environ['PATH']}", "LOGNAME": "oyer", "USER": "oyer"}

    def run(*command):
        subprocess.run(["oyer", *command], cwd=ROOT, env=variables, check=True)

    ROOT.mkdir()
    table(200).to_csv(ROOT / "rows.csv", index=False)
    table(20, seed=1).to_csv(ROOT / "new.csv", index=False)
    for number, (families, feature_sets) in enumerate(SEARCHES, 1):
        settings = [f"tune.families={families}", f"tune.feature_sets={feature_sets}", "tune.trials=1", "tune.folds=3"]
        options = [word for setting in settings for word in ("--set", setting)]
        run("run", "rows.csv", "--target", "label", "--eval", "new.csv", "--out", "old", *options)
        run("promote", str(number), "--project", "old", *(["--unpinned"] if number == len(SEARCHES) else []))
        run("predict", "new.csv", "--out", f"version-{number}.csv", "--project", "old")
    for unwanted in ("old/.dvc/tmp", "old/.git/hooks", "old/.git/logs"):
        shutil.rmtree(ROOT / unwanted, ignore_errors=True)
    with closing(sqlite3.connect(ROOT / "old/mlflow.db")) as connection:
        connection.execute("VACUUM")

    def anonymous(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if "__pycache__" in member.name else member

    with tarfile.open(Path(__file__).with_name("project.tar.xz"), "w:xz") as archive:
        archive.add(ROOT, ".", filter=anonymous)
    shutil.rmtree(ROOT)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
