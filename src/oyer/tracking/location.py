"""Where the store is and what it holds, answered without importing MLflow when it is a SQLite file."""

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


def tracking_uri(home: Path) -> str:
    uri = os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
    path = database_path(uri)
    return f"sqlite:///{str(home / path).replace('%', '%25').replace('?', '%3F')}" if path else uri


def database_path(uri: str) -> Path | None:
    return Path(unquote(uri.removeprefix("sqlite:///"))) if uri.startswith("sqlite:///") else None


def artifact_root(database: Path) -> Path:
    return database.parent / "mlruns"


def store_error(uri: object, error: Exception) -> UserError:
    cause = str(error).splitlines()[0][:300].rstrip(".")
    advice = "Check whether the disk is full" if "disk" in cause else "Mend that"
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
    new = str(artifact_root(database))
    locations = (str(row[0]) for row in query(database, "SELECT artifact_location FROM experiments"))
    roots = {found[1] for location in locations if (found := re.fullmatch(r"((?:file://)?/.*/mlruns)/[^/]+", location))}
    if moved := roots - {new, artifact_root(database).as_uri()}:
        with _transaction(database) as connection:
            for old in moved:
                for table, column in ((table, c) for table, columns in PATH_COLUMNS.items() for c in columns):
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old)) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old + "/", "new": new},
                    )


def holdings(home: Path, name: str, run_id: str | None = None) -> tuple[bool, str | None]:
    """Whether the store still has that run and a champion of that name; and the champion's version."""
    database = database_path(tracking_uri(home))
    if database is None:
        from oyer.tracking.store import open_store

        with open_store(home) as store:
            return store.holdings(name, run_id)
    runs = query(database, "SELECT artifact_uri FROM runs WHERE run_uuid = ? AND lifecycle_stage = 'active'", run_id)
    aliases = query(
        database, "SELECT version FROM registered_model_aliases WHERE name = ? AND alias = 'champion'", name
    )
    has_files = bool(runs) and Path(unquote(str(runs[0][0]).removeprefix("file://"))).parent.parent.exists()
    return has_files and bool(aliases), str(aliases[0][0]) if aliases else None
