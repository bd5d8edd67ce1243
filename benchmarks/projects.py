"""New projects for the benchmarks, and the options that every benchmark takes."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure

from oyer.project.scaffold import params_text, template_files, write_project

HERE = Path(__file__).parent


def parser(description, data=True, peers=False):
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    if data:
        found.add_argument("data", type=absolute, help="a folder for each data set, and glove/ with word vectors")
    if peers:
        found.add_argument("--peers", type=absolute, default=HERE.parent / ".venv-peers", help="the peers' environment")
    found.add_argument("--only", default="", help="a regular expression for the runs to make")
    found.add_argument("--work", type=absolute, default=Path(tempfile.gettempdir(), "oyer-benchmark"))
    return found


def absolute(path):
    return Path(path).resolve()


def peers_python(folder):
    """The interpreter of the peers' environment, which is made on first use."""
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "-r", HERE / "peers.txt"], check=True)
    return folder / "bin" / "python"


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
