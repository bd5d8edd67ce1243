"""The champion only improves: a run's winner against the holder of the alias."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oyer.errors import UserError
from oyer.reporting.card import model_card
from oyer.search.records import Candidate, model_path
from oyer.search.refit import rebuild
from oyer.stages.project import Project
from oyer.stages.training import load_problem, open_runner
from oyer.storage import read_json, read_pickle, write_pickle
from oyer.tracking.loading import fresh_answers, read_candidate, read_metadata
from oyer.tracking.packaging import Packager
from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.runs import Mirror, find_model, log_model
from oyer.tracking.store import KEY


@contextmanager
def checked(packager: Packager, path: Path, candidate: Candidate, rows: pd.DataFrame) -> Iterator[Path]:
    """While the block runs, a fresh process loads the packaged model. It must then answer as the predictor does."""
    folder = packager.save(path, candidate)
    with fresh_answers(folder, rows) as wait:
        yield folder
        expected, found = read_pickle(path).predict(rows), wait()
    numbers = expected.select_dtypes("number").columns
    same_labels = "label" in numbers or expected["label"].tolist() == found["label"].tolist()
    if not (same_labels and np.allclose(expected[numbers], found[numbers], rtol=1e-6, atol=1e-6)):
        raise UserError("In a fresh process the new model does not reproduce its predictions, so the champion stays.")


@dataclass(frozen=True)
class Contest:
    project: Project
    mirror: Mirror
    registry: Registry
    rows: pd.DataFrame
    run_id: str

    def _model_id(self, key: str, folder: Path, name: str) -> str:
        store, experiment = self.mirror.store, self.mirror.experiment
        return find_model(store, experiment, key) or log_model(store, experiment, name, key, folder, self.run_id)

    def version(
        self, key: str, candidate: Candidate, score: float, run_id: str, origin: str, trials: str
    ) -> ModelVersion:
        """The same model never gets a second version."""
        mirror, result = self.mirror, self.mirror.result
        tags = {KEY: key, "oyer.context": result.context, "oyer.metric": result.metric, "oyer.cv": repr(score)}
        tags |= {"oyer.origin": origin, "oyer.folds": str(result.folds), "oyer.seed": str(result.seed)}
        tags |= {"oyer.folds_hash": result.folds_key, "oyer.trials": trials} | mirror.tags
        card = model_card(mirror.dataset, candidate, result, score, mirror.rows)
        return self.registry.find(key) or self.registry.add(mirror.model_ids[key], run_id, tags, card)

    def restore_champion(self) -> None:
        """A store that has lost its champion gets it back from the copy that DVC keeps."""
        copy = self.project.champion_copy
        if self.registry.champion() or not (copy / "version.json").exists():
            return
        record = read_json(copy / "version.json")
        key = record["tags"][KEY]
        if record["model"] == self.registry.name and (key != self.mirror.result.winner.model or record["pinned"]):
            model_id = self._model_id(key, copy / "model", "restored-champion")
            version = self.registry.find(key) or self.registry.add(
                model_id, self.run_id, record["tags"], record["card"]
            )
            self.registry.crown(version, pinned=record["pinned"])

    def decide(self, winner: ModelVersion) -> str:
        registry, holder = self.registry, self.registry.champion()
        name, metric = f"{registry.name} version {winner.version}", self.mirror.result.metric
        if holder is None:
            registry.crown(winner)
            return f"{name} is the @champion."
        if holder.version == winner.version:
            registry.crown(winner, pinned=registry.is_pinned(holder))
            return f"{name} is still the @champion."
        metadata = read_metadata(f"models:/{registry.name}/{holder.version}")
        if not json.loads(metadata["columns"]).items() <= self.mirror.dataset.features.items():
            registry.crown(winner)
            return f"{name} is the @champion. Version {holder.version} needs a column that is gone or has changed."
        if registry.is_pinned(holder):
            registry.challenge(winner)
            return (
                f"{name} is the @challenger. Version {holder.version} was chosen by hand and stays the @champion, "
                f"until `oyer promote {winner.version}`."
            )
        score = float(winner.tags["oyer.cv"])
        try:
            rival, held = self._on_this_data(holder, score)
        except UserError as error:
            registry.crown(winner)
            return f"{name} is the @champion. Version {holder.version} cannot be fitted to this data: {error}"
        if rival is None or rival.version == winner.version:
            registry.crown(winner)
            scores = f"{score:.4f}, against {held:.4f} for version {holder.version}"
            return f"{name} is the @champion: cross-validated {metric} {scores}."
        registry.crown(rival)
        registry.challenge(winner)
        refitted = f", refitted to this data as version {rival.version}," if rival is not holder else ""
        return (
            f"{name} is the @challenger: cross-validated {metric} {score:.4f}. "
            f"Version {holder.version}{refitted} stays the @champion with {held:.4f}."
        )

    def _on_this_data(self, holder: ModelVersion, to_beat: float) -> tuple[ModelVersion | None, float]:
        """The holder's score on today's data, folds and metric; and its version, refitted if need be, if it stays."""
        mirror = self.mirror
        if holder.tags["oyer.context"] == mirror.result.context:
            held = float(holder.tags["oyer.cv"])
            return (holder if held >= to_beat else None), held
        candidate = read_candidate(f"models:/{holder.name}/{holder.version}")
        feature_sets = [recipe.feature_set for recipe in candidate.recipes]
        problem = load_problem(self.project, mirror.dataset, feature_sets)
        with open_runner(self.project, problem, feature_sets) as runner:
            held, assembly = rebuild(runner, candidate, to_beat)
        if assembly is None:
            return None, held
        path = model_path(mirror.packager.workspace, assembly.key)
        write_pickle(path, assembly.predictor())
        with checked(mirror.packager, path, candidate, self.rows) as folder:
            mirror.model_ids[assembly.key] = self._model_id(assembly.key, folder, "refitted-champion")
        origin = f"{holder.tags['oyer.origin']}, refitted from version {holder.version}"
        return self.version(assembly.key, candidate, held, self.run_id, origin, holder.tags["oyer.trials"]), held
