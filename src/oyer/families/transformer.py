"""The text model of `embeddings`, fine-tuned. Its lower layers are frozen, and a batch has texts of like length."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from oyer.datasets.hub import TORCH, is_installed, missing_extra
from oyer.families.family import Family, Params, Shape, Trial
from oyer.models.tuned import Tuned

BATCH, SORTED_BATCHES, LEAST_UPDATES = 32, 30, 60
HEAD_RATE = 10
# What one core does in a second, for the forecast.
OPERATIONS = 8e10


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
        from torch.nn import functional

        torch.set_num_threads(1)
        torch.manual_seed(self.shape.seed)
        device, base = "cuda" if torch.cuda.is_available() else "cpu", self.shape.text_model
        network = base.network().requires_grad_(False).to(device).eval()
        layers = max((part for part in network.modules() if isinstance(part, torch.nn.ModuleList)), key=len)
        layers[min(round(self.frozen * len(layers)), len(layers) - 1) :].requires_grad_(True)
        learning = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
        before = {name: weights.detach().clone() for name, weights in learning.items()}
        is_labels, is_classes = y.ndim == 2, y.ndim == 1 and y.dtype.kind != "f"
        head = torch.nn.Linear(base.width, int(y.max()) + 1 if is_classes else y[:1].size, device=device)
        targets = torch.tensor(y if is_classes else y.reshape(len(y), -1).astype(np.float32), device=device)
        with torch.no_grad():
            head.bias.copy_(torch.logit(targets.mean(dim=0), 1e-3) if is_labels else torch.zeros(()))
        shares = torch.tensor(np.ones(len(y)) if sample_weight is None else sample_weight, device=device).float()
        groups = [{"params": list(learning.values())}, {"params": head.parameters(), "lr": HEAD_RATE * self.rate}]
        optimiser = torch.optim.AdamW(groups, self.rate, fused=True)
        updates = max(LEAST_UPDATES, round(self.epochs * len(y) / BATCH))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda t: min(10 * (t + 1) / updates, 1 - t / updates))
        loss: Any = functional.binary_cross_entropy_with_logits if is_labels else functional.mse_loss
        loss, lengths = functional.cross_entropy if is_classes else loss, (matrix >= 0).sum(axis=1)
        for _, rows in zip(
            range(updates), self._batches(lengths, np.random.default_rng(self.shape.seed)), strict=False
        ):
            ids = torch.tensor(matrix[rows, : lengths[rows].max()], dtype=torch.long, device=device)
            with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
                states = network(ids.clamp(min=0), attention_mask=(mask := ids >= 0))[0]
            means = (states.float() * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
            losses = loss(head(means), targets[rows], reduction="none").reshape(len(rows), -1).sum(dim=1)
            (losses * shares[rows]).mean().backward()
            torch.nn.utils.clip_grad_norm_(learning.values(), 1.0, foreach=True)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        changes = {name: (now.detach() - before[name]).half().cpu().numpy() for name, now in learning.items()}
        weights, bias = (part.detach().cpu().numpy() for part in (head.weight.T, head.bias))
        self.scorer_ = Tuned(base, changes, weights, bias, is_labels)
        return self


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
