"""A comparison study as MLflow runs: one for the study, and one under it for each cell."""

from pathlib import Path

import pandas as pd

from oyer.evaluation.ranking import SCORES, Ranking
from oyer.storage import digest
from oyer.tracking.mirror import rounded
from oyer.tracking.store import KEY, PARENT, Store


def log_comparison(store: Store, name: str, cells: pd.DataFrame, ranking: Ranking, files: list[Path]) -> None:
    experiment, key = store.experiment(name), digest(cells["key"].tolist())
    parent = next(iter(store.runs(experiment, KEY, key)), None) or store.start(experiment, name, {KEY: key})
    logged = {run.data.tags[KEY]: run for run in store.runs(experiment, PARENT, parent.info.run_id)}
    for cell in cells.to_dict("records"):
        title = (
            f"{cell['family']} on {cell['dataset']}, {cell['train_share']:.0%} for training, repeat {cell['repeat']}"
        )
        run = logged.get(cell["key"]) or store.start(experiment, title, {KEY: cell["key"], PARENT: parent.info.run_id})
        if run.info.status != "FINISHED":
            params = {k: cell[k] for k in ("dataset", "train_share", "repeat", "family", "feature_set", "metric")}
            store.log(run, params | {k: rounded(v) for k, v in cell["params"].items()}, {k: cell[k] for k in SCORES})
            store.client.set_terminated(run.info.run_id)
    store.log(
        parent, metrics={f"rank_{family}": rank for family, rank in ranking.ranks.items()} | {"friedman_p": ranking.p}
    )
    for path in files:
        store.client.log_artifact(parent.info.run_id, str(path))
    store.client.set_terminated(parent.info.run_id)
