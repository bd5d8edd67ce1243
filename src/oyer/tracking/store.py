"""The MLflow store: opened safely, and written so that repeating a step doubles nothing."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import mlflow
import sqlalchemy
from filelock import FileLock
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import _initialize_tables

from oyer.errors import redact
from oyer.storage import FORMAT, check_format, replacing
from oyer.tracking.location import artifact_root, database_path, relocate, store_error, tracking_uri

KEY, PARENT = "oyer.key", "mlflow.parentRunId"


def _skip_syncing(connection: Any, _: Any) -> None:
    connection.execute("PRAGMA synchronous = OFF")


def create_database(path: Path) -> None:
    """An interrupted creation leaves a file that MLflow cannot open, so it happens under another name."""
    with replacing(path) as partial:
        engine = sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database=str(partial)))
        sqlalchemy.event.listen(engine, "connect", _skip_syncing)
        _initialize_tables(engine)
        engine.dispose()
        with partial.open("rb+") as file:
            os.fsync(file.fileno())


class Store:
    def __init__(self, home: Path) -> None:
        self.home, self.uri = home, tracking_uri(home)
        self.database = database_path(self.uri)
        (home / ".oyer").mkdir(exist_ok=True)
        self.lock = FileLock(home / ".oyer" / "store.lock")
        relocate(home)
        if self.database and not self.database.exists():
            with self.lock:
                if not self.database.exists():
                    create_database(self.database)
        self.client = mlflow.MlflowClient(self.uri, self.uri)

    def experiment(self, name: str) -> str:
        """The experiment's id. It is made, or restored if it was deleted."""
        found = self.client.get_experiment_by_name(name)
        if found is None:
            location = str(artifact_root(self.database) / name) if self.database else None
            tags = {"oyer.format": str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
            return str(self.client.create_experiment(name, location, tags))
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
    ) -> None:
        """Log what the run does not have yet. An undefined score is left out."""
        now, data = int(1000 * time.time()), run.data
        scores = {k: v for k, v in (metrics or {}).items() if v is not None and math.isfinite(v)}
        self.client.log_batch(
            run.info.run_id,
            [Metric(key, value, now, 0) for key, value in scores.items() if data.metrics.get(key) != value],
            [Param(key, redact(str(value))[:6000]) for key, value in (params or {}).items() if key not in data.params],
            [RunTag(key, value) for key, value in (tags or {}).items() if data.tags.get(key) != value],
        )

    def holdings(self, name: str, run_id: str | None) -> tuple[bool, str | None]:
        model = if_present(self.client.get_registered_model, name)
        run = run_id and if_present(self.client.get_run, run_id)
        version = str(model.aliases["champion"]) if model and "champion" in model.aliases else None
        return bool(version and run and run.info.lifecycle_stage == "active"), version


def if_present(get: Callable[[str], Any], name: str) -> Any:
    try:
        return get(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


@contextmanager
def _pointed_at(uri: str) -> Iterator[None]:
    """`models:/` URIs are resolved through MLflow's global state. A notebook gets its own back afterwards."""
    earlier = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    # MLflow would print each run's address, credentials and all.
    ours = {"MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true", "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"}
    if database := database_path(uri):
        # It would put the default experiment's files in the working directory.
        ours["_MLFLOW_SERVER_ARTIFACT_ROOT"] = str(artifact_root(database))
    theirs = {name: os.environ.get(name) for name in [*ours, "MLFLOW_TRACKING_URI"]}
    os.environ.update(ours)
    mlflow.set_tracking_uri(uri)
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        mlflow.set_tracking_uri(earlier)
        for name in theirs:
            os.environ.pop(name, None)
        os.environ.update({name: value for name, value in theirs.items() if value is not None})


@contextmanager
def open_store(home: Path, *, writing: bool = False) -> Iterator[Store]:
    """Writers in one project take turns."""
    uri = tracking_uri(home)
    try:
        with _pointed_at(uri):
            store = Store(home)
            with store.lock if writing else nullcontext():
                yield store
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError) as error:
        raise store_error(uri, error) from None
