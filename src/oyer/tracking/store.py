"""The MLflow store: opened safely, and written so that repeating a step doubles nothing."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote

import mlflow
import sqlalchemy
from filelock import FileLock
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from oyer.errors import redact
from oyer.storage import FORMAT, check_format, replacing
from oyer.tracking.location import (
    artifact_root,
    database_path,
    database_uri,
    registry_uri,
    relocate,
    store_error,
    tracking_uri,
)

KEY, PARENT, NOTE = "oyer.key", "mlflow.parentRunId", "mlflow.note.content"
# MLflow would print each run's address, credentials and all, and wait four minutes for a server that is down.
QUIET = {"MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
PATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "3"}
LOGGERS = ("mlflow", "alembic", "urllib3")


def create_database(path: Path) -> None:
    """An interrupted creation leaves a file that MLflow cannot open, so it happens under another name."""
    engines = set[Any]()

    def skip_syncing(connection: Any) -> None:
        if connection.engine.url.database == str(partial):
            engines.add(connection.engine)
            connection.connection.execute("PRAGMA synchronous = OFF")
            connection.connection.execute("PRAGMA journal_mode = MEMORY")

    with replacing(path) as partial:
        sqlalchemy.event.listen(sqlalchemy.Engine, "engine_connect", skip_syncing)
        try:
            mlflow.MlflowClient(database_uri(partial), database_uri(partial)).get_experiment("0")
        finally:
            sqlalchemy.event.remove(sqlalchemy.Engine, "engine_connect", skip_syncing)
            for engine in engines:
                engine.dispose()
        with partial.open("rb+") as file:
            os.fsync(file.fileno())


class Store:
    """Writers hold `lock`. It is beside a SQLite store, so it also serves other projects that use the same."""

    def __init__(self, home: Path) -> None:
        self.home, self.uri, self.registry_uri = home, tracking_uri(home), registry_uri(home)
        self.database = database_path(self.uri)
        self.lock = FileLock(f"{self.database}.lock" if self.database else home / ".oyer" / "store.lock")
        for database in filter(None, map(database_path, {self.uri, self.registry_uri})):
            if not database.exists():
                with FileLock(f"{database}.lock"):
                    if not database.exists():
                        create_database(database)
        relocate(home)
        self.client = mlflow.MlflowClient(self.uri, self.registry_uri)

    @contextmanager
    def as_default(self) -> Iterator[None]:
        """MLflow resolves a `models:/` source through its global state. A notebook gets its own back afterwards."""
        earlier, variable = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None, "MLFLOW_TRACKING_URI"
        theirs = os.environ.get(variable)
        mlflow.set_tracking_uri(self.uri)
        try:
            yield
        finally:
            mlflow.set_tracking_uri(earlier)
            os.environ.pop(variable, None)
            os.environ.update({} if theirs is None else {variable: theirs})

    def experiment(self, name: str, tags: Mapping[str, str] | None = None) -> str:
        """The experiment's id. It is made with these tags, or restored if it was deleted."""
        if self.client.get_experiment_by_name(name) is None:
            root = artifact_root(self.database) if self.database else None
            location = root and f"{root}/{quote(name) if root.startswith('file:') else name}"
            ours = {"oyer.format": str(FORMAT), "mlflow.experimentKind": "custom_model_development", **(tags or {})}
            unless_present(self.client.create_experiment, name, location, ours)
        found = self.client.get_experiment_by_name(name)
        check_format(found.tags.get("oyer.format", FORMAT), f"The experiment {name}")
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)

    def runs(self, experiment: str, tag: str, value: str) -> list[Run]:
        """`value` is a hash or an id, never a user's text."""
        found: list[Run] = []
        token = None
        while True:
            page = self.client.search_runs([experiment], f"tags.`{tag}` = '{value}'", page_token=token)
            found += page
            if not (token := page.token):
                return found

    def runs_by_keys(self, experiment: str, keys: list[str]) -> list[Run]:
        return [run for key in keys for run in self.runs(experiment, KEY, key)]

    def start(self, experiment: str, name: str, tags: Mapping[str, str], started: float | None = None) -> Run:
        return self.client.create_run(experiment, int(1000 * (started or time.time())), dict(tags), name)

    def log(
        self,
        run: Run,
        params: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float | None] | None = None,
        tags: Mapping[str, str] | None = None,
        **links: str | None,
    ) -> None:
        """Log what the run does not have yet, but no undefined score. `links` tie the scores to a model and data."""
        now, data = int(1000 * time.time()), run.data
        scores = {k: v for k, v in (metrics or {}).items() if v is not None and math.isfinite(v)}
        self.client.log_batch(
            run.info.run_id,
            [Metric(key, value, now, 0, **links) for key, value in scores.items() if data.metrics.get(key) != value],
            [Param(key, redact(str(value))[:6000]) for key, value in (params or {}).items() if key not in data.params],
            [RunTag(key, value) for key, value in (tags or {}).items() if data.tags.get(key) != value],
        )

    def holdings(self, name: str, run_id: str | None) -> tuple[bool, str | None]:
        model = if_present(self.client.get_registered_model, name)
        run = run_id and if_present(self.client.get_run, run_id)
        version = str(model.aliases["champion"]) if model and "champion" in model.aliases else None
        return bool(version and run and run.info.lifecycle_stage == "active"), version


def if_present(get: Callable[..., Any], *names: str) -> Any:
    try:
        return get(*names)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def unless_present(create: Callable[..., Any], *arguments: Any) -> None:
    """Another run may have been quicker."""
    try:
        create(*arguments)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise


@contextmanager
def quietly(variables: Mapping[str, str] = QUIET) -> Iterator[None]:
    """What the user has set stays, and a notebook gets its own logging back afterwards."""
    unset = {name: value for name, value in variables.items() if name not in os.environ}
    levels = {logger: logger.level for logger in map(logging.getLogger, LOGGERS)}
    os.environ.update(unset)
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
        for name in unset:
            os.environ.pop(name, None)


@contextmanager
def open_store(home: Path, *, writing: bool = False, patient: bool = True) -> Iterator[Store]:
    """Writers take turns."""
    try:
        with quietly(QUIET | (PATIENT if patient else IMPATIENT)):
            store = Store(home)
            with store.lock if writing else nullcontext():
                yield store
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError) as error:
        raise store_error(" and ".join(dict.fromkeys([tracking_uri(home), registry_uri(home)])), error) from None
