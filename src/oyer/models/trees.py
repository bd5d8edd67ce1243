"""Binary trees whose leaves are added up. Many trees and rows go down one level at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from oyer.encoders.encoder import Matrix
from oyer.models.scorer import dense, in_batches

# Trees times rows in one step, and rows in one batch. Both keep the work in the processor's cache.
CELLS, ROWS = 32_768, 512


class Tree(NamedTuple):
    """Node 0 is the root, and a leaf's `left` is negative. A row goes left if its value is at most the threshold."""

    left: np.ndarray
    right: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Trees:
    """The first nodes are the roots, deepest tree first. A node's right child follows its `left`; a leaf is its own.

    Each leaf has a value for every output, unless `outputs` gives each tree's share in each.
    """

    left: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray
    depths: np.ndarray
    outputs: np.ndarray | None = None

    @classmethod
    def of(cls, trees: Sequence[Tree], outputs: np.ndarray | None = None) -> "Trees":
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        left, right, columns, thresholds, values = map(np.concatenate, zip(*trees, strict=True))
        owner, is_leaf = np.repeat(np.arange(len(trees)), sizes), left < 0
        children = np.column_stack([left, right]) + roots[owner, None]
        depths, level = np.zeros(len(trees), dtype=np.int32), roots
        while len(level := level[~is_leaf[level]]):
            depths[np.unique(owner[level])] += 1
            level = children[level].ravel()
        deepest = np.argsort(-depths, kind="stable")
        order = np.concatenate([roots[deepest], children[~is_leaf].ravel()])
        places = np.empty(len(left), dtype=np.int32)
        places[order] = np.arange(len(order))
        # Inputs are float32, so the largest float32 that is not above a threshold splits them as it does.
        short = thresholds.clip(-3e38, 3e38).astype(np.float32)
        short = np.where(short > thresholds, np.nextafter(short, -np.inf), short)
        return cls(
            places[np.where(is_leaf, np.arange(len(left)), children[:, 0])][order],
            np.where(is_leaf, 0, columns).astype(np.int32)[order],
            np.where(is_leaf, np.float32(np.inf), short)[order],
            (values * is_leaf[:, None]).astype(np.float32)[order],
            depths[deepest],
            None if outputs is None else outputs[deepest],
        )

    @cached_property
    def _steps(self) -> tuple[np.ndarray, np.ndarray, list[int]]:
        """Indices of the machine's own width, and how many trees reach below each level."""
        reaching = [int((self.depths > level).sum()) for level in range(self.depths[0])]
        return self.left.astype(np.intp), self.columns.astype(np.intp), reaching

    def scores(self, matrix: Matrix) -> np.ndarray:
        return in_batches(self._scores, matrix, ROWS)

    def _scores(self, matrix: Matrix) -> np.ndarray:
        cells, (rows, width) = dense(matrix).astype(np.float32, copy=False).ravel(), matrix.shape
        (left, columns, reaching), starts = self._steps, np.arange(rows) * width
        found = np.zeros((rows, (self.values if self.outputs is None else self.outputs).shape[1]))
        for first in range(0, len(self.depths), step := CELLS // max(rows, 1)):
            nodes = np.arange(first, min(first + step, len(self.depths)))[:, None].repeat(rows, axis=1)
            for count in (count - first for count in reaching if count > first):
                at = nodes[:count]
                places = columns.take(at, mode="clip")
                places += starts
                is_above = cells.take(places, mode="clip") > self.thresholds.take(at, mode="clip")
                np.add(left.take(at, mode="clip"), is_above, out=at)
            if self.outputs is None:
                found += self.values.take(nodes, axis=0).sum(axis=0, dtype=float)
            else:
                found += self.values[:, 0].take(nodes).T.astype(float) @ self.outputs[first : first + step]
        return found
