"""A kernel machine has a model for each pair of classes, and must not hold every pair for every row."""

import tracemalloc

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from oyer.families.conversion import as_scorer
from oyer.families.svm import UnitVariance


def test_a_machine_for_many_classes_is_converted_and_answers_in_little_memory():
    random, y = np.random.default_rng(0), np.arange(150).repeat(8)
    rows = (random.normal(size=(150, 8))[y] + 0.1 * random.normal(size=(len(y), 8))).astype(np.float32)
    machine = make_pipeline(UnitVariance(), SVC(gamma=2.0, decision_function_shape="ovo")).fit(rows, y)
    tracemalloc.start()
    try:
        scorer = as_scorer(machine)
        scores, peak = scorer.scores(rows), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 60e6
    assert (scores.argmax(axis=1) == y).mean() > 0.99
    assert scorer.scorer.scores(rows[:3]) == pytest.approx(machine.decision_function(rows[:3]), abs=1e-4)
