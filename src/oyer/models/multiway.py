"""A tree that splits many ways on one column at a time."""

from dataclasses import dataclass

import numpy as np

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import dense


@dataclass(frozen=True)
class Node:
    probabilities: np.ndarray
    column: int
    children: dict[int, "Node"]


@dataclass(frozen=True)
class Codes:
    """For each of some columns, a value's place among its `levels` (-1 if it is none of them), or else its bin."""

    columns: np.ndarray
    levels: list[np.ndarray]
    binned: list[bool]

    def __call__(self, matrix: Matrix) -> np.ndarray:
        values = dense(matrix[:, self.columns])
        codes = np.empty(values.shape, dtype=np.int32)
        for i, (levels, binned) in enumerate(zip(self.levels, self.binned, strict=True)):
            places = np.searchsorted(levels, values[:, i])
            codes[:, i] = places if binned else np.where(levels.take(places, mode="clip") == values[:, i], places, -1)
        return codes


@dataclass(frozen=True)
class MultiwayTree:
    """A value that a node never saw gets that node's own probabilities."""

    codes: Codes
    root: Node

    def scores(self, matrix: Matrix) -> np.ndarray:
        codes = self.codes(matrix)
        probabilities = np.empty((len(codes), len(self.root.probabilities)))
        waiting = [(self.root, np.arange(len(codes)))]
        while waiting:
            node, rows = waiting.pop()
            probabilities[rows] = node.probabilities
            if len(rows):
                waiting += [(child, rows[codes[rows, node.column] == code]) for code, child in node.children.items()]
        return probabilities
