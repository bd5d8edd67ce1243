from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics as sk
from support import searched

from oyer.evaluation.calibration import Calibration, Decision
from oyer.evaluation.metrics import METRICS, Answers, metrics_for
from oyer.evaluation.resampling import Resampler, holm
from oyer.schema.task import Task

BINARY = Task("binary", ("a", "b"))


def binary(chances):
    return Answers(np.column_stack([1 - chances, chances]), (chances > 0.5).astype(int))


def resampler(truth, metric="accuracy", seed=0, units=None):
    return Resampler(METRICS[metric], BINARY, truth, np.arange(len(truth)) if units is None else units, seed)


def system(truth, accuracy, random):
    return binary(np.where(random.random(len(truth)) < accuracy, truth, 1 - truth).astype(float))


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multilabel", "regression"])
def test_weighted_scores_agree_with_scikit_learn(kind):
    random = np.random.default_rng(0)
    classes = {"binary": 2, "regression": 0}.get(kind, 3)
    task, weights = Task(kind, tuple("abc"[:classes])), random.integers(0, 3, 200).astype(float)
    if kind == "regression":
        truth, values = random.normal(size=200), random.normal(size=(200, 1))
    elif kind == "multilabel":
        truth, values = random.random((200, 3)) < 0.4, random.random((200, 3)).round(1)
    else:
        truth, values = random.integers(classes, size=200), softmax(random.integers(3, size=(200, classes)), axis=1)
    answers = Decision(task, np.full(values.shape[1], 0.5)).answers(values)
    by_label = {"accuracy": sk.accuracy_score, "balanced_accuracy": sk.balanced_accuracy_score, "r2": sk.r2_score}
    for name, score in {"precision": sk.precision_score, "recall": sk.recall_score, "f1": sk.f1_score}.items():
        by_label |= {name: score} | {
            f"{name}_{average}": partial(score, average=average) for average in ("micro", "macro")
        }
    by_label |= {
        f"neg_{name}": getattr(sk, name)
        for name in ("mean_absolute_error", "mean_squared_error", "root_mean_squared_error")
    }
    by_label["f1_weighted"] = partial(sk.f1_score, average="weighted")
    by_value = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    by_value |= {"neg_log_loss": sk.log_loss, "neg_brier_score": sk.brier_score_loss} if task.has_one_label else {}
    for name in metrics_for(kind):
        if name in by_label:
            expected = by_label[name](truth, answers.choices, sample_weight=weights)
        elif name in by_value:
            given = (
                (truth, values[:, 1]) if kind == "binary" else (truth if "neg" in name else task.flags(truth), values)
            )
            expected = by_value[name](*given, sample_weight=weights)
        else:
            continue
        assert METRICS[name](task, truth, answers, weights[None])[0] == pytest.approx(
            -expected if "neg" in name else expected
        ), name


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_the_paired_test_rejects_about_five_percent_of_true_nulls(metric):
    random, rejected = np.random.default_rng(0), []
    for seed in range(400):
        truth = random.integers(2, size=400)
        first, second = (binary(expit(2 * truth - 1 + random.normal(0, 1.5, 400))) for _ in range(2))
        rejected.append(resampler(truth, metric, seed).paired_test(first, second, 99) <= 0.05)
    print(metric, "rejected", np.mean(rejected))
    assert 0.02 <= np.mean(rejected) <= 0.075


@pytest.mark.parametrize("seed", range(5))
def test_the_paired_test_agrees_with_mcnemars_exact_test(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(2, size=300)
    first, second = system(truth, 0.8, random), system(truth, 0.76, random)
    differ = first.choices != second.choices
    exact = stats.binomtest(int((first.choices == truth)[differ].sum()), int(differ.sum())).pvalue
    assert resampler(truth).paired_test(first, second, 20_000) == pytest.approx(exact, abs=0.012)


def test_a_good_system_differs_from_a_hopeless_one_and_not_from_itself():
    random = np.random.default_rng(0)
    truth = random.integers(2, size=500)
    good, hopeless = system(truth, 0.8, random), system(truth, 0.002, random)
    assert resampler(truth).paired_test(good, hopeless, 999) == 0.001
    assert resampler(truth).paired_test(good, good, 999) == 1


def test_swapping_stops_early_only_for_a_difference_that_no_swap_comes_near(monkeypatch):
    monkeypatch.setattr("oyer.evaluation.resampling.BATCH_CELLS", 40 * 1000)
    random, swaps = np.random.default_rng(0), []
    truth, batches = random.integers(2, size=500), Resampler._batches
    monkeypatch.setattr(Resampler, "_batches", lambda *given: (swaps.append(n) or n for n in batches(*given)))
    good, fair, hopeless = (system(truth, right, random) for right in (0.8, 0.68, 0.002))
    assert (resampler(truth).paired_test(good, hopeless, 999), sum(swaps)) == (0.001, 40)
    assert (resampler(truth).paired_test(good, fair, 999) < 0.01, sum(swaps)) == (True, 40 + 999)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_the_interval_of_an_accuracy_is_the_binomial_one():
    truth = np.ones(1000, dtype=int)
    found = resampler(truth).intervals([binary((np.arange(1000) < 800) * 1.0)], 2000)
    assert found[0] == pytest.approx(np.array(stats.binom.interval(0.95, 1000, 0.8)) / 1000, abs=0.004)


def test_on_pure_noise_the_corrected_score_is_at_chance_and_the_raw_one_above_it():
    raw, corrected = [], []
    for seed in range(8):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 5)), columns=list("abcde")).assign(
            label=[0, 1] * 150
        )
        tune = {"families": ["knn", "decision_tree", "svm"], "trials": 6}
        result = searched(frame, tune=tune, columns=dict.fromkeys("abcde", "number")).result
        raw.append(result.winner.cv["accuracy"])
        corrected.append(result.corrected)
    print("raw", np.mean(raw), "corrected", np.mean(corrected))
    assert np.mean(raw) > 0.52
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.02)


def test_calibration_recovers_probabilities_and_f1_lowers_the_threshold():
    random = np.random.default_rng(0)
    margins = random.normal(size=20_000)
    chances = expit(2 * margins - 3)
    truth = (random.random(20_000) < chances).astype(int)
    values = Calibration.fit(BINARY, 10 * margins[:, None], truth, np.ones(20_000)).values(10 * margins[:, None])
    assert np.abs(values[:, 1] - chances).max() < 0.03
    tuned, even = (Decision.fit(BINARY, METRICS[name], values, truth, np.ones(20_000)) for name in ("f1", "accuracy"))
    assert tuned.cutoffs[1] < 0.4 < even.cutoffs[1]
    assert METRICS["f1"].score(BINARY, truth, tuned.answers(values)) > METRICS["f1"].score(
        BINARY, truth, even.answers(values)
    )


def grouped(random, groups=30, size=20):
    """Answers whose accuracy differs from group to group, around 0.7."""
    units = np.repeat(np.arange(groups), size)
    return units, binary((random.random(len(units)) < random.beta(2.1, 0.9, groups)[units]) * 1.0)


def test_on_grouped_rows_intervals_cover_as_often_as_they_say_only_if_groups_are_resampled():
    random, covered = np.random.default_rng(0), {"groups": [], "rows": []}
    for seed in range(500):
        units, answers = grouped(random)
        for name, given in {"groups": units, "rows": None}.items():
            ((low, high),) = resampler(np.ones(len(units), int), seed=seed, units=given).intervals([answers], 300)
            covered[name].append(low <= 0.7 <= high)
    print({name: np.mean(found) for name, found in covered.items()})
    assert 0.925 <= np.mean(covered["groups"]) <= 0.975
    assert np.mean(covered["rows"]) < 0.6


def test_on_grouped_rows_the_paired_test_keeps_its_level():
    random, rejected = np.random.default_rng(0), []
    for seed in range(400):
        (units, first), (_, second) = grouped(random), grouped(random)
        rejected.append(
            resampler(np.ones(len(units), int), seed=seed, units=units).paired_test(first, second, 99) <= 0.05
        )
    assert 0.02 <= np.mean(rejected) <= 0.075


def test_whole_weights_calibrate_and_decide_as_repeated_rows_do():
    random = np.random.default_rng(0)
    scores, times = random.normal(size=(3000, 1)), random.integers(1, 5, 3000)
    truth = (random.random(3000) < expit(scores[:, 0] - 3 + times / 2)).astype(int)
    repeated = np.repeat(np.arange(3000), times)
    found = []
    for rows, weights in [(np.arange(3000), times * 1.0), (repeated, np.ones(len(repeated)))]:
        calibration = Calibration.fit(BINARY, scores[rows], truth[rows], weights)
        decision = Decision.fit(BINARY, METRICS["f1"], calibration.values(scores[rows]), truth[rows], weights)
        found.append([*calibration.slope, *calibration.intercept, *decision.cutoffs])
    assert found[0] == pytest.approx(found[1], abs=0.01)
