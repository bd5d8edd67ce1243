"""Where the store and its files are, answered without importing MLflow."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

from oyer.errors import UserError, redact

PATH_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["storage_location", "source"],
}


def _resolved(uri: str, home: Path) -> str:
    path = database_path(uri)
    return database_uri(home / path) if path else uri


def database_uri(path: Path) -> str:
    return f"sqlite:///{str(path).replace('%', '%25').replace('?', '%3F')}"


def tracking_uri(home: Path) -> str:
    return _resolved(os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db", home)


def registry_uri(home: Path) -> str:
    return _resolved(os.environ.get("MLFLOW_REGISTRY_URI") or tracking_uri(home), home)


def is_own_store(home: Path) -> bool:
    """Whether runs and versions both go to the project's own file."""
    return tracking_uri(home) == registry_uri(home) == database_uri(home / "mlflow.db")


def database_path(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix("sqlite:///"))) if uri.startswith("sqlite:///") else None


def artifact_root(database: Path) -> str:
    """MLflow reads even a plain path as a URI, so one with a character that means something there must be one."""
    root = database.parent / "mlruns"
    return root.as_uri() if re.search("[%#?;]", str(root)) else str(root)


def is_lost(location: str, *inside: str) -> bool:
    """Whether these artifacts were on this machine, and are gone."""
    return bool(re.match("file:|/", location)) and not Path(unquote(location.removeprefix("file://")), *inside).exists()


def store_error(uri: object, error: Exception) -> UserError:
    cause = str(error).splitlines()[0][:300].rstrip(".")
    advice = "Check whether the disk is full" if "disk" in cause else "Mend that"
    if re.search("Max retries exceeded|timeout exception", str(error)):
        cause = "the server does not answer, or answers only with errors"
    return UserError(redact(f"The MLflow store at {uri} failed: {cause}. {advice}, and run again: no trial is lost."))


@contextmanager
def _transaction(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            yield connection
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
            raise UserError(
                f"{database} is damaged ({error}). Move it away, and `dvc repro` will refill a new one."
            ) from None
        raise store_error(database, error) from None


def query(database: Path, sql: str, *values: str | None) -> list[tuple[object, ...]]:
    if not database.exists():
        return []
    with _transaction(database) as connection:
        return connection.execute(sql, values).fetchall()


def relocate(home: Path) -> None:
    """MLflow stores absolute paths. In a moved or copied project, point them at the project's own `mlruns`."""
    database = home / "mlflow.db"
    new = artifact_root(database)
    locations = (str(row[0]) for row in query(database, "SELECT artifact_location FROM experiments"))
    roots = {found[1] for location in locations if (found := re.fullmatch(r"((?:file://)?/.*/mlruns)/[^/]+", location))}
    if moved := roots - {new}:
        with _transaction(database) as connection:
            for old in moved:
                for table, column in ((table, c) for table, columns in PATH_COLUMNS.items() for c in columns):
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old)) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old + "/", "new": new},
                    )
