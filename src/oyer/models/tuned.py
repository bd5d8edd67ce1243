"""A pretrained text model with some of its weights changed, under a linear layer."""

from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from oyer.encoders.text_model import TextModel, equal_batches
from oyer.encoders.torch_threads import device, single_threads
from oyer.storage import array_digest, digest

# A run asks for the test rows' scores as the winner's, the ensemble's and the study's, each through its own copy.
_SCORED = LRUCache[Any, np.ndarray](50_000_000, getsizeof=lambda scores: scores.nbytes + 10_000)


@dataclass(frozen=True)
class Tuned:
    """`changes` are added to the base's weights, by name. With `chances`, each output is a label's probability."""

    base: TextModel
    changes: dict[str, np.ndarray]
    weights: np.ndarray
    bias: np.ndarray
    chances: bool

    @cached_property
    def _network(self) -> Any:
        import torch

        network = self.base.network().eval().requires_grad_(False)
        for name, change in self.changes.items():
            network.get_parameter(name).add_(torch.tensor(change, dtype=torch.float32))
        return network.to(device())

    @cached_property
    def _key(self) -> str:
        return digest(self.base.key, array_digest([*self.changes.values(), self.weights, self.bias]))

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        found = self._logits(matrix)
        return np.asarray(1 / (1 + np.exp(-found))) if self.chances else found.copy()

    @cached(_SCORED, lambda self, matrix: (self._key, matrix.shape, array_digest([matrix])), Lock())
    def _logits(self, matrix: np.ndarray) -> np.ndarray:
        import torch

        lengths, found, network = (matrix >= 0).sum(axis=1), np.zeros((len(matrix), len(self.bias))), self._network

        def score(batch: np.ndarray) -> None:
            ids = torch.tensor(matrix[batch, : lengths[batch[0]]], dtype=torch.long, device=network.device)
            with torch.inference_mode():
                found[batch] = network(ids)[0].mean(dim=1).cpu().numpy().astype(float) @ self.weights + self.bias

        if len(batches := list(equal_batches(lengths.tolist()))) == 1:
            score(batches[0])
        else:
            with single_threads() as pool:
                list(pool.map(score, batches))
        return found
