"""New projects for the benchmarks, and the options that every benchmark takes."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import measure

from oyer.commands.scaffold import params_text, template_files, write_project


def parser(description, data=True):
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    if data:
        found.add_argument("data", type=absolute, help="a folder for each data set, and glove/ with word vectors")
    found.add_argument("--only", default="", help="a regular expression for the runs to make")
    found.add_argument("--work", type=absolute, default=Path(tempfile.gettempdir(), "oyer-benchmark"))
    return found


def absolute(path):
    return Path(path).resolve()


def new_project(folder, settings):
    shutil.rmtree(folder, ignore_errors=True)
    write_project(folder, template_files(params_text(settings)))
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return folder


def reproduce(folder, dataset, data, settings, *stages):
    """Measure `dvc repro` on a built-in data set, in a new project."""
    new_project(folder, {"dataset": dataset, "source": str(data / dataset)} | settings)
    return measure(["dvc", "repro", *stages], cwd=folder)


def read(path):
    return json.loads(path.read_text())
