import threading
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from optuna.trial import FixedTrial
from servers import free_port, running, wait_until
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import KINDS, cleaned, problem_of, runner_here, searched, table, winner_of

from oyer.errors import UserError
from oyer.families import get_family
from oyer.features.encoder import Encoder, model_input
from oyer.features.rows import prepare
from oyer.features.sets import make_encoders
from oyer.search import memory
from oyer.search.ensemble import select_ensemble
from oyer.search.executor import open_executor
from oyer.search.problem import Fit
from oyer.search.records import Recipe
from oyer.search.runner import Runner
from oyer.search.scoring import decide, fold_truths
from oyer.search.search import search
from oyer.search.settings import TuneSettings
from oyer.search.workbench import Workbench


class Union(Encoder):
    """A feature set's encoders as one step of a plain Pipeline."""

    def fit_transform(self, rows, y):
        self.encoders_ = make_encoders(self.part, self.style)
        return model_input(
            [e.fit_transform(rows, np.eye(2, dtype=bool)[y]) for e in self.encoders_], self.style, len(rows)
        )

    def transform(self, rows):
        return model_input([encoder.transform(rows) for encoder in self.encoders_], self.style, len(rows))


@pytest.mark.parametrize("name", ["logistic_regression", "gradient_boosting"])
def test_the_cached_path_scores_as_a_plain_pipeline_does(tmp_path, name):
    problem, (features,) = problem_of(table(), ["tfidf+misc"])
    family, shape = get_family(name), problem.shape(features)
    params = family.guesses(shape)[0]
    rows = FunctionTransformer(lambda frame: prepare(frame, problem.dataset, features.parts))
    pipeline = make_pipeline(rows, Union(features.parts, family.style), family.build(FixedTrial(params), shape))
    plain = cross_val_predict(
        pipeline, cleaned(table()).splits["train"], problem.y, cv=problem.folds, method="predict_proba"
    )[:, 1]
    fits = [Fit(Recipe(family=name, feature_set=features, params=params), fold) for fold in range(3)]
    for (_, valid), outcome in zip(problem.folds, runner_here(problem, tmp_path).run(fits), strict=True):
        np.testing.assert_allclose(outcome.scores[:, 0], np.log(plain / (1 - plain))[valid], atol=0.02)


def essence(found):
    trials = [
        (s.name, s.model, s.fold_scores, [(t.params, t.state, t.fold_scores) for t in s.trials])
        for s in found.result.studies
    ]
    return trials, winner_of(found).predict(table(20, seed=3)).to_dict()


def with_workers(folder, progress=lambda studies: None, **tune):
    problem, feature_sets = problem_of(table(2100), ["misc", "bow+misc"])
    settings = TuneSettings(**{"families": ["logistic_regression", "decision_tree"]} | tune)
    with open_executor(problem, settings, folder / "scratch") as executor:
        return search(Runner(problem, executor, folder / "fits"), feature_sets, settings, progress=progress)


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return with_workers(tmp_path_factory.mktemp("alone"), workers=1)


def local_workers():
    return [worker for child in psutil.Process().children() for worker in child.children()]


def killing(workers):
    """A progress callback that kills one of the workers, midway."""
    killed = []

    def progress(studies):
        if not killed and sum(len(study.trials) for study in studies) > 8:
            killed.append(workers()[0])
            killed[0].kill()

    return progress, killed


def test_two_workers_give_the_same_result_even_if_one_is_killed(tmp_path, alone):
    progress, killed = killing(local_workers)
    assert essence(with_workers(tmp_path, progress, workers=2)) == essence(alone)
    assert killed


def test_a_fit_that_keeps_killing_workers_fails_and_the_rest_go_on(tmp_path):
    finished = threading.Event()

    def kill_the_greedy():
        while not finished.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                for worker in local_workers():
                    if worker.cpu_times().user > 1:
                        worker.kill()

    problem, feature_sets = problem_of(table(), folds=2)
    endless = {"gradient_boosting": {"n_estimators": 10**9}}
    settings = TuneSettings(families=["gradient_boosting", "svm"], fixed=endless, trials=1, workers=2)
    threading.Thread(target=kill_the_greedy).start()
    try:
        with open_executor(problem, settings, tmp_path / "scratch") as executor:
            result = search(Runner(problem, executor, tmp_path / "fits"), feature_sets, settings).result
    finally:
        finished.set()
    assert result.winner.family == "svm"
    assert result.studies[-1].note.startswith("every trial failed: its worker died 3 times")


def test_a_worker_that_dies_between_fits_is_replaced(tmp_path):
    problem, (features,) = problem_of(table())
    recipe = Recipe(family="linear_svm", feature_set=features, params={"C": 1})
    with open_executor(problem, TuneSettings(workers=1), tmp_path / "scratch") as executor:
        runner = Runner(problem, executor, tmp_path / "fits")
        for fold in range(3):
            assert runner.run([Fit(recipe, fold)])[0].error is None
            local_workers()[0].kill()
            time.sleep(0.3 * fold)


def test_a_dask_cluster_gives_the_same_result_even_if_a_worker_is_killed(tmp_path, alone):
    distributed = pytest.importorskip("distributed")
    port = free_port()
    address, loopback = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    worker = ["dask", "worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory"]
    with (
        running("dask", "scheduler", "--port", port, *loopback),
        running(*worker, tmp_path / "a") as first,
        running(*worker, tmp_path / "b"),
    ):
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        progress, killed = killing(lambda: [first])
        assert essence(with_workers(tmp_path, progress, scheduler=address)) == essence(alone)
    assert killed


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("oyer.search.cluster"), "PATIENCE", 1)
    with pytest.raises(UserError, match="no Dask scheduler answers"):
        with_workers(tmp_path, scheduler=f"tcp://127.0.0.1:{free_port()}")


def test_weak_trials_stop_early_and_never_rank(alone):
    studies = [study for study in alone.result.ranked if len(study.trials) > 1]
    pruned = [trial for study in studies for trial in study.trials if trial.state == "pruned"]
    assert pruned
    assert all(len(trial.fold_scores) == 1 and np.isnan(trial.cv_mean) for trial in pruned)
    for study in studies:
        assert study.cv["accuracy"] == pytest.approx(np.nanmax([trial.cv_mean for trial in study.trials]))
    assert len(studies[0].trials) > len(studies[-1].trials) >= 3


def test_more_work_reuses_what_is_done(tmp_path):
    def fits_made(sets=("misc",), **tune):
        problem, feature_sets = problem_of(table(), sets)
        made = []
        runner = runner_here(problem, tmp_path, lambda bench, fit: made.append(fit) or bench.run(fit))
        search(runner, feature_sets, TuneSettings(**{"families": ["svm"], "trials": 6} | tune))
        return [(fit.recipe.family, fit.recipe.feature_set.name) for fit in made if fit.fold is not None]

    assert len(fits_made()) == 3 * (1 + 6)
    assert fits_made() == []
    assert len(fits_made(trials=10)) == 3 * 4
    assert set(fits_made(families=["svm", "knn"])) == {("knn", "misc")}
    assert set(fits_made(["misc", "bow"])) == {("svm", "bow")}


def test_a_fit_that_would_overrun_the_budget_is_stopped(tmp_path):
    endless = {"gradient_boosting": {"n_estimators": 10**9}}
    found = with_workers(
        tmp_path, families=["logistic_regression", "gradient_boosting"], fixed=endless, time_budget=5, workers=2
    )
    assert {s.note for s in found.result.studies if s.family == "gradient_boosting"} == {
        "the time budget ran out first"
    }
    assert found.result.winner.model
    wait_until(lambda: not local_workers())


def test_a_trial_that_raises_is_recorded_and_the_study_goes_on(tmp_path):
    def run(bench, fit):
        broken = fit.recipe.model_copy(update={"params": {}})
        return Workbench.run(bench, replace(fit, recipe=broken) if fit.recipe.params.get("C") == 1 else fit)

    problem, feature_sets = problem_of(table())
    settings = TuneSettings(families=["logistic_regression", "knn"], trials=3, fixed={"knn": {"n_neighbors": 9999}})
    studies = {s.family: s for s in search(runner_here(problem, tmp_path, run), feature_sets, settings).result.studies}
    assert [trial.state for trial in studies["logistic_regression"].trials] == ["failed", "complete", "complete"]
    assert studies["knn"].note.startswith("every trial failed: ValueError")
    with pytest.raises(UserError, match=r"No study gave a model\. knn on misc: every trial failed"):
        searched(table(), tmp_path, tune={"families": ["knn"], "fixed": settings.fixed})


def test_a_pairing_that_cannot_work_is_skipped_with_the_reason(tmp_path):
    found = searched(table(task="regression"), tmp_path, tune={"families": ["svm", "id3"]}, task="regression")
    assert (found.result.studies[-1].state, found.result.studies[-1].note) == ("skipped", "id3 does not do regression")


def test_a_fit_too_large_for_the_machine_is_skipped_and_a_large_one_gets_it_alone(tmp_path, monkeypatch):
    problem, (features,) = problem_of(table())
    families = ["logistic_regression", "decision_tree"]
    binned, plain = (memory.fit_bytes(problem, family, features) for family in families)
    assert binned > 2 * plain
    monkeypatch.setattr(memory, "machine_bytes", lambda: plain + 1)
    assert memory.affordable_workers(problem, families, [features]) == 1
    result = searched(table(), tmp_path, tune={"families": families}).result
    assert result.winner.family == "decision_tree"
    assert result.studies[-1].note.startswith("a fit would need about")


def test_an_ensemble_of_noise_does_not_gain_from_the_folds_that_score_it():
    problem, _ = problem_of(table(90).assign(label=[0, 1] * 45))
    truths, gains = fold_truths(problem), []
    for seed in range(20):
        random = np.random.default_rng(seed)
        pool = [decide(problem, [random.dirichlet([1, 1], len(truth)) for truth in truths], truths) for _ in range(40)]
        gains.append(select_ensemble(problem, pool)[1].mean - 0.5)
    assert abs(np.mean(gains)) < 0.035


def test_balancing_is_a_tuned_choice(tmp_path):
    choices = ["none", "weights", "oversample", "undersample"]
    trials = searched(table(), tmp_path, tune={"balance": choices, "trials": 4}, metric="f1").result.winner.trials
    assert [(trial.params["balance"], trial.state) for trial in trials] == [(choice, "complete") for choice in choices]


def test_a_class_too_small_for_the_folds_and_odd_names_work(tmp_path):
    frame = pd.DataFrame({"age<30": range(21), "x[0]": 1, "a:b": "k", "label": ["<=50K"] * 10 + ["-1"] * 10 + ["None"]})
    columns = {"age<30": "number", "x[0]": "number", "a:b": "category"}
    found = searched(frame, tmp_path, tune=TuneSettings(trials=1).model_dump(), columns=columns, task="multiclass")
    assert {study.state for study in found.result.studies} == {"complete"}
    answers = winner_of(found).predict(frame)
    assert answers["label"][[0, 15]].tolist() == ["<=50K", "-1"]
    assert set(answers) == {"label", "probability_<=50K", "probability_-1", "probability_None"}


def test_a_longer_search_does_no_worse_on_noisy_rows(tmp_path):
    def noisy(rows, seed):
        frame = table(rows, seed=seed)
        return frame.assign(label=frame["label"].where(np.random.default_rng(seed).random(rows) > 0.2, "no"))

    fresh, accuracies = noisy(3000, 9), []
    for trials in (3, 60):
        found = searched(noisy(200, 0), tmp_path, tune={"families": ["logistic_regression", "svm"], "trials": trials})
        accuracies.append((winner_of(found).predict(fresh)["label"] == fresh["label"]).mean())
        assert found.result.corrected < accuracies[-1] + 0.07
    assert accuracies[1] > accuracies[0] - 0.03


@pytest.fixture(scope="module")
def predictor(tmp_path_factory):
    tune = {"families": ["gradient_boosting", "logistic_regression", "svm"]}
    found = searched(table(500), tmp_path_factory.mktemp("predictor"), ["tfidf+misc", "bow+misc"], tune)
    return found.models[next(study.model for study in found.result.ranked if study.family == "ensemble")].predictor()


NUMBER = st.none() | st.integers(-5, 90) | st.floats(-1e300, 1e300) | st.integers(0, 90).map(str)
WORDS = st.none() | st.sampled_from(["red", "RED ", "a;b", "new", "good word1", ""]) | st.text(max_size=9)
DAY = st.none() | st.dates().map(str)


@given(st.lists(st.tuples(NUMBER, NUMBER, WORDS, WORDS, DAY, WORDS), min_size=2, max_size=4))
def test_a_rows_answer_does_not_depend_on_its_batch(predictor, rows):
    alone = pd.concat([predictor.predict(pd.DataFrame([row], columns=list(KINDS))) for row in rows], ignore_index=True)
    pd.testing.assert_frame_equal(predictor.predict(pd.DataFrame(rows, columns=list(KINDS))), alone, atol=1e-8)


def test_a_large_frame_is_answered_in_batches_with_the_same_result(predictor, monkeypatch):
    whole = predictor.predict(table(50, seed=4))
    monkeypatch.setattr("oyer.predictor.BATCH", 7)
    pd.testing.assert_frame_equal(predictor.predict(table(50, seed=4)), whole, atol=1e-8)
