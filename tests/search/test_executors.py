"""Any number of workers, here or on Dask, gives one result, through deaths and deadlines."""

import gc
import os
import signal
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
from servers import free_port, running, variables, wait_until
from sklearn.dummy import DummyClassifier
from support import searched, table, trainer_of

from oyer.errors import UserError
from oyer.processes import fork_safely
from oyer.search import executor
from oyer.search.fits import Fit
from oyer.search.plugins import Plugins
from oyer.search.records import Recipe
from oyer.search.trainer import Trainer

SETS, TUNE = ["misc", "bow+misc"], {"families": ["logistic_regression", "decision_tree"], "trials": None}
ENDLESS = {
    "families": ["logistic_regression", "gradient_boosting"],
    "fixed": {"gradient_boosting": {"n_estimators": 10**9, "learning_rate": 1e-6}},
}


def essence(found):
    trials = [
        (s.name, s.model, s.fold_scores, [(t.params, t.state, t.fold_scores) for t in s.trials])
        for s in found.result.studies
    ]
    return trials, found.winner.predictor().predict(table(20, seed=3)).to_dict()


def with_workers(progress=lambda studies: None, plugins=None, **tune):
    return trainer_of(table(2100), SETS, TUNE | tune, plugins=plugins, kind=Trainer).search(progress)


@pytest.fixture(scope="module")
def alone():
    return essence(with_workers(workers=1))


@pytest.fixture
def new_children():
    before = psutil.Process().children()
    return lambda: [child for child in psutil.Process().children() if child not in before]


def killing(workers):
    """A progress callback that kills one of the workers, midway."""
    killed = []

    def progress(studies):
        if not killed and sum(len(study.trials) for study in studies) > 8:
            killed.append(workers()[0])
            killed[0].kill()

    return progress, killed


@pytest.mark.parametrize("fork", [True, False])
def test_two_workers_give_the_same_result_even_if_one_is_killed(alone, monkeypatch, new_children, fork):
    monkeypatch.setattr(executor, "FORK", fork)
    progress, killed = killing(new_children)
    assert essence(with_workers(progress, workers=2)) == alone
    assert (len(killed), new_children()) == (1, [])


def test_a_fork_leaves_its_parents_garbage_alone(tmp_path):
    class Pool:
        def __del__(self):
            (tmp_path / str(os.getpid())).touch()

    gc.collect()
    garbage = Pool()
    garbage.itself = garbage
    del garbage
    if not (pid := fork_safely()):
        gc.collect()
        os._exit(0)
    os.waitpid(pid, 0)
    gc.collect()
    assert [path.name for path in tmp_path.iterdir()] == [str(os.getpid())]


def test_workers_are_not_forked_from_a_process_that_may_have_used_cuda(monkeypatch):
    def forked(*_):
        raise AssertionError("CUDA would fail in this worker")

    monkeypatch.setitem(sys.modules, "torch.version", SimpleNamespace(cuda="13.0"))
    monkeypatch.setattr(os, "fork", forked)
    result = searched(table(), tune={"families": ["svm"], "trials": 1, "workers": 1}, kind=Trainer).result
    assert result.winner.family == "svm"


def test_a_fit_that_keeps_killing_workers_fails_and_the_rest_go_on():
    plugins = Plugins().plus(
        {"FAMILIES": {"fatal": lambda trial, shape: trial.trial or os.kill(os.getpid(), signal.SIGKILL)}}
    )
    result = searched(table(), tune={"families": ["fatal", "svm"], "workers": 2}, plugins=plugins, kind=Trainer).result
    assert result.winner.family == "svm"
    assert result.studies[-1].note.startswith("every trial failed: its worker died 3 times")


def test_a_worker_that_dies_between_fits_is_replaced(new_children):
    trainer = trainer_of(table(), tune={"workers": 1}, kind=Trainer)
    (features,), _ = trainer.feature_sets()
    recipe = Recipe(family="linear_svm", feature_set=features, params={"C": 1})
    with trainer.runner(trainer.data([features]), []) as runner:
        for fold in range(3):
            assert runner.run([Fit(recipe, fold)])[0].error is None
            new_children()[0].kill()
            time.sleep(0.1 * fold)


def assert_stopped_in_time(found):
    assert {s.note for s in found.result.studies if s.family == "gradient_boosting"} == {
        "the time budget ran out first"
    }
    assert found.result.winner.model


def test_a_fit_that_would_overrun_the_budget_is_stopped(new_children):
    assert_stopped_in_time(with_workers(**ENDLESS, time_budget=2, workers=2))
    assert new_children() == []


def test_dask_gives_the_same_result_runs_plugins_and_stops_fits_with_no_oyer_on_the_scheduler(tmp_path, alone):
    distributed = pytest.importorskip("distributed")
    (tmp_path / "oyer.py").write_text("raise ImportError('The scheduler has no Oyer.')")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["dask", "worker", address, *loopback, "--nthreads", 1, "--local-directory"]
    with (
        running("dask", "scheduler", "--port", port, *loopback, env=variables(PYTHONPATH=str(tmp_path))),
        running(*worker, tmp_path / "a", "--no-nanny") as first,
        running(*worker, tmp_path / "b") as second,
    ):
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        progress, killed = killing(lambda: [first])
        assert essence(with_workers(progress, scheduler=address)) == alone
        assert killed

        class Constant(DummyClassifier):
            pass

        plugins = Plugins().plus({"FAMILIES": {"constant": Constant()}})
        tune = ENDLESS | {"families": ["constant", "gradient_boosting"]}
        found = with_workers(plugins=plugins, **tune, time_budget=8, scheduler=address)
        assert_stopped_in_time(found)
        assert {trial.state for s in found.result.studies if s.family == "constant" for trial in s.trials} == {
            "complete"
        }
        wait_until(lambda: not [p for p in second.children(recursive=True) if "oyer.search.process" in p.cmdline()], 20)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("oyer.search.cluster"), "PATIENCE", 0.3)
    with pytest.raises(UserError, match="no Dask scheduler answers"):
        with_workers(scheduler=f"tcp://127.0.0.1:{free_port()}")
