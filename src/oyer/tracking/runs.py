"""A search's record as MLflow runs: pipeline > study > trial."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset as InputDataset
from mlflow.entities import DatasetInput, InputTag, LoggedModelOutput, Run
from mlflow.models import Model

from oyer.data.dataset import Dataset
from oyer.search.records import Candidate, SearchResult, StudyResult, TrialRecord, model_path
from oyer.storage import digest, replacing
from oyer.tracking.packaging import Packager
from oyer.tracking.store import KEY, PARENT, Store

STATUSES = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}


def run_key(result: SearchResult) -> str:
    """The same studies, trials and models are the same run, however long they took."""
    return digest(
        result.context, [(s.name, s.model, s.note, [(t.key, t.model) for t in s.trials]) for s in result.studies]
    )


def rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def log_model(store: Store, experiment: str, name: str, key: str, folder: Path, run_id: str | None) -> str:
    """Upload a saved model, and return its id. It is READY only once all its files are there."""
    client = store.client
    model = client.create_logged_model(experiment, name, run_id, {KEY: key})
    description = Model.load(str(folder))
    description.model_id, description.run_id = model.model_id, run_id
    with replacing(folder / "MLmodel") as partial:
        description.save(str(partial))
    client.log_model_artifacts(model.model_id, str(folder))
    client.finalize_logged_model(model.model_id, "READY")
    return str(model.model_id)


def find_model(store: Store, experiment: str, key: str) -> str | None:
    """The id of the whole model with this key. Half-written ones are deleted."""
    for model in store.client.search_logged_models([experiment], f"tags.`{KEY}` = '{key}'"):
        lost = store.database and not Path(model.artifact_location.removeprefix("file://"), "MLmodel").exists()
        if model.status == "READY" and not lost:
            return str(model.model_id)
        store.client.delete_logged_model(model.model_id)
    return None


@dataclass
class Mirror:
    """Logs what the store lacks. A trial that an earlier run logged stays there, and its study says where."""

    store: Store
    dataset: Dataset
    result: SearchResult
    models: Path
    packager: Packager
    lineage: Mapping[str, str]
    rows: int
    model_ids: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.experiment = self.store.experiment(self.dataset.name)
        self.tags = {
            **self.lineage,
            "oyer.data": "synthetic" if self.dataset.synthetic else "real",
            "mlflow.source.name": "oyer",
        }

    def log(self, params: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
        """Return the pipeline run's id, and the id of each study's run by name."""
        store, result, key = self.store, self.result, run_key(self.result)
        self._close_abandoned()
        winner = result.winner
        name = f"{self.dataset.title}: {winner.name} {winner.cv[result.metric]:.4f}"
        tags = {KEY: key, "oyer.level": "pipeline"}
        pipeline = next(iter(store.runs(self.experiment, KEY, key)), None) or self._start(name, tags)
        children = {run.data.tags.get(KEY): run for run in store.runs(self.experiment, PARENT, pipeline.info.run_id)}
        studies = {}
        for study in (study for study in result.studies if study.state != "skipped" or study.trials):
            tags = {KEY: digest(key, study.name), "oyer.level": "study", PARENT: pipeline.info.run_id}
            run = children.get(tags[KEY]) or self._start(study.name, tags)
            self._log_study(run, study)
            studies[study.name] = run.info.run_id
        skipped = "\n".join(f"- {study.name}: {study.note}" for study in result.studies if study.note)
        notes = {"mlflow.note.content": f"Without a model:\n{skipped}"[:5000]} if skipped else {}
        names = {"winner": winner.name, "metric": result.metric, "folds": result.folds}
        store.log(pipeline, {**params, **names}, self._scores(winner) | {"cv_corrected": result.corrected}, notes)
        if pipeline.info.status != "FINISHED":
            self._log_input(pipeline)
            store.client.set_terminated(pipeline.info.run_id)
        return pipeline.info.run_id, studies

    def _close_abandoned(self) -> None:
        """Runs that a killed process of this project left open. This run finishes its own again."""
        query = f"attributes.status = 'RUNNING' AND tags.`oyer.project` = '{self.lineage['oyer.project']}'"
        for run in self.store.client.search_runs([self.experiment], query):
            self.store.client.set_terminated(run.info.run_id, "KILLED")

    def _start(self, name: str, tags: Mapping[str, str], started: float | None = None) -> Run:
        return self.store.start(self.experiment, name, {**self.tags, **tags}, started)

    def _log_input(self, run: Run) -> None:
        columns = [{"name": name, "type": kind} for name, kind in self.dataset.features.items()]
        source, profile = json.dumps({"uri": "data/clean/train.parquet"}), json.dumps({"num_rows": self.rows})
        name, key = f"{self.dataset.title} train", self.result.data_key
        data = InputDataset(name, key, "local", source, json.dumps({"mlflow_colspec": columns[:500]}), profile)
        self.store.client.log_inputs(
            run.info.run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "training")])]
        )

    def _scores(self, study: StudyResult) -> dict[str, float]:
        if not study.model:
            return {}
        scores = {
            f"{split}_{name}": score for split in ("cv", "train") for name, score in getattr(study, split).items()
        }
        return scores | {"cv_mean": study.cv[self.result.metric], "cv_std": study.cv_std}

    def _log_study(self, run: Run, study: StudyResult) -> None:
        store, run_id = self.store, run.info.run_id
        logged = {found.data.tags.get(KEY): found for found in store.runs(self.experiment, "oyer.study", study.key)}
        for trial in study.trials:
            self._log_trial(logged.get(trial.key), trial, study, run_id)
        earlier = {logged[t.key].data.tags[PARENT] for t in study.trials if t.key in logged} - {run_id}
        tags = {"state": study.state} | ({"oyer.earlier_trials_under": ", ".join(sorted(earlier))} if earlier else {})
        params: dict[str, Any] = {"family": study.family, "feature_set": study.feature_set}
        if study.model and study.candidate:
            self._attach_model(run, study.name, study.model, study.candidate)
            if study.best_trial is None:
                members = zip(study.candidate.recipes, study.candidate.weights, strict=True)
                params["members"] = ", ".join(f"{w:.2f} {r.family} on {r.feature_set.name}" for r, w in members)
            else:
                params |= {"best_trial": study.best_trial} | {
                    k: rounded(v) for k, v in study.candidate.recipes[0].params.items()
                }
        if run.info.status != "FINISHED":
            metrics = self._scores(study) | {"trials": len(study.trials), "seconds": study.seconds}
            store.log(run, params, metrics, tags | ({"note": study.note} if study.note else {}))
            self._log_input(run)
            store.client.set_terminated(run_id, STATUSES.get(study.state, "KILLED"))

    def _log_trial(self, run: Run | None, trial: TrialRecord, study: StudyResult, parent: str) -> None:
        tags = {KEY: trial.key, "oyer.level": "trial", "oyer.study": study.key, PARENT: parent, "state": trial.state}
        tags |= {"note": trial.note} if trial.note else {}
        run = run or self._start(f"{study.name} #{trial.number}", tags, trial.started)
        if trial.model and study.candidate:
            recipe = study.candidate.recipes[0].model_copy(update={"params": trial.params})
            self._attach_model(run, f"{study.name} trial {trial.number}", trial.model, Candidate(recipes=(recipe,)))
        if run.info.status == STATUSES[trial.state] and run.data.metrics:
            return
        params = {"family": study.family, "feature_set": study.feature_set} | {
            k: rounded(v) for k, v in trial.params.items()
        }
        metrics = {f"fold_{fold}": score for fold, score in enumerate(trial.fold_scores)}
        metrics |= {"cv_mean": trial.cv_mean, "cv_std": trial.cv_std, "race": trial.race, "seconds": trial.seconds}
        self.store.log(run, params, metrics)
        self.store.client.set_terminated(
            run.info.run_id, STATUSES[trial.state], int(1000 * (trial.started + trial.seconds))
        )

    def _attach_model(self, run: Run, name: str, key: str, candidate: Candidate) -> None:
        model_id = self.model_ids.get(key) or find_model(self.store, self.experiment, key)
        if model_id is None:
            folder = self.packager.save(model_path(self.models, key), candidate)
            readable = "".join(c if c.isalnum() or c in "_+-" else "-" for c in name)
            model_id = log_model(self.store, self.experiment, readable, key, folder, run.info.run_id)
        self.model_ids[key] = model_id
        if model_id not in [output.model_id for output in (run.outputs.model_outputs if run.outputs else [])]:
            self.store.client.log_outputs(run.info.run_id, [LoggedModelOutput(model_id, 0)])
