"""Arguments, printing and exit codes, one file for each command. A command imports the library only when it runs."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from oyer.cli.common import guarded

COMMANDS = (
    "run",
    "predict",
    "monitor",
    "serve",
    "ui",
    "leaderboard",
    "lineage",
    "promote",
    "rollback",
    "compare",
    "stage",
)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "oyer",
        description="Find the best model for a data set, show why it won, and serve it.",
        epilog="Start with `oyer run --help`. A mistake in the input or the settings exits with 2.",
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        text, formatter = str(module.__doc__), argparse.RawDescriptionHelpFormatter
        summary = text[0].lower() + text[1:].partition("\n")[0].rstrip(".")
        added = commands.add_parser(name, help=summary, description=text, formatter_class=formatter)
        added.set_defaults(call=module.run)
        module.arguments(added.add_argument)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    # Arrow's own allocator keeps what it has freed.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Collecting garbage while the large libraries load, and again at exit, costs about a second.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    call = options.pop("call")
    return guarded(lambda: int(call(**options) or 0))
