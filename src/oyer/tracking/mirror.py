"""A search as MLflow runs: pipeline > study > trial. It logs only what the store lacks, so any step can be repeated."""

import json
import os
import socket
from collections.abc import Callable, Mapping
from typing import Any

import psutil
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from oyer.evaluation.wording import metric_title, score_text
from oyer.report.card import as_text
from oyer.report.summary import model_title
from oyer.search.records import Candidate, SearchResult, StudyResult, TrialRecord
from oyer.storage import digest
from oyer.tracking.header import Header
from oyer.tracking.ownership import Owner, check_owner
from oyer.tracking.store import KEY, NOTE, PARENT, Store

STATUSES = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
SEARCH, RESULT, PROCESS, LEVEL = "oyer.search", "oyer.result", "oyer.process", "oyer.level"
NUMBER, STUDY = "oyer.run", "oyer.study_name"
# Logs a study's or a trial's model as the output of its run, and returns its id.
LogModel = Callable[[Run, StudyResult], str]
ABOUT_TRIALS = (
    "To see all of this run's trials, also those that it reused, filter by `tags.run_{number} = 'trial'`. "
    "`cv_mean` is a trial's mean score over the folds. `race` is its score on the first fold alone: a trial that "
    "is behind there is pruned, shows as killed, and has no `cv_mean`. In metrics, higher is always better."
)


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
        self.experiment = store.experiment(header.about.name, owner.tags | {NOTE: header.description})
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
            number = str(len(self.store.runs(self.experiment, LEVEL, "pipeline")) + 1)
            name = f"run {number} of {self.header.about.title}"
            self._pipeline = found[0] if found else self._start(name, tags | {NUMBER: number}, started)
            children = self.store.runs(self.experiment, PARENT, self._pipeline.info.run_id)
            self._studies = {run.data.tags[STUDY]: run for run in children}
        return self._pipeline

    @property
    def _number(self) -> str:
        return str(self._open(0).data.tags[NUMBER])

    @property
    def _mark(self) -> str:
        """The tag that this run's studies and trials have. A trial that is reused gets one for each run."""
        return f"run_{self._number}"

    def _title(self, study: StudyResult, score: float | None = None, after: str = "") -> str:
        """The score comes first, because the UI cuts long names."""
        metric = self.header.metric
        name = f"{model_title(study.family, study.feature_set, metric)}{after}, run {self._number}"
        return name if score is None else f"{score_text(metric, score, 4)} {name}"

    def _study(self, study: StudyResult, started: float) -> Run:
        pipeline = self._open(started).info.run_id
        if study.name not in self._studies:
            tags = {KEY: digest(pipeline, study.name), LEVEL: "study", PARENT: pipeline, STUDY: study.name}
            self._studies[study.name] = self._start(self._title(study), tags | {self._mark: "study"}, started)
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
            is_scored = trial.state == "complete"
            name = self._title(study, trial.cv_mean if is_scored else None, f" #{trial.number}")
            name = name if is_scored else f"{trial.state} {name}"
            run = self._logged(study)[trial.key] = self._start(name, tags | {self._mark: "trial"}, trial.started)
        if run.info.status != STATUSES[trial.state] or not run.data.metrics:
            params = {"family": study.family, "feature_set": study.feature_set} | trial.params
            metrics = {"cv_mean": trial.cv_mean, "cv_std": trial.cv_std, "race": trial.race, "seconds": trial.seconds}
            metrics |= {f"fold_{fold}": score for fold, score in enumerate(trial.fold_scores)}
            self.store.log(run, {key: rounded(value) for key, value in params.items()}, metrics)
            self.client.set_terminated(run.info.run_id, STATUSES[trial.state], int(1000 * trial.ended))
        return run

    def finish(self, result: SearchResult, log_model: LogModel) -> tuple[Run, dict[str, Run]]:
        """Log the rest of a finished search. Return the pipeline's run, and each study's by name."""
        studies = [study for study in result.studies if study.state != "skipped" or study.trials]
        key = digest([(s.name, s.model, s.note, [(t.key, t.model) for t in s.trials]) for s in result.studies])
        pipeline, winner = self._open(result.started, key), result.winner
        self._close_abandoned()
        # The UI lists the newest models first.
        runs = {study.name: self.log_study(result, study, log_model, result.ended) for study in reversed(studies)}
        params = {**self.header.params, "winner": winner.name, "metric": result.metric, "folds": result.folds}
        self.store.log(pipeline, params, _scores(result, winner) | {"cv_corrected": result.corrected}, {RESULT: key})
        if pipeline.info.status != "FINISHED":
            self._log_input(pipeline, result)
            name = f"{self._title(winner, winner.cv[result.metric])} of {self.header.about.title}"
            self.client.update_run(pipeline.info.run_id, name=name)
            self.client.set_terminated(pipeline.info.run_id, end_time=int(1000 * result.ended))
        return pipeline, runs

    def log_decision(self, result: SearchResult, decision: str, holder_score: float) -> None:
        """Describe the pipeline's run. `holder_score` is the earlier champion's, on this run's folds."""
        skipped = "".join(f"\n- {as_text(f'{study.name}: {study.note}')}" for study in result.studies if study.note)
        about = f"The score is the {metric_title(result.metric)}. " + ABOUT_TRIALS.format(number=self._number)
        note = "\n\n".join([as_text(decision), about, *([f"Without a model:{skipped}"] if skipped else [])])
        tags = {NOTE: note[:5000], "oyer.decision": decision[:5000]}
        self.store.log(self.client.get_run(self._open(0).info.run_id), metrics={"cv_holder": holder_score}, tags=tags)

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
        started = max(result.started, min((trial.started for trial in study.trials), default=now))
        run = self._study(study, started)
        parents = set()
        for trial in study.trials:
            logged = self.log_trial(study, trial)
            parents.add(logged.data.tags[PARENT])
            if self._mark not in logged.data.tags:
                self.client.set_tag(logged.info.run_id, self._mark, "trial")
            if trial.model and study.candidate:
                recipe = study.candidate.recipes[0].model_copy(update={"params": trial.params})
                own = {"model": trial.model, "candidate": Candidate(recipes=(recipe,)), "best_trial": trial.number}
                log_model(logged, study.model_copy(update=own | {"cv": {result.metric: trial.cv_mean}}))
        earlier = ", ".join(sorted(parents - {run.info.run_id}))
        tags = {"state": study.state, "oyer.earlier_trials_under": earlier, "note": study.note}
        model_id = log_model(run, study) if study.model else None
        if run.info.status != "FINISHED":
            metrics = _scores(result, study) | {"trials": len(study.trials), "seconds": study.seconds}
            self._log_input(run, result)
            data = {"dataset_name": f"{self.header.about.title} train", "dataset_digest": result.data_key}
            self.store.log(
                run, study_params(study), metrics, {k: v for k, v in tags.items() if v}, model_id=model_id, **data
            )
            name = self._title(study, study.cv.get(result.metric))
            self.client.update_run(run.info.run_id, name=f"★ {name}" if study is result.winner else name)
            ended = max(started, max((trial.ended for trial in study.trials), default=now))
            self.client.set_terminated(run.info.run_id, STATUSES.get(study.state, "KILLED"), int(1000 * ended))
        return run


def study_params(study: StudyResult) -> dict[str, Any]:
    params: dict[str, Any] = {"family": study.family, "feature_set": study.feature_set}
    if study.candidate and study.best_trial is None:
        members = zip(study.candidate.recipes, study.candidate.weights, strict=True)
        params["members"] = ", ".join(f"{weight:.2f} {r.family} on {r.feature_set.name}" for r, weight in members)
    elif study.candidate:
        settings = study.candidate.recipes[0].params
        params |= {"best_trial": study.best_trial} | {key: rounded(value) for key, value in settings.items()}
    return params


def _scores(result: SearchResult, study: StudyResult) -> dict[str, float]:
    if not study.model:
        return {}
    scores = {f"{split}_{name}": score for split in ("cv", "train") for name, score in getattr(study, split).items()}
    return {"cv_mean": study.cv[result.metric], "cv_std": study.cv_std} | scores
