"""Embeddings and fine-tuning, with the smallest suitable models of the hub."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from servers import server, variables
from support import ask, read, records

import oyer
from oyer.datasets.hub import RECOMMENDED, is_installed
from oyer.encoders.text_model import TextModel
from oyer.families.family import Shape
from oyer.families.transformer import FineTuning
from oyer.models.tuned import Tuned

ONNX = "Xenova/all-MiniLM-L6-v2"
SEEN = {"animal": "dog cat horse cow sheep goat pig rabbit", "tool": "hammer saw drill wrench pliers chisel axe shovel"}
UNSEEN = pd.DataFrame({"note": ["the donkey", "a screwdriver", "there was an elephant here", ""]})


def things(rows=100):
    random = np.random.default_rng(0)
    labels = random.choice(list(SEEN), rows)
    notes = [f"item {row} is a {random.choice(SEEN[label].split())}" for row, label in enumerate(labels)]
    return pd.DataFrame({"note": notes, "label": labels})


def found(name, extra):
    if not is_installed(extra):
        pytest.skip(f"The extra {extra} is not installed")
    try:
        return TextModel.find(name)
    except oyer.UserError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize(
    ("name", "extra", "family", "feature_set"),
    [(ONNX, "text", "logistic_regression", "embedding"), (RECOMMENDED, "torch", "transformer", "tokens")],
)
def test_a_model_knows_unseen_words_and_serves_with_the_hub_off(tmp_path, name, extra, family, feature_set):
    model, settings = (
        found(name, extra),
        {"tune.families": [family], "tune.feature_sets": [feature_set], "tune.trials": 1},
    )
    result = oyer.fit(things(), "label", out=tmp_path / "p", embeddings=name, kind={"note": "text"}, settings=settings)
    answers = result.predictor.predict(UNSEEN)
    assert answers["label"].tolist()[:3] == ["animal", "tool", "animal"]
    pd.testing.assert_frame_equal(result.predictor.predict(UNSEEN[1:2]), answers[1:2], atol=1e-6)
    assert (
        read(result.folder / "registry/champion/version.json")["tags"]["oyer.text_model"] == f"{name}@{model.revision}"
    )
    folder = result.folder / "registry/champion/model"
    needed = {line.partition("==")[0] for line in (folder / "requirements.txt").read_text().split()}
    assert needed & {"torch", "joblib"} == ({"torch", "joblib"} if extra == "torch" else set())
    offline = variables(HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "empty"))
    with server("mlflow", "models", "serve", "-m", folder, "--env-manager", "local", env=offline) as (address, _):
        pd.testing.assert_frame_equal(ask(address, json=records(UNSEEN)), answers, atol=1e-5)


@pytest.mark.slow
def test_fine_tuning_gives_the_same_model_on_any_number_of_cores(monkeypatch):
    shape = Shape("regression", 6, 0, 5, False, 0, text_model=found(RECOMMENDED, "torch"))
    tokens, y = np.random.default_rng(0).integers(1000, 2000, (6, 5)), np.array([-1.0, 1.0] * 3)
    tokens[::3, 3:], scores = -1, []
    monkeypatch.setattr("oyer.families.transformer.LEAST_UPDATES", 12)
    for cores in (1, 3):
        monkeypatch.setattr("joblib.cpu_count", lambda cores=cores: cores)
        Tuned._logits.cache_clear()
        scores.append(FineTuning(shape, 5e-4, 1, 0.7).fit(tokens, y).scorer_.scores(tokens)[:, 0])
    assert scores[0].tolist() == scores[1].tolist()
    assert np.sign(scores[0]).tolist() == y.tolist()


def test_a_copy_of_a_fine_tuned_model_does_not_score_the_same_rows_again(monkeypatch):
    model = Tuned(found(RECOMMENDED, "torch"), {}, np.eye(384, 2), np.zeros(2), False)
    tokens = np.array([[101, 2000, 102], [101, 3000, 102]])
    first = model.scores(tokens).tolist()
    assert model.scores(tokens[::-1]) == pytest.approx(np.array(first[::-1]), abs=1e-5)
    assert replace(model, bias=np.ones(2)).scores(tokens) == pytest.approx(np.array(first) + 1)
    monkeypatch.setattr(Tuned, "_network", None)
    model.scores(tokens)[:] = 0
    assert replace(model).scores(tokens).tolist() == first


def test_a_long_text_is_read_to_its_end_and_each_text_is_embedded_once(tmp_path, monkeypatch):
    model = TextModel(**found(ONNX, "text").__getstate__(), cache=tmp_path)
    vectors = model.embed(["so it goes " * 200 + word * 30 for word in ("dog ", "hammer ")] + ["dog", "hammer"])
    assert (vectors[0] - vectors[1]) @ (vectors[2] - vectors[3]) > 0.02
    first = model.embed(things()["note"].tolist())
    again = TextModel(**model.__getstate__(), cache=tmp_path)
    monkeypatch.setattr(TextModel, "_states", None)
    assert (again.embed(things()["note"].tolist()) == first).all()


def test_a_missing_extra_a_wrong_folder_and_a_hub_that_is_off_are_messages(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    with pytest.raises(oyer.UserError, match=r"has no config\.json"):
        TextModel.find(str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(oyer.UserError, match="the hub did not give it"):
        TextModel.find("nobody/nothing")
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(oyer.UserError, match=r"pip install '\.\[text\]'"):
        TextModel.find(ONNX)
