"""Serve the champion at http://127.0.0.1:PORT/invocations."""

from pathlib import Path

from oyer.cli.common import Add, project_option
from oyer.errors import UserError


def arguments(add: Add) -> None:
    add("--port", type=int, default=5001, help="(default: 5001)")
    project_option(add)


def run(project: Path, port: int) -> None:
    from oyer.project.folder import Project
    from oyer.project.servers import HOST, become_mlflow
    from oyer.tracking.holdings import holdings
    from oyer.tracking.location import is_own_store

    opened = Project.open(project)
    name = opened.declared.name
    model = f"models:/{name}@champion"
    if not is_own_store(opened.home) or "%" in str(opened.home):
        from oyer.project.versions import open_registry

        with open_registry(opened) as registry:
            model = str(registry.folder(registry.version("champion")))
    elif holdings(opened.home, name)[1] is None:
        raise UserError(f"{name} has no champion in the store yet. Run `dvc repro`.")
    greeting = f"Serving {opened.declared.title} at http://{HOST}:{port}/invocations"
    become_mlflow(opened, port, greeting, "models", "serve", "-m", model, "--env-manager", "local")
