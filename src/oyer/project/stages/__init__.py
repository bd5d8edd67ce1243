"""The stages of dvc.yaml, one file each. They read inputs, call the library, and write outputs."""

import importlib
import sys

STAGES = ("watch", "fetch", "clean", "tune", "register", "predict", "evaluate", "report")


def run(name: str, project: object) -> None:
    """In a process that has run `tune`, its live mirror may still be importing or writing, and ends first."""
    if live := sys.modules.get("oyer.tracking.live"):
        live.stop_live_mirrors()
    importlib.import_module(f"{__name__}.{name}").run(project)
