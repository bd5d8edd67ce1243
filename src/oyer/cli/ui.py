"""Open the MLflow UI at http://127.0.0.1:PORT."""

from pathlib import Path
from urllib.parse import quote

from oyer.cli.common import Add, project_option
from oyer.errors import UserError, redact

# The UI loads 100 runs at a time, which one search's trials would fill.
NO_TRIALS = "tags.`oyer.level` != 'trial'"


def arguments(add: Add) -> None:
    add("--port", type=int, default=5000, help="(default: 5000)")
    project_option(add)


def run(project: Path, port: int) -> None:
    from oyer.project.folder import Project
    from oyer.project.servers import HOST, become_mlflow
    from oyer.tracking.location import database_path, query, registry_uri, tracking_uri

    opened = Project.open(project)
    uri, registry = tracking_uri(opened.home), registry_uri(opened.home)
    if uri.startswith("http"):
        print(f"The runs are on the server at {redact(uri)}. Open that address.")
        return
    if (database := database_path(uri)) and not database.exists():
        raise UserError(f"{database} does not exist yet. Run `dvc repro`.")
    variables = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_BACKEND_STORE_URI": uri}
    variables |= {} if registry.startswith("http") else {"MLFLOW_REGISTRY_STORE_URI": registry}
    sql = "SELECT experiment_id FROM experiments WHERE name = ?"
    found = query(database, sql, opened.declared.name) if database else []
    page = f"experiments/{found[0][0]}/runs" if found else "experiments"
    greeting = f"The MLflow UI is starting at http://{HOST}:{port}/#/{page}?workflowType=machine_learning"
    greeting += f"&searchFilter={quote(NO_TRIALS)}" if found else ""
    become_mlflow(opened, port, greeting, "ui", "--workers", "1", **variables)
