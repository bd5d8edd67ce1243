"""What the store holds, answered without importing MLflow when it is one SQLite file."""

from pathlib import Path

from oyer.tracking.location import database_path, is_lost, query, registry_uri, tracking_uri


def holdings(home: Path, name: str, run_id: str | None = None) -> tuple[bool, str | None]:
    """Whether the store still has that run and a champion of that name; and the champion's version."""
    database = database_path(tracking_uri(home))
    if database is None or registry_uri(home) != tracking_uri(home):
        from oyer.tracking.store import open_store

        with open_store(home, patient=False) as store:
            return store.holdings(name, run_id)
    runs = query(database, "SELECT artifact_uri FROM runs WHERE run_uuid = ? AND lifecycle_stage = 'active'", run_id)
    aliases = query(
        database, "SELECT version FROM registered_model_aliases WHERE name = ? AND alias = 'champion'", name
    )
    has_files = bool(runs) and not is_lost(str(runs[0][0]).rsplit("/", 2)[0])
    return has_files and bool(aliases), str(aliases[0][0]) if aliases else None
