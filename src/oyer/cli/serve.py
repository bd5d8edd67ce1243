"""Serve the champion at http://127.0.0.1:PORT/invocations."""

from pathlib import Path

from oyer.cli.common import Add, project_option


def arguments(add: Add) -> None:
    add("--port", type=int, default=5001, help="(default: 5001)")
    project_option(add)


def run(project: Path, port: int) -> None:
    from oyer.project.folder import Project
    from oyer.project.servers import HOST, become_mlflow
    from oyer.project.serving import servable

    opened = Project.open(project)
    model = str(servable(opened))
    greeting = f"Serving {opened.declared.title} at http://{HOST}:{port}/invocations"
    become_mlflow(opened, port, greeting, "models", "serve", "-m", model, "--env-manager", "local")
