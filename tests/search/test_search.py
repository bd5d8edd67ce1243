from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline
from support import InProcess, data_of, searched, table, trainer_of

from oyer.encoders.encoder import model_input
from oyer.encoders.sets import make_encoders
from oyer.errors import UserError
from oyer.families import get_family
from oyer.families.fixed import Fixed
from oyer.search import memory
from oyer.search.ensemble import select_ensemble
from oyer.search.fits import Fit, Outcome
from oyer.search.records import Recipe
from oyer.search.scoring import OutOfFold
from oyer.search.settings import TuneSettings
from oyer.search.worker import Worker


class Union(BaseEstimator):
    """A feature set's encoders as one step of a plain Pipeline, whose input is row numbers."""

    def __init__(self, given):
        self.given = given

    def fit_transform(self, numbers, y):
        rows, parts, style = self.given()
        self.encoders_ = make_encoders(parts, style, "none", rows)
        blocks = [encoder.fit_transform(rows[numbers], np.eye(2, dtype=bool)[y]) for encoder in self.encoders_]
        return model_input(blocks, style, len(numbers))

    def transform(self, numbers):
        rows, _, style = self.given()
        return model_input([encoder.transform(rows[numbers]) for encoder in self.encoders_], style, len(numbers))


@pytest.mark.parametrize("name", ["logistic_regression", "random_forest"])
def test_the_cached_path_scores_as_a_plain_pipeline_does(tmp_path, name):
    data, (features,) = data_of(table(), ["tfidf+misc"])
    family, shape = get_family(name), data.shape(features)
    params, worker = family.guesses(shape)[0], Worker(data, tmp_path)
    pipeline = make_pipeline(
        Union(lambda: (data.rows, features.parts, family.style)), family.build(Fixed(params), shape)
    )
    plain = cross_val_predict(pipeline, np.arange(240), data.y, cv=data.plan.folds, method="predict_proba")[:, 1]
    for fold, (_, valid) in enumerate(data.plan.folds):
        outcome = worker.run(Fit(Recipe(family=name, feature_set=features, params=params), fold))
        np.testing.assert_allclose(outcome.scores[:, 0], np.log((plain + 1e-4) / (1 - plain + 1e-4))[valid], atol=0.02)


def test_weak_trials_stop_early_and_never_rank():
    alone = searched(
        table(2100), ["misc", "bow+misc"], {"families": ["logistic_regression", "decision_tree"], "trials": None}
    )
    studies = [study for study in alone.result.ranked if len(study.trials) > 1]
    pruned = [trial for study in studies for trial in study.trials if trial.state == "pruned"]
    assert pruned
    assert all(len(trial.fold_scores) == 1 and np.isnan(trial.cv_mean) for trial in pruned)
    for study in studies:
        assert study.cv["accuracy"] == pytest.approx(np.nanmax([trial.cv_mean for trial in study.trials]))
    assert len(studies[0].trials) > len(studies[-1].trials) >= 3


def test_more_work_reuses_what_is_done_and_nothing_stale(tmp_path, monkeypatch):
    def fits_made(sets=("misc",), frame=None, **tune):
        made = []
        monkeypatch.setattr(InProcess, "run", staticmethod(lambda worker, fit: made.append(fit) or worker.run(fit)))
        searched(table() if frame is None else frame, sets, {"families": ["svm"], "trials": 6} | tune, cache=tmp_path)
        return [(fit.recipe.family, fit.recipe.feature_set.name) for fit in made if fit.split is not None]

    assert len(fits_made()) == 3 * (1 + 6)
    assert fits_made() == []
    assert len(fits_made(trials=10)) == 3 * 4
    assert set(fits_made(families=["svm", "knn"])) == {("knn", "misc")}
    assert set(fits_made(["misc", "bow"])) == {("svm", "bow")}
    assert set(fits_made(["misc", "bow"], table().assign(size=lambda rows: rows["size"] ** 3))) == {("svm", "misc")}


def test_a_trial_that_raises_is_recorded_and_the_study_goes_on(monkeypatch):
    def run(worker, fit):
        broken = fit.recipe.model_copy(update={"params": {}})
        return worker.run(replace(fit, recipe=broken) if fit.recipe.params.get("C") == 1 else fit)

    monkeypatch.setattr(InProcess, "run", staticmethod(run))
    tune = {"families": ["logistic_regression", "knn"], "trials": 3, "fixed": {"knn": {"n_neighbors": 0}}}
    studies = {study.family: study for study in searched(table(), tune=tune).result.studies}
    assert [trial.state for trial in studies["logistic_regression"].trials] == ["failed", "complete", "complete"]
    assert studies["knn"].note.startswith("every trial failed: InvalidParameterError")
    with pytest.raises(UserError, match=r"No study gave a model\. knn on misc: every trial failed"):
        searched(table(), tune=tune | {"families": ["knn"]})


@pytest.mark.parametrize(
    ("family", "fixed", "expected"),
    [
        ("svm", {"kernel": "rbf", "C": "5e3"}, {"C": 5000, "kernel": "rbf"}),
        ("svm", {"kernel": "linear", "C": 1e-6}, {"C": 1e-6}),
        ("random_forest", {"min_samples_leaf": 70}, {"min_samples_leaf": 70}),
        ("gradient_boosting", {"n_estimators": 3, "learning_rate": 0.9}, {"rounds": 3}),
    ],
)
def test_a_fixed_setting_reaches_the_estimator_even_outside_the_search_range(family, fixed, expected):
    found = searched(table(), tune={"families": family, "trials": 7, "fixed": {family: fixed}})
    study = next(study for study in found.result.ranked if study.family == family)
    recipe, data = study.candidate.recipes[0], found.winner.data
    estimator = get_family(family).build(Fixed(recipe.params), data.shape(recipe.feature_set))
    assert {trial.state for trial in study.trials} == {"complete"}
    assert expected.items() <= (estimator[-1] if isinstance(estimator, Pipeline) else estimator).get_params().items()


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ({"kernel": "linear", "gamma": 1}, "the key 'gamma', which does nothing"),
        ({"kernel": "poly"}, "kernel is 'poly': Choose from 'linear', 'rbf'"),
        ({"C": "big"}, "C is 'big'"),
    ],
)
def test_a_fixed_setting_that_cannot_work_is_named_before_any_fit(fixed, message):
    with pytest.raises(UserError, match=message):
        trainer_of(table(), tune={"fixed": {"svm": fixed}}).check()


def test_a_pairing_that_cannot_work_is_skipped_with_the_reason():
    found = searched(table(task="regression"), tune={"families": ["svm", "id3"]}, task="regression")
    assert (found.result.studies[-1].state, found.result.studies[-1].note) == ("skipped", "id3 does not do regression")


def test_a_fit_too_large_for_the_machine_is_skipped_and_a_large_one_gets_it_alone(monkeypatch):
    data, (features,) = data_of(table())
    families = ["logistic_regression", "decision_tree"]
    binned, plain = (memory.fit_bytes(data, family, features) for family in families)
    assert binned > 2 * plain
    monkeypatch.setattr(memory, "machine_bytes", lambda: plain + 1)
    assert memory.affordable_workers(data, [("decision_tree", features)]) == 1
    result = searched(table(), tune={"families": families}).result
    assert result.winner.family == "decision_tree"
    assert result.studies[-1].note.startswith("a fit would need about")


def test_an_ensemble_of_noise_does_not_gain_from_the_folds_that_score_it():
    data, gains = data_of(table(90).assign(label=[0, 1] * 45))[0], []
    for seed in range(20):
        random = np.random.default_rng(seed)
        pool = [
            OutOfFold(data, None, [Outcome(0, scores=random.normal(size=(30, 1))) for _ in range(3)]) for _ in range(12)
        ]
        gains.append(select_ensemble(pool)[1].mean - 0.5)
    assert abs(np.mean(gains)) < 0.035


def test_balancing_is_a_tuned_choice():
    choices = ["none", "weights", "oversample", "undersample"]
    trials = searched(table(), tune={"balance": choices, "trials": 4}, metric="f1").result.winner.trials
    assert [(trial.params["balance"], trial.state) for trial in trials] == [(choice, "complete") for choice in choices]


def test_a_class_too_small_for_the_folds_and_odd_names_work():
    frame = pd.DataFrame({"age<30": range(21), "x[0]": 1, "a:b": "k", "label": ["<=50K"] * 10 + ["-1"] * 10 + ["None"]})
    columns = {"age<30": "number", "x[0]": "number", "a:b": "category"}
    found = searched(frame, tune={"families": TuneSettings().families}, columns=columns, task="multiclass")
    assert {study.state for study in found.result.studies} == {"complete"}
    answers = found.winner.predictor().predict(frame)
    assert answers["label"][[0, 15]].tolist() == ["<=50K", "-1"]
    assert set(answers) == {"label", "probability_<=50K", "probability_-1", "probability_None"}


def test_a_longer_search_does_no_worse_on_noisy_rows():
    def noisy(rows, seed):
        frame = table(rows, seed=seed)
        return frame.assign(label=frame["label"].where(np.random.default_rng(seed).random(rows) > 0.2, "no"))

    fresh, accuracies = noisy(3000, 9), []
    for trials in (3, 60):
        found = searched(noisy(200, 0), tune={"families": ["logistic_regression", "svm"], "trials": trials})
        accuracies.append((found.winner.predictor().predict(fresh)["label"] == fresh["label"]).mean())
        assert found.result.corrected < accuracies[-1] + 0.07
    assert accuracies[1] > accuracies[0] - 0.03


@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/jobs/one", {"jobs/one/memory.max": "max", "jobs/memory.max": "3000"}),
        ("5:cpu:/\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "3000"}),
    ],
)
def test_the_memory_forecast_sees_a_containers_limit(tmp_path, monkeypatch, groups, limits):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": v for n, v in limits.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(memory.container_limits, "__defaults__", (tmp_path,))
    assert memory.machine_bytes() == 3000


def test_a_setting_that_only_some_trials_have_gets_no_importance():
    study = searched(table(), tune={"families": ["svm"], "trials": 5, "ensemble": False}).result.winner
    assert {trial.params["kernel"] for trial in study.trials} == {"linear", "rbf"}
    assert list(study.importance) == ["kernel"]
