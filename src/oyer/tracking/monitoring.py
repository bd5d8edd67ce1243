"""A monitor's findings as an MLflow run. Each file has the same metrics, so that months line up in the UI."""

from pathlib import Path
from typing import Any

from oyer.tracking.registry import Registry
from oyer.tracking.store import KEY, NOTE


def log_monitor(registry: Registry, stem: str, key: str, content: dict[str, Any], note: str, files: list[Path]) -> None:
    """The same rows, versions and findings are one run, however often they are checked."""
    store, experiment = registry.store, registry.store.experiment(registry.name, registry.owner.tags)
    tags = {KEY: key, "oyer.level": "monitor", "mlflow.source.name": "oyer", NOTE: note[:5000]}
    name = f"{'alarm' if content['alarm'] else 'no alarm'}: monitor {stem}"
    run = next(iter(store.runs(experiment, KEY, key)), None) or store.start(experiment, name, tags)
    metrics = {f"monitor_{name}": score for name, score in content["scores"].get(content["champion"], {}).items()}
    metrics |= {f"monitor_version_{version}": own["score"] for version, own in content["versions"].items()}
    metrics |= {"alarm": float(content["alarm"]), "rows": content["rows"], "columns_moved": len(content["drift"])}
    metrics |= {"answers_distance": content["answers"]["distance"]}
    store.log(run, {"file": stem, "champion": content["champion"], "metric": content["metric"]}, metrics)
    for path in files:
        store.client.log_artifact(run.info.run_id, str(path))
    store.client.set_terminated(run.info.run_id)
