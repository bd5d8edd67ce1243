"""`oyer serve` and `oyer ui`: MLflow's own servers, on loopback."""

import os
import socket
import sys

from oyer.errors import UserError, redact
from oyer.processes import environment
from oyer.stages.project import Project
from oyer.tracking.location import database_path, holdings, tracking_uri

HOST = "127.0.0.1"


def serve(project: Project, port: int) -> None:
    name = project.declared.name
    if holdings(project.home, name)[1] is None:
        raise UserError(f"{name} has no champion in the store yet. Run `dvc repro`.")
    print(f"Serving {project.declared.title} at http://{HOST}:{port}/invocations")
    _become_mlflow(project, port, "models", "serve", "-m", f"models:/{name}@champion", "--env-manager", "local")


def ui(project: Project, port: int) -> None:
    uri = tracking_uri(project.home)
    if uri.startswith("http"):
        print(f"The runs are on the server at {redact(uri)}. Open that address.")
        return
    if (database := database_path(uri)) and not database.exists():
        raise UserError(f"{database} does not exist yet. Run `dvc repro`.")
    print(f"The MLflow UI is starting at http://{HOST}:{port}")
    os.environ |= {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": uri}
    _become_mlflow(project, port, "ui", "--workers", "1")


def _become_mlflow(project: Project, port: int, *arguments: str) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None
    variables = environment() | {
        "MLFLOW_TRACKING_URI": tracking_uri(project.home),
        "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    }
    os.chdir(project.home)
    os.execve(
        sys.executable,
        [sys.executable, "-P", "-m", "mlflow", *arguments, "--host", HOST, "--port", str(port)],
        variables,
    )
