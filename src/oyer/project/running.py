"""A whole run in the caller's process. DVC decides which stages are due and records them, and they run here."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from io import StringIO
from pathlib import Path

from oyer.errors import UserError
from oyer.processes import environment
from oyer.project import stages
from oyer.project.folder import Project, Ready
from oyer.project.host import Host
from oyer.project.provenance import git
from oyer.project.scaffold import SOURCE
from oyer.tracking.live import stop_live_mirrors

# Several DVC commands in one process, each given as one argument.
DVC = "import sys; from dvc.cli import main; sys.exit(any(main(command.split()) for command in sys.argv[1:]))"


def run_project(out: Path, ready: Ready, quiet: bool) -> None:
    """The caller holds the project's lock. Only a new project is committed; after that its history is the user's."""
    has_git = (out / ".git").exists() or git(out, "init", "--quiet") is not None
    is_new = has_git and git(out, "rev-parse", "HEAD") is None
    commands = [] if has_git else ["config --local core.no_scm true"]
    commands += [] if (out / f"{SOURCE}.dvc").exists() else [f"add --quiet {SOURCE}"]
    failures: list[Exception] = []

    def run(name: str) -> int:
        try:
            if name == "watch" and is_new:
                _commit(out, "Create the project")
            stages.run(name, Project.open(out, ready))
        except Exception as error:
            failures.append(error)
        return 2 * len(failures)

    with tempfile.TemporaryFile("w+") as errors, ExitStack() as stack:
        stack.callback(stop_live_mirrors)
        host = Host()
        stack.enter_context(host.listener)
        stack.enter_context(redirect_stdout(StringIO() if quiet else sys.stdout))
        dvc = stack.enter_context(_dvc(out, [*commands, "repro"], quiet, errors))
        host.announce(out, dvc.pid)
        host.serve(run, lambda: dvc.poll() is not None)
        errors.seek(0)
        if failures:
            raise failures[0]
        if dvc.returncode:
            raise UserError(
                f"The run stopped:\n{errors.read().strip()[-2000:]}\nMend that, and run `dvc repro` in {out}."
            )
    if is_new:
        _commit(out, "Record the first run")


@contextmanager
def _dvc(out: Path, commands: list[str], quiet: bool, errors: object) -> Iterator[subprocess.Popen[bytes]]:
    streams = {"stdout": subprocess.DEVNULL if quiet else None, "stderr": errors}
    with subprocess.Popen([sys.executable, "-P", "-c", DVC, *commands], cwd=out, env=environment(), **streams) as dvc:  # type: ignore[call-overload]
        try:
            yield dvc
        finally:
            dvc.terminate()


def _commit(out: Path, message: str) -> None:
    identity = [] if git(out, "config", "user.email") else ["-c", "user.name=Oyer", "-c", "user.email=oyer@localhost"]
    git(out, "add", "--all")
    git(out, *identity, "commit", "--quiet", "--message", message)
