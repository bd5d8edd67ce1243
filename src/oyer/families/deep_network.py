"""A network for tables: embeddings of the numbers, a learned scale for each input, and three hidden layers.

The layers learn by Muon (Jordan et al. 2024), the rest by Adam, and a running mean of the weights answers.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from oyer.encoders.encoder import Matrix
from oyer.families.family import Family, Params, Shape, Trial, dense_only
from oyer.families.optimiser import Optimiser
from oyer.families.stopping import Examples
from oyer.models.network import Network, Ramps, Waves
from oyer.models.scorer import dense

LAYERS, STEPS = 3, 20
MOST_RAMPS, MOST_WAVES = 240, 160
# The updates that a first trial may take for every 40 epochs that it asks for.
USUAL_UPDATES = 900


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 4, 1, 256 if rows < 20_000 else 512))


class DeepNetwork(BaseEstimator):
    def __init__(
        self, hidden: int, epochs: float, rate: float, decay: float, dropout: float, bins: int, waves: int, seed: int
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.rate = rate
        self.decay = decay
        self.dropout = dropout
        self.bins = bins
        self.waves = waves
        self.seed = seed

    def _embed(self, sample: np.ndarray) -> None:
        numbers = [column for column, values in enumerate(sample.T) if len(np.unique(values)) > 2]
        bins, waves = (
            min(n, most // max(len(numbers), 1)) for n, most in [(self.bins, MOST_RAMPS), (self.waves, MOST_WAVES)]
        )
        edges = {column: np.unique(np.quantile(sample[:, column], np.linspace(0, 1, bins + 1))) for column in numbers}
        found = [
            (c, low, 1 / (high - low)) for c, cuts in edges.items() if len(cuts) > 2 for low, high in pairwise(cuts)
        ]
        columns, starts, slopes = np.array(found, dtype=np.float32).reshape(-1, 3).T.copy()
        means = Ramps(columns.astype(int), starts, slopes, np.zeros(1, np.float32))(sample).mean(axis=0)
        self.ramps_, self.waved_ = (
            Ramps(columns.astype(int), starts, slopes, means),
            np.repeat(numbers, waves).astype(int),
        )

    def _start(self, y: np.ndarray, random: np.random.Generator) -> Optimiser:
        """The hidden layers' weights, the last layer's, every bias, the inputs' scales, and the waves."""
        waves, fixed = len(self.waved_), len(self.ramps_.means)
        prior = np.zeros(1) if y.dtype.kind == "f" else np.log(np.bincount(y) / len(y) + 1e-3)
        layers = [
            random.normal(0, rows**-0.5, (rows, self.hidden)) for rows in [fixed + waves, *[self.hidden] * (LAYERS - 1)]
        ]
        last = [np.zeros((self.hidden, len(prior))), *np.zeros((LAYERS, self.hidden)), prior]
        inputs = [
            np.repeat([1, 0.5], [fixed, waves]),
            random.normal(0, 0.6, waves),
            random.uniform(-np.pi, np.pi, waves),
        ]
        return Optimiser(layers, last, inputs, self.decay)

    def steps(self, train: Examples, watched: Matrix | None) -> Iterator[np.ndarray | None]:
        random, matrix, rows = np.random.default_rng(self.seed), dense(train.matrix), len(train.y)
        self._embed(matrix[random.permutation(rows)[:5000]])
        optimiser, size = self._start(train.y, random), batch_size(rows)
        updates = STEPS * max(1, round(self.epochs * rows / size / STEPS))
        order = np.concatenate([random.permutation(rows) for _ in range(updates * size // rows + 1)])
        kept = ((random.random((8 * size, self.hidden)) >= self.dropout) / (1 - self.dropout)).astype(np.float32)
        self.history_ = []
        for update, batch in enumerate(order[: updates * size].reshape(updates, size), 1):
            masks = [kept[start : start + size] for start in random.integers(7 * size, size=LAYERS)]
            self._gradients(optimiser, Examples(matrix[batch], train.y[batch], train.weights[batch]), masks)
            rate = self.rate * min(update / 20, 1, (1 - update / (updates + 1)) / 0.7)
            optimiser.update(rate, memory=min(updates / 20, 50))
            if update % (updates // STEPS) == 0:
                self.history_.append([part.copy() for part in optimiser.means])
                yield None if watched is None else self.scorer_after(len(self.history_)).scores(watched, np.float32)

    def _gradients(self, optimiser: Optimiser, batch: Examples, masks: list[np.ndarray]) -> None:
        """Write those of the mean squared error or log loss."""
        weights, biases, (scales, frequencies, phases) = _named(optimiser.parts)
        of_weights, of_biases, (of_scales, of_frequencies, of_phases) = _named(optimiser.gradients)
        angles = Waves(self.waved_, frequencies, phases).angles(batch.matrix)
        layers = [weights[0] * scales[:, None], *weights[1:]]
        values, gates = [np.concatenate([self.ramps_(batch.matrix), np.cos(angles)], axis=1)], []
        for layer, bias, mask in zip(layers, biases, masks, strict=False):
            found = values[-1] @ layer
            found += bias
            gates.append(mask * (found > 0))
            values.append(np.multiply(found, gates[-1], out=found))
        errors = values[-1] @ layers[-1] + biases[-1]
        if batch.y.dtype.kind == "f":
            errors[:, 0] -= batch.y
        else:
            errors = np.exp(np.maximum(errors - errors.max(axis=1, keepdims=True), -30))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[np.arange(len(errors)), batch.y] -= 1
        errors *= (batch.weights / len(errors)).astype(np.float32)[:, None]
        for depth in range(LAYERS, -1, -1):
            np.matmul(values[depth].T, errors, out=of_weights[depth])
            errors.sum(axis=0, out=of_biases[depth])
            errors = errors @ layers[depth].T * gates[depth - 1] if depth else errors
        np.einsum("ij,ij->i", of_weights[0], weights[0], out=of_scales)
        of_weights[0] *= scales[:, None]
        of_angles = errors @ layers[0][len(self.ramps_.means) :].T * -np.sin(angles)
        of_angles.sum(axis=0, out=of_phases)
        np.einsum("ij,ij->j", of_angles, batch.matrix.take(self.waved_, axis=1), out=of_frequencies)

    def scorer_after(self, steps: int) -> Network:
        (first, *rest), biases, (scales, *waves) = _named(self.history_[steps - 1])
        return Network((first * scales[:, None], *rest), tuple(biases), (self.ramps_, Waves(self.waved_, *waves)))


def _named(parts: list[np.ndarray]) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
    return parts[: LAYERS + 1], parts[LAYERS + 1 : -3], parts[-3:]


def _share(shape: Shape) -> float:
    """Of the epochs that small data gets."""
    return min(1.0, USUAL_UPDATES * batch_size(shape.rows) / 40 / shape.rows)


def build(trial: Trial, shape: Shape) -> Any:
    return DeepNetwork(
        hidden=trial.suggest_int("hidden", 48, 192, step=16),
        epochs=trial.suggest_float("epochs", 15 * _share(shape), 160 * _share(shape), log=True),
        rate=trial.suggest_float("learning_rate", 0.01, 0.12, log=True),
        decay=trial.suggest_float("weight_decay", 0.02, 0.8, log=True),
        dropout=trial.suggest_float("dropout", 0, 0.4),
        bins=trial.suggest_int("bins", 0, 24),
        waves=trial.suggest_int("waves", 0, 8),
        seed=shape.seed,
    )


def sized(params: Params, shape: Shape) -> Params:
    return params | {"epochs": float(f"{params['epochs'] * _share(shape):.3g}")}


def guesses(shape: Shape) -> list[Params]:
    first = {
        "hidden": 128,
        "epochs": 40,
        "learning_rate": 0.05,
        "weight_decay": 0.1,
        "dropout": 0,
        "bins": 8,
        "waves": 4,
    }
    return [sized(first, shape)]


FAMILY = Family(build, guesses, style="dense", unsuited=dense_only, slow=True, derives=True, sized=sized)
