"""The text model of `embeddings`, fine-tuned. Its lower layers are frozen, and a batch has texts of like length."""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oyer.datasets.hub import TORCH, is_installed, missing_extra
from oyer.encoders.text_model import TextModel
from oyer.encoders.torch_threads import device, single_threads
from oyer.families.family import Family, Params, Shape, Trial
from oyer.models.tuned import Tuned

BATCH, SORTED_BATCHES, LEAST_UPDATES = 32, 30, 60
HEAD_RATE, MANY_TOKENS = 10, 3000
# What two cores do in a second. The forecast decides the folds, so it must be the same on every machine.
OPERATIONS = 1.5e11


class FineTuning(BaseEstimator):
    """`frozen` is the share of the layers that do not learn. `shape` has the text model."""

    def __init__(self, shape: Any, rate: float, epochs: float, frozen: float) -> None:
        self.shape = shape
        self.rate = rate
        self.epochs = epochs
        self.frozen = frozen

    def _batches(self, lengths: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
        while True:
            order = random.permutation(len(lengths))
            stretches = np.array_split(order, -(-len(order) // (BATCH * SORTED_BATCHES)))
            ordered = (rows[np.argsort(lengths[rows], kind="stable")] for rows in stretches)
            batches = [batch for rows in ordered for batch in np.array_split(rows, -(-len(rows) // BATCH))]
            yield from (batches[i] for i in random.permutation(len(batches)))

    def fit(self, matrix: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        import torch

        torch.manual_seed(self.shape.seed)
        learner = _Learner(self.shape.text_model, self.frozen, matrix, y, sample_weight)
        own, head = list(learner.learning.values()), list(learner.head.parameters())
        groups = [{"params": own}, {"params": head, "lr": HEAD_RATE * self.rate}]
        optimiser = torch.optim.AdamW(groups, self.rate, fused=True)
        updates = max(LEAST_UPDATES, round(self.epochs * len(y) / BATCH))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda t: min(10 * (t + 1) / updates, 1 - t / updates))
        with single_threads() as pool:
            for rows in islice(self._batches(learner.lengths, np.random.default_rng(self.shape.seed)), updates):
                found = pool.map(partial(learner.gradients, share=1 / len(rows)), learner.parts(rows))
                for weights, parts in zip([*own, *head], zip(*found, strict=True), strict=True):
                    weights.grad = reduce(torch.Tensor.add_, parts)
                torch.nn.utils.clip_grad_norm_(own, 1.0, foreach=True)
                optimiser.step()
                schedule.step()
        self.scorer_ = learner.scorer()
        return self


class _Learner:
    """The network under its new last layer, with the training rows."""

    def __init__(
        self, base: TextModel, frozen: float, matrix: np.ndarray, y: np.ndarray, weights: np.ndarray | None
    ) -> None:
        import torch

        self.base, self.matrix, self.lengths, self.device = base, matrix, (matrix >= 0).sum(axis=1), device()
        # On a CPU, the fused attention's gradient takes as long as all the rest.
        network = base.network(attn_implementation="eager") if self.device == "cpu" else base.network()
        self.network = network.requires_grad_(False).to(self.device).eval()
        layers = max((part for part in network.modules() if isinstance(part, torch.nn.ModuleList)), key=len)
        layers[min(round(frozen * len(layers)), len(layers) - 1) :].requires_grad_(True)
        self.learning = {name: found for name, found in network.named_parameters() if found.requires_grad}
        self.before = {name: found.detach().clone() for name, found in self.learning.items()}
        self.is_labels, self.is_classes = y.ndim == 2, y.ndim == 1 and y.dtype.kind != "f"
        self.head = torch.nn.Linear(base.width, int(y.max()) + 1 if self.is_classes else y[:1].size).to(self.device)
        self.targets = torch.tensor(y if self.is_classes else y.reshape(len(y), -1).astype(np.float32)).to(self.device)
        with torch.no_grad():
            self.head.bias.copy_(torch.logit(self.targets.mean(dim=0), 1e-3) if self.is_labels else torch.zeros(()))
        self.weights = torch.tensor(np.ones(len(y)) if weights is None else weights).float().to(self.device)
        self.is_half = _has_bfloat16(self.device)

    def parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """Of a batch, for different cores. Only the texts decide how many, so more cores change no sum."""
        count = 1 if self.device != "cpu" else 4 if self.lengths[rows].sum() > MANY_TOKENS else 2
        return [rows[start::count] for start in range(min(count, len(rows)))]

    def gradients(self, rows: np.ndarray, share: float) -> Any:
        import torch
        from torch.nn import functional

        ids = torch.tensor(self.matrix[rows, : self.lengths[rows].max()], dtype=torch.long, device=self.device)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.is_half):
            states = self.network(ids.clamp(min=0), attention_mask=(mask := ids >= 0))[0]
        means = (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        loss: Any = functional.binary_cross_entropy_with_logits if self.is_labels else functional.mse_loss
        loss = functional.cross_entropy if self.is_classes else loss
        losses = loss(self.head(means), self.targets[rows], reduction="none").reshape(len(rows), -1).sum(dim=1)
        learning = [*self.learning.values(), *self.head.parameters()]
        return torch.autograd.grad(share * losses @ self.weights[rows], learning, materialize_grads=True)

    def scorer(self) -> Tuned:
        changes = {name: (now.detach() - self.before[name]).half().cpu().numpy() for name, now in self.learning.items()}
        weights, bias = (part.detach().cpu().numpy() for part in (self.head.weight.T, self.head.bias))
        return Tuned(self.base, changes, weights, bias, self.is_labels)


def _has_bfloat16(device: str) -> bool:
    import torch

    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported())
    return any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))


def build(trial: Trial, shape: Shape) -> Any:
    rate = trial.suggest_float("learning_rate", 1e-5, 5e-4, log=True)
    return FineTuning(shape, rate, trial.suggest_float("epochs", 1, 6), trial.suggest_float("frozen", 0, 0.7))


def guesses(shape: Shape) -> list[Params]:
    rate = 2e-4 if shape.text_model is None or shape.text_model.width < 512 else 5e-5
    return [
        {"learning_rate": rate, "epochs": 2.0, "frozen": 0.33},
        {"learning_rate": rate / 2, "epochs": 4.0, "frozen": 0.0},
    ]


def unsuited(shape: Shape) -> str | None:
    if not is_installed("torch"):
        return missing_extra("torch", "fine-tuning")
    return None if shape.text_model and TORCH in shape.text_model.files else f"the text model has no {TORCH}"


def seconds(shape: Shape) -> float:
    """`columns` are a text's mean tokens. A layer has about 12 times its width squared in weights."""
    config = shape.text_model.config
    layers = config.get("num_hidden_layers") or config.get("n_layers") or 12
    return float(shape.rows * shape.columns * 2 * 2.5 * layers * 24 * shape.text_model.width**2 / OPERATIONS)


FAMILY = Family(build, guesses, style="tokens", unsuited=unsuited, slow=True, multioutput=True, seconds=seconds)
