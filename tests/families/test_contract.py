"""Every family, on every task that it declares. A new file in oyer/families is found here by itself."""

import numpy as np
import pandas as pd
import pytest
from oyer.families.model import resample
from support import METRICS, data_of, searched, table

from oyer.families import family_names, get_family
from oyer.families.id3 import ID3
from oyer.families.neural_network import Network, losses_from_logits
from oyer.search.grid import obstacle
from oyer.storage import write_pickle
from oyer.tracking.loading import load_model
from oyer.tracking.packaging import Packager

PAIRS = [
    (name, task) for name in family_names() if name != "baseline" for task in METRICS if task in get_family(name).tasks
]


@pytest.mark.parametrize(("family", "task"), PAIRS)
def test_a_family_learns_repeats_and_survives_mlflow(tmp_path, family, task):
    frame, fresh, sets = table(210, task), table(20, task, seed=1), ["bow+misc" if task == "binary" else "misc"]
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

    write_pickle(tmp_path / "model.pkl.zst", predictor)
    folder = Packager(data.schema, data.task, True, tmp_path).save(
        tmp_path / "model.pkl.zst", studies[family].candidate
    )
    pd.testing.assert_frame_equal(load_model(folder).predict(fresh), answers)


def test_id3_splits_many_ways_and_answers_an_unseen_value():
    x, y = np.repeat([0.0, 1, 2], [4, 4, 6])[:, None], np.repeat([0, 1, 2], [4, 4, 6])
    tree = ID3(max_depth=1).fit(x, y)
    assert len(tree.root_.children) == 3
    assert tree.predict(np.array([[0.0], [1], [2], [0.5]])).tolist() == [0, 1, 2, 2]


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
        assert Network().fit(x, y, weights).decision_function(x[:1]).argmax() == expected
