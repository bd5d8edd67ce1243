"""A search as MLflow runs: pipeline > study > trial. It logs only what the store lacks, so any step can be repeated."""

import json
import os
import socket
from collections.abc import Callable, Mapping
from typing import Any

import psutil
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from oyer.search.records import Candidate, SearchResult, StudyResult, TrialRecord
from oyer.storage import digest
from oyer.tracking.header import Header
from oyer.tracking.ownership import Owner, check_owner
from oyer.tracking.store import KEY, PARENT, Store

STATUSES = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
SEARCH, RESULT, PROCESS, LEVEL = "oyer.search", "oyer.result", "oyer.process", "oyer.level"
# Logs a study's or a trial's model as the output of its run.
LogModel = Callable[[Run, StudyResult], None]


def rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _process(pid: int) -> str | None:
    """A name for a living process that no later one with its number has."""
    try:
        return f"{pid} {digest(socket.gethostname(), round(psutil.Process(pid).create_time()))}"
    except psutil.Error:
        return None


class Mirror:
    """A trial that an earlier run logged stays there, and its study says where."""

    def __init__(self, store: Store, header: Header, owner: Owner) -> None:
        self.store, self.client, self.header = store, store.client, header
        check_owner(store, header.about.name, owner)
        self.experiment = store.experiment(header.about.name, owner.tags)
        self._pipeline: Run | None = None
        self._studies: dict[str, Run] = {}
        self._trials: dict[str, dict[str, Run]] = {}

    def _start(self, name: str, tags: Mapping[str, str], started: float | None = None) -> Run:
        own = {PROCESS: str(_process(os.getpid())), **tags}
        return self.store.start(self.experiment, name, self.header.tags | own, started)

    def _open(self, started: float, result: str | None = None) -> Run:
        """The run of that very result, or else one of this search that was cut short, or else a new one."""
        if self._pipeline is None:
            runs = self.store.runs(self.experiment, SEARCH, self.header.key)
            found = [run for wanted in (result, None) for run in runs if run.data.tags.get(RESULT) == wanted]
            tags = {KEY: self.header.key, SEARCH: self.header.key, LEVEL: "pipeline"}
            self._pipeline = found[0] if found else self._start(self.header.about.title, tags, started)
            children = self.store.runs(self.experiment, PARENT, self._pipeline.info.run_id)
            self._studies = {run.info.run_name: run for run in children}
        return self._pipeline

    def _study(self, study: StudyResult, started: float) -> Run:
        pipeline = self._open(started).info.run_id
        if study.name not in self._studies:
            tags = {KEY: digest(pipeline, study.name), LEVEL: "study", PARENT: pipeline}
            self._studies[study.name] = self._start(study.name, tags, started)
        return self._studies[study.name]

    def _logged(self, study: StudyResult) -> dict[str, Run]:
        """The study's trials by key. Two runs at once may each have logged one, and then the later copy goes."""
        if study.key not in self._trials:
            logged = self._trials[study.key] = dict[str, Run]()
            for run in sorted(self.store.runs(self.experiment, "oyer.study", study.key), key=lambda r: r.info.run_id):
                if logged.setdefault(run.data.tags[KEY], run) is not run:
                    self.client.delete_run(run.info.run_id)
        return self._trials[study.key]

    def log_trial(self, study: StudyResult, trial: TrialRecord) -> Run:
        if (run := self._logged(study).get(trial.key)) is None:
            parent = self._study(study, trial.started).info.run_id
            tags = {KEY: trial.key, LEVEL: "trial", "oyer.study": study.key, PARENT: parent, "state": trial.state}
            tags |= {"note": trial.note} if trial.note else {}
            run = self._logged(study)[trial.key] = self._start(f"{study.name} #{trial.number}", tags, trial.started)
        if run.info.status != STATUSES[trial.state] or not run.data.metrics:
            params = {"family": study.family, "feature_set": study.feature_set} | trial.params
            metrics = {f"fold_{fold}": score for fold, score in enumerate(trial.fold_scores)}
            metrics |= {"cv_mean": trial.cv_mean, "cv_std": trial.cv_std, "race": trial.race, "seconds": trial.seconds}
            self.store.log(run, {key: rounded(value) for key, value in params.items()}, metrics)
            self.client.set_terminated(run.info.run_id, STATUSES[trial.state], int(1000 * trial.ended))
        return run

    def finish(self, result: SearchResult, log_model: LogModel) -> tuple[Run, dict[str, Run]]:
        """Log the rest of a finished search. Return the pipeline's run, and each study's by name."""
        studies = [study for study in result.studies if study.state != "skipped" or study.trials]
        key = digest([(s.name, s.model, s.note, [(t.key, t.model) for t in s.trials]) for s in result.studies])
        times = [(trial.started, trial.ended) for study in studies for trial in study.trials]
        pipeline, winner = self._open(min(times)[0], key), result.winner
        self._close_abandoned()
        runs = {study.name: self.log_study(result, study, log_model, max(end for _, end in times)) for study in studies}
        skipped = "\n".join(f"- {study.name}: {study.note}" for study in result.studies if study.note)
        notes = {"mlflow.note.content": f"Without a model:\n{skipped}"[:5000]} if skipped else {}
        params = {**self.header.params, "winner": winner.name, "metric": result.metric, "folds": result.folds}
        scores = _scores(result, winner) | {"cv_corrected": result.corrected}
        self.store.log(pipeline, params, scores, notes | {RESULT: key})
        if pipeline.info.status != "FINISHED":
            self._log_input(pipeline, result)
            name = f"{self.header.about.title}: {winner.name} {winner.cv[result.metric]:.4f}"
            self.client.update_run(pipeline.info.run_id, name=name)
            self.client.set_terminated(pipeline.info.run_id)
        return pipeline, runs

    def _close_abandoned(self) -> None:
        """Runs that a killed process of this project left open. This run finishes its own again."""
        query = f"attributes.status = 'RUNNING' AND tags.`oyer.project` = '{self.header.lineage['oyer.project']}'"
        for run in self.client.search_runs([self.experiment], query):
            process = run.data.tags.get(PROCESS, "0 ")
            if process != _process(int(process.split()[0])):
                self.client.set_terminated(run.info.run_id, "KILLED")

    def _log_input(self, run: Run, result: SearchResult) -> None:
        header = self.header
        columns = json.dumps({"mlflow_colspec": [{"name": n, "type": kind} for n, kind in header.kinds.items()][:500]})
        source, profile = json.dumps({"uri": "data/clean/train.parquet"}), json.dumps({"num_rows": header.rows})
        data = Dataset(f"{header.about.title} train", result.data_key, "local", source, columns, profile)
        self.client.log_inputs(run.info.run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "training")])])

    def log_study(self, result: SearchResult, study: StudyResult, log_model: LogModel, now: float) -> Run:
        """A study with no trials, such as the ensemble, happens `now`."""
        run = self._study(study, min((trial.started for trial in study.trials), default=now))
        parents = set()
        for trial in study.trials:
            logged = self.log_trial(study, trial)
            parents.add(logged.data.tags[PARENT])
            if trial.model and study.candidate:
                recipe = study.candidate.recipes[0].model_copy(update={"params": trial.params})
                own = {"model": trial.model, "candidate": Candidate(recipes=(recipe,)), "best_trial": trial.number}
                log_model(logged, study.model_copy(update=own | {"cv": {result.metric: trial.cv_mean}}))
        earlier = ", ".join(sorted(parents - {run.info.run_id}))
        tags = {"state": study.state, "oyer.earlier_trials_under": earlier, "note": study.note}
        params: dict[str, Any] = {"family": study.family, "feature_set": study.feature_set}
        if study.model and study.candidate:
            log_model(run, study)
            if study.best_trial is None:
                members = zip(study.candidate.recipes, study.candidate.weights, strict=True)
                params["members"] = ", ".join(f"{w:.2f} {r.family} on {r.feature_set.name}" for r, w in members)
            else:
                settings = study.candidate.recipes[0].params
                params |= {"best_trial": study.best_trial} | {key: rounded(value) for key, value in settings.items()}
        if run.info.status != "FINISHED":
            metrics = _scores(result, study) | {"trials": len(study.trials), "seconds": study.seconds}
            self.store.log(run, params, metrics, {key: value for key, value in tags.items() if value})
            self._log_input(run, result)
            ended = max((trial.ended for trial in study.trials), default=now)
            self.client.set_terminated(run.info.run_id, STATUSES.get(study.state, "KILLED"), int(1000 * ended))
        return run


def _scores(result: SearchResult, study: StudyResult) -> dict[str, float]:
    if not study.model:
        return {}
    scores = {f"{split}_{name}": score for split in ("cv", "train") for name, score in getattr(study, split).items()}
    return scores | {"cv_mean": study.cv[result.metric], "cv_std": study.cv_std}
