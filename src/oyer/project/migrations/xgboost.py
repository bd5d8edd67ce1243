"""The trees in a pickled XGBoost model, read without XGBoost."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit, softmax

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import FLOOR, dense, in_batches
from oyer.models.trees import Tree, Trees

NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}


@dataclass(frozen=True)
class Boosted:
    """XGBoost takes an absent sparse entry for a gap, and each split sends gaps its own way.

    So the trees get every column twice: with its gaps below all values, and then above.
    """

    trees: Trees
    bias: np.ndarray
    is_classifier: bool

    def scores(self, matrix: Matrix) -> np.ndarray:
        found = in_batches(self._margins, matrix, 512)
        if not self.is_classifier:
            return found
        return np.asarray(np.log(softmax(np.hstack([0 * found, found]) if found.shape[1] == 1 else found, 1) + FLOOR))

    def _margins(self, matrix: Matrix) -> np.ndarray:
        values = dense(matrix)
        is_gap = (values == 0) & sparse.issparse(matrix)
        return np.asarray(
            self.trees.scores(np.hstack([np.where(is_gap, end, values) for end in (-3e38, 3e38)])) + self.bias
        )


def xgboost_scorer(estimator: Any) -> Boosted:
    learner = _read(io.BytesIO(estimator._Booster.handle))["Model"]["learner"]
    model, settings, trees = learner["gradient_booster"]["model"], learner["learner_model_param"], []
    for tree in model["trees"]:
        columns = tree["split_indices"] + int(settings["num_feature"]) * (tree["default_left"] == 0)
        # XGBoost goes left below a threshold, and keeps a leaf's value in its place.
        values = tree["split_conditions"].astype(np.float32)
        thresholds = np.nextafter(values, -np.inf)
        trees.append(Tree(tree["left_children"], tree["right_children"], columns, thresholds, values[:, None]))
    bias, objective = np.atleast_1d(json.loads(settings["base_score"])), learner["objective"]["name"]
    outputs = np.array(model["tree_info"])[:, None] == np.arange(max(model["tree_info"]) + 1)
    bias = logit(bias) if objective.startswith("binary") else bias
    return Boosted(Trees.of(trees, outputs), bias, not objective.startswith("reg"))


def _read(file: io.BytesIO, tag: bytes | None = None) -> Any:
    """One value of Universal Binary JSON."""
    tag = tag or file.read(1)
    if tag in NUMBERS:
        return np.frombuffer(file.read(np.dtype(NUMBERS[tag]).itemsize), NUMBERS[tag]).item()
    if tag == b"S":
        return file.read(_read(file)).decode()
    if tag == b"{":
        keys = iter(lambda: file.read(1), b"}")
        return {file.read(_read(file, key)).decode(): _read(file) for key in keys}
    if tag != b"[":
        return {b"T": True, b"F": False, b"Z": None}[tag]
    if file.read(1) == b"#":
        return [_read(file) for _ in range(_read(file))]
    dtype = np.dtype(NUMBERS[file.read(2)[:1]])
    return np.frombuffer(file.read(_read(file) * dtype.itemsize), dtype).astype(dtype.newbyteorder("="))
