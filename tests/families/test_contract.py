"""Every family, on every task that it declares. A new file in oyer/families is found here by itself."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from support import METRICS, data_of, searched, table

from oyer.archive import dumps, loads
from oyer.families import family_names, get_family
from oyer.families.conversion import as_scorer
from oyer.families.family import Shape
from oyer.families.fitting import resample
from oyer.families.fixed import Fixed
from oyer.families.gradient_boosting import Booster
from oyer.families.id3 import ID3
from oyer.families.neural_network import ShallowNetwork, losses_from_logits
from oyer.families.stopping import Examples, stop_early
from oyer.models.composed import Logarithm, Pairs
from oyer.search.grid import obstacle

NAMES = [name for name in family_names() if name not in ("baseline", "transformer")]
PAIRS = [(name, task) for name in NAMES for task in METRICS if task in get_family(name).tasks]


@pytest.mark.parametrize(("family", "task"), PAIRS)
def test_a_family_learns_repeats_and_is_saved_without_a_pickle(tmp_path, family, task):
    frame, fresh, sets = table(210, task), table(20, task, seed=1), ["bow+misc" if task == "binary" else "misc"]
    sets = ["misc"] if get_family(family).style == "dense" else sets
    data, (feature_set,) = data_of(frame, sets, task=task)
    if reason := obstacle(data, family, feature_set):
        pytest.skip(reason)
    runs = [searched(frame, sets, {"families": [family]}, task=task) for _ in "ab"]
    studies = {study.family: study for study in runs[0].result.ranked}
    smooth = "neg_mean_squared_error" if task == "regression" else "neg_brier_score"
    assert studies[family].cv[smooth] > studies["baseline"].cv[smooth]

    predictor, again = (run.models[studies[family].model].predictor() for run in runs)
    answers = predictor.predict(fresh)
    pd.testing.assert_frame_equal(answers, again.predict(fresh), check_exact=True)
    pd.testing.assert_frame_equal(answers[3:4], predictor.predict(fresh[3:4]), atol=1e-8)
    probabilities = answers.filter(like="probability_").to_numpy()
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    if data.task.has_one_label:
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-8)

    (path := tmp_path / "model.zip").write_bytes(dumps(predictor))
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(path).namelist()} <= {"json", "npy"}
    pd.testing.assert_frame_equal(loads(path.read_bytes()).predict(fresh), answers, check_exact=True)


SETTINGS = {
    "logistic_regression": [{"C": 1}],
    "random_forest": [{"splits": way, "features_per_root": 1, "min_samples_leaf": 2} for way in ("best", "random")],
    "svm": [{"kernel": "linear", "C": 1}, {"kernel": "rbf", "rbf_C": 2, "gamma": 1}],
    "knn": [{"n_neighbors": 5, "weights": weights} for weights in ("uniform", "distance")],
    "decision_tree": [{"max_depth": 20, "min_samples_leaf": 1}],
    "multinomial_nb": [{"alpha": 1}],
    "bernoulli_nb": [{"alpha": 1}],
    "averaged_perceptron": [{"epochs": 2}],
}


@pytest.mark.parametrize(("family", "task"), [(f, t) for f, t in PAIRS if f in SETTINGS and t != "multilabel"])
@pytest.mark.parametrize(("rows", "columns"), [(300, 5), (10**6, 20)])
def test_a_converted_estimator_answers_as_scikit_learn_does(family, task, rows, columns):
    random, classes = np.random.default_rng(0), {"binary": 2, "multiclass": 4, "regression": 0}[task]
    x, fresh = (random.normal(size=(size, columns)).clip(min=0).astype(np.float32) for size in (300, 50))
    x[:, 0], fresh[:, 0] = random.random(300), random.random(50)
    y = x[:, 0] + x[:, 1] + random.normal(0, 0.3, 300)
    y = pd.qcut(y, classes, labels=False) if classes else y
    for settings in SETTINGS[family]:
        estimator = get_family(family).build(Fixed(settings), Shape(task, rows, classes, columns, False, 0))
        scorer = as_scorer(estimator.set_params(**({"max_samples": None} if "splits" in settings else {})).fit(x, y))
        if isinstance(scorer, Pairs):
            estimator[-1].decision_function_shape = "ovo"
        method = next(
            m
            for m in ("predict_joint_log_proba", "decision_function", "predict_proba", "predict")
            if hasattr(estimator, m)
        )
        found = (scorer.scorer if isinstance(scorer, Logarithm | Pairs) else scorer).scores(fresh)
        np.testing.assert_allclose(found, getattr(estimator, method)(fresh).reshape(50, -1), rtol=1e-3, atol=2e-4)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_boosted_trees_answer_as_lightgbm_does(classes):
    random = np.random.default_rng(0)
    x = random.normal(size=(700, 4)).astype(np.float32)
    y = x[:, 0] * x[:, 1] if not classes else pd.qcut(x[:, 0] * x[:, 1], classes, labels=False)
    booster = Booster(40, {"learning_rate": 0.2, "num_leaves": 12})
    steps = len(list(booster.steps(Examples(x, y, np.ones(700)), None)))
    expected = booster.booster_.predict(x, raw_score=True).reshape(700, -1)
    np.testing.assert_allclose(booster.scorer_after(steps).scores(x), expected, atol=1e-5)


def test_stopping_early_on_noise_does_not_flatter_the_score():
    random, parts = np.random.default_rng(0), np.arange(50) % 5
    honest, flattered = [], []
    for _ in range(300):
        y, steps = random.normal(size=50), random.normal(0, 0.5, (7, 50, 1))
        stoppers = [(parts != part, parts == part) for part in range(5)]
        answers, best = stop_early(iter(steps), Examples(None, y, np.ones(50)), stoppers)
        honest.append(np.square(answers[:, 0] - y).mean())
        flattered.append(np.square(steps[best - 1, :, 0] - y).mean())
    assert np.mean(honest) == pytest.approx(1.25, abs=0.04)
    assert np.mean(flattered) < 1.12


def test_id3_splits_many_ways_and_answers_an_unseen_value():
    x, y = np.repeat([0.0, 1, 2], [4, 4, 6])[:, None], np.repeat([0, 1, 2], [4, 4, 6])
    tree = ID3(max_depth=1).fit(x, y).scorer_
    assert len(tree.scorer.root.children) == 3
    assert tree.scores(np.array([[0.0], [1], [2], [0.5]])).argmax(axis=1).tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(("balance", "size"), [("oversample", 9), ("undersample", 2)])
def test_resampling_evens_the_classes(balance, size):
    y = np.repeat([0, 1], [9, 2])
    assert np.bincount(y[resample(y, balance, 0)]).tolist() == [size, size]


def test_oversampling_many_classes_keeps_the_rows_within_bounds():
    y = np.repeat(np.arange(100), [10_000] + [2] * 99)
    counts = np.bincount(y[resample(y, "oversample", 0)])
    assert (len(set(counts)), counts.sum() <= 5 * len(y)) == (1, True)


def test_the_focal_loss_is_computed_from_logits():
    torch = pytest.importorskip("torch")
    logits, y = torch.tensor([[0.0, 0.0], [500.0, -500.0]]), torch.tensor([0, 1])
    assert losses_from_logits(logits, y, 0).tolist() == pytest.approx([np.log(2), 1000])
    assert losses_from_logits(logits, y, 2).tolist() == pytest.approx([np.log(2) / 4, 1000])


def test_the_network_follows_class_weights():
    pytest.importorskip("torch")
    x, y = np.zeros((2000, 1), dtype=np.float32), (np.arange(2000) % 10 == 0).astype(int)
    for weights, expected in [(None, 0), (1 + 99 * y, 1)]:
        assert ShallowNetwork().fit(x, y, weights).scorer_.scores(x[:1]).argmax() == expected
