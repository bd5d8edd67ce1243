"""Logged models. Each is in the store once, under its key, and is READY only when all its files are there."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from mlflow.entities import LoggedModelOutput, Run

from oyer.storage import replacing
from oyer.tracking.loading import read_description
from oyer.tracking.location import is_lost
from oyer.tracking.store import KEY, Store


def logged_model(
    store: Store,
    run: Run,
    name: str,
    tags: Mapping[str, str],
    folder: Callable[[], Path],
    params: Mapping[str, object] | None = None,
) -> str:
    """The id of the model with the key in `tags`, as an output of the run. `folder` saves it if the store lacks it."""
    client, experiment, run_id = store.client, run.info.experiment_id, run.info.run_id
    model_id = _find(store, experiment, tags[KEY])
    if model_id is None:
        saved = folder()
        name, settings = re.sub(r"[^\w+-]", "-", name), {key: str(value) for key, value in (params or {}).items()}
        model_id = str(client.create_logged_model(experiment, name, run_id, dict(tags), settings).model_id)
        description = read_description(saved)
        description.model_id, description.run_id = model_id, run_id
        with replacing(saved / "MLmodel") as partial:
            description.save(str(partial))
        client.log_model_artifacts(model_id, str(saved))
        client.finalize_logged_model(model_id, "READY")
    if model_id not in [output.model_id for output in (run.outputs.model_outputs if run.outputs else [])]:
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    return model_id


def _find(store: Store, experiment: str, key: str) -> str | None:
    """Half-written ones are deleted."""
    for model in store.client.search_logged_models([experiment], f"tags.`{KEY}` = '{key}'"):
        if model.status == "READY" and not is_lost(model.artifact_location, "MLmodel"):
            return str(model.model_id)
        store.client.delete_logged_model(model.model_id)
    return None
