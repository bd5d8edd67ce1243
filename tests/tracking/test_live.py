"""Trials reach MLflow while the search runs, and no server holds the search up."""

import socket

import pytest
from servers import wait_until
from support import QUICK, client_of, new_project, read, run_stages, runs_of

from oyer.errors import UserError
from oyer.report.progress import Progress
from oyer.tracking import live
from oyer.tracking.location import query

SETTINGS = QUICK | {"tune.trials": 4}
FINISHED = "SELECT count(*) FROM runs WHERE status = 'FINISHED'"


def test_trials_arrive_during_the_search_with_their_real_times_and_only_once(tmp_path, monkeypatch):
    seen = []

    def look(self, studies):
        if len(studies[1].trials) == 2 and not seen:
            wait_until(lambda: (tmp_path / "mlflow.db").exists() and query(tmp_path / "mlflow.db", FINISHED) == [(3,)])
            seen.append({run.data.tags["oyer.level"]: run.info.status for run in runs_of(client_of(tmp_path))})

    monkeypatch.setattr(Progress, "__call__", look)
    run_stages(new_project(tmp_path, SETTINGS), "fetch", "clean", "tune", "register")
    assert seen == [{"pipeline": "RUNNING", "study": "RUNNING", "trial": "FINISHED"}]
    studies = read(tmp_path / "models/search.json")["studies"]
    trials = {trial["key"]: trial for study in studies for trial in study["trials"]}
    run_stages(tmp_path, "tune", "register")
    logged = runs_of(client_of(tmp_path))
    assert (len(logged), {run.info.status for run in logged}) == (1 + len(studies) + len(trials), {"FINISHED"})
    for run in runs_of(client_of(tmp_path), level="trial"):
        trial = trials[run.data.tags["oyer.key"]]
        assert (run.info.start_time, run.info.end_time) == (int(1000 * trial["started"]), int(1000 * trial["ended"]))


def test_a_server_that_never_answers_holds_up_no_trial(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "600")
        run_stages(new_project(tmp_path, SETTINGS), "watch", "fetch", "clean", "tune")
        assert len(read(tmp_path / "models/search.json")["studies"][0]["trials"]) == 4
        assert live._running[-1]._thread.is_alive()
    with pytest.raises(UserError, match="the server does not answer"):
        run_stages(tmp_path, "register")
