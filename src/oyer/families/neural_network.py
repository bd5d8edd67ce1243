"""A network with one hidden layer. PyTorch trains it; the weights are kept as arrays, so serving needs no PyTorch."""

import importlib.util
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from oyer.encoders.encoder import Matrix
from oyer.families.family import CLASSIFICATION, Family, Params, Shape, Trial
from oyer.models.network import Network

BATCH, MOST_EPOCHS, PATIENCE, FOCUS = 128, 60, 4, 2.0


class ShallowNetwork(ClassifierMixin, BaseEstimator):
    """It stops early on a tenth of its own training rows. Only one batch of a sparse input is converted at a time."""

    def __init__(
        self,
        hidden: int = 64,
        l1: float = 0,
        l2: float = 0,
        dropout: float = 0,
        loss: str = "cross-entropy",
        seed: int = 0,
    ) -> None:
        self.hidden = hidden
        self.l1 = l1
        self.l2 = l2
        self.dropout = dropout
        self.loss = loss
        self.seed = seed

    def fit(self, matrix: Matrix, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        import torch

        torch.set_num_threads(1)
        self.classes_, y = np.unique(y, return_inverse=True)
        shares = torch.tensor(np.ones(len(y)) if sample_weight is None else sample_weight, dtype=torch.float32)
        random = np.random.default_rng(self.seed)
        layers = [(matrix.shape[1], self.hidden), (self.hidden, len(self.classes_))]
        start = [random.normal(0, max(size) ** -0.5, size) for size in layers] + [np.zeros(size[1]) for size in layers]
        weights = [torch.tensor(values, dtype=torch.float32, requires_grad=True) for values in start]
        optimiser = torch.optim.Adam(
            weights, lr=0.003 if sparse.issparse(matrix) else 0.01, weight_decay=self.l2, fused=True
        )
        checked, trained = np.split(random.permutation(len(y)), [max(1, len(y) // 10)])
        best, waited = np.inf, 0
        for _ in range(MOST_EPOCHS):
            # Small data is passed over several times and large data in part, so that an epoch shows progress.
            epoch = np.resize(random.permutation(trained), np.clip(len(trained), 20 * BATCH, 500 * BATCH))
            for rows in np.array_split(epoch, len(epoch) // BATCH):
                kept = (random.random((len(rows), self.hidden), dtype=np.float32) >= self.dropout) / np.float32(
                    1 - self.dropout
                )
                optimiser.zero_grad()
                (self._losses(weights, matrix[rows], y[rows], torch.from_numpy(kept)) * shares[rows]).mean().backward()
                for layer in weights[:2]:
                    layer.grad = (
                        layer.grad.add_(layer.detach().sign(), alpha=self.l1) if layer.grad is not None else None
                    )
                optimiser.step()
            with torch.no_grad():
                loss = float((self._losses(weights, matrix[checked], y[checked], 1.0) * shares[checked]).mean())
            if loss < best:
                best, waited, found = loss, 0, tuple(values.detach().numpy().copy() for values in weights)
                self.scorer_ = Network(found[:2], found[2:])
            elif (waited := waited + 1) == PATIENCE:
                break
        return self

    def _losses(self, weights: list[Any], matrix: Matrix, y: np.ndarray, kept: Any) -> Any:
        import torch

        first, second, first_bias, second_bias = weights
        if sparse.issparse(matrix):
            indices, starts = (
                torch.tensor(values, dtype=torch.long) for values in (matrix.indices, matrix.indptr[:-1])
            )
            values = torch.tensor(matrix.data, dtype=torch.float32)
            hidden = torch.nn.functional.embedding_bag(indices, first, starts, mode="sum", per_sample_weights=values)
        else:
            hidden = torch.tensor(matrix, dtype=torch.float32) @ first
        logits = (torch.relu(hidden + first_bias) * kept) @ second + second_bias
        return losses_from_logits(logits, torch.tensor(y), FOCUS if self.loss == "focal" else 0.0)


def losses_from_logits(logits: Any, y: Any, focus: float) -> Any:
    """Each row's focal loss, which is the cross-entropy when `focus` is 0."""
    right = logits.log_softmax(dim=1).gather(1, y[:, None])
    return -((1 - right.exp()) ** focus * right)[:, 0]


def build(trial: Trial, shape: Shape) -> Any:
    return ShallowNetwork(
        hidden=trial.suggest_int("hidden", 16, 64 if shape.wide else 256, log=True),
        l1=trial.suggest_float("l1", 1e-9, 1e-4, log=True),
        l2=trial.suggest_float("l2", 1e-7, 1e-3, log=True),
        dropout=trial.suggest_float("dropout", 0, 0.5),
        loss=trial.suggest_categorical("loss", ["cross-entropy", "focal"]),
        seed=shape.seed,
    )


def guesses(shape: Shape) -> list[Params]:
    first = {"hidden": 32 if shape.wide else 128, "l1": 1e-8, "l2": 1e-5, "dropout": 0.1}
    return [first | {"loss": loss} for loss in ("cross-entropy", "focal")]


def unsuited(shape: Shape) -> str | None:
    if importlib.util.find_spec("torch"):
        return None
    return "PyTorch is not installed. In Oyer's checkout, run: pip install '.[torch]'"


FAMILY = Family(build, guesses, style="distance", tasks=CLASSIFICATION, unsuited=unsuited, slow=True)
