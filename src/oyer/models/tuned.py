"""A pretrained text model with some of its weights changed, under a linear layer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from oyer.encoders.text_model import TextModel, equal_batches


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
        return network.to("cuda" if torch.cuda.is_available() else "cpu")

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        import torch

        lengths, found = (matrix >= 0).sum(axis=1), np.zeros((len(matrix), len(self.bias)))
        for batch in equal_batches(lengths.tolist()):
            ids = torch.tensor(matrix[batch, : lengths[batch[0]]], dtype=torch.long, device=self._network.device)
            with torch.inference_mode():
                found[batch] = self._network(ids)[0].mean(dim=1).cpu().numpy().astype(float) @ self.weights + self.bias
        return np.asarray(1 / (1 + np.exp(-found))) if self.chances else found
