"""A registered version's own scores and audit, from the runs behind it."""

import json
import tempfile
from pathlib import Path
from typing import Any

from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.store import PARENT, if_present


def scorecard(registry: Registry, version: ModelVersion) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """In the form of metrics.json and audit.json. If its runs are lost, there is only the score in its tags."""
    client, tags = registry.client, registry.record(version)
    run = version.run_id and if_present(client.get_run, version.run_id)
    pipeline = run and run.data.tags.get("oyer.level") == "study" and run.data.tags[PARENT]
    if not pipeline or "metrics.json" not in [file.path for file in client.list_artifacts(pipeline)]:
        scores = {tags["oyer.metric"]: float(tags["oyer.cv"])} if "oyer.cv" in tags else {}
        return {"dataset": registry.name, "metric": tags.get("oyer.metric"), "cv": scores, "train": {}, "test": {}}, []
    with tempfile.TemporaryDirectory() as folder:
        paths = (client.download_artifacts(pipeline, name, folder) for name in ("metrics.json", "audit.json"))
        metrics, audit = (json.loads(Path(path).read_text(encoding="utf-8")) for path in paths)
    own = {name: run.data.params[name] for name in ("family", "feature_set")}
    if own != metrics["winner"]:
        found = run.data.metrics
        for split in ("cv", "train", "test"):
            metrics[split] = {name: found[key] for name in metrics["test"] if (key := f"{split}_{name}") in found}
    return metrics | {"winner": own}, audit
