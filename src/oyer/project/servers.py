"""MLflow's own servers for a project, on loopback."""

import os
import socket
import sys
from typing import NoReturn

from oyer.errors import UserError
from oyer.processes import environment
from oyer.project.folder import Project
from oyer.tracking.location import registry_uri, tracking_uri

HOST = "127.0.0.1"


def become_mlflow(project: Project, port: int, greeting: str, *arguments: str, **variables: str) -> NoReturn:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from None
    print(greeting)
    variables |= {"MLFLOW_TRACKING_URI": tracking_uri(project.home), "MLFLOW_REGISTRY_URI": registry_uri(project.home)}
    os.chdir(project.home)
    command = [sys.executable, "-P", "-m", "mlflow", *arguments, "--host", HOST, "--port", str(port)]
    os.execve(sys.executable, command, environment() | {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"} | variables)
