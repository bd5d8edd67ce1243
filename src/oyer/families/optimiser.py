"""Gradient descent for a small network. Its weights lie in one array, so that a step takes few calls."""

import numpy as np

MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.98
# Adam's rate for the last layer and the biases, against that of the rest.
SLOW = 0.15


class Optimiser:
    """`layers` learn by Muon, and `slow` and `fast` by Adam. All but `fast` decay.

    `parts`, `gradients` and `means` each have a view for every one of those, in that order.
    """

    def __init__(self, layers: list[np.ndarray], slow: list[np.ndarray], fast: list[np.ndarray], decay: float) -> None:
        given = [*layers, *slow, *fast]
        ends = np.cumsum([part.size for part in given])
        self._values = np.concatenate([part.ravel() for part in given]).astype(np.float32)
        self._gradient, self._momentum, self._squares, self._ahead, self._mean = np.zeros((5, ends[-1]), np.float32)

        def views(flat: np.ndarray) -> list[np.ndarray]:
            return [found.reshape(part.shape) for found, part in zip(np.split(flat, ends[:-1]), given, strict=True)]

        self.parts, self.gradients, self.means = views(self._values), views(self._gradient), views(self._mean)
        self._layers = list(zip(self.parts, views(self._ahead)[: len(layers)], strict=False))
        self._adam, self._decaying = slice(ends[len(layers) - 1], None), slice(ends[len(layers) + len(slow) - 1])
        self._rates = np.ones(ends[-1], np.float32)
        self._rates[self._decaying] = SLOW
        self._decay, self._updates = decay, 0

    def update(self, rate: float, memory: float) -> None:
        """Step along `gradients`. `means` remember about `memory` updates."""
        self._updates += 1
        # The offset keeps a dead unit's momentum from sinking into subnormal numbers, which are slow.
        self._gradient += 1e-12
        self._momentum += (1 - MOMENTUM) * (self._gradient - self._momentum)
        np.add(MOMENTUM * self._momentum, (1 - MOMENTUM) * self._gradient, out=self._ahead)
        self._values[self._decaying] *= 1 - rate * self._decay
        for layer, direction in self._layers:
            layer -= rate * max(1, layer.shape[1] / layer.shape[0]) ** 0.5 * orthogonalised(direction)
        squares, adam = self._squares[self._adam], self._adam
        squares += (1 - SQUARES_MOMENTUM) * (np.square(self._gradient[adam]) - squares)
        unbiased = (1 - SQUARES_MOMENTUM**self._updates) ** 0.5 / (1 - MOMENTUM**self._updates)
        self._values[adam] -= rate * unbiased * self._rates[adam] * self._momentum[adam] / (np.sqrt(squares) + 1e-8)
        self._mean += min(1, max(1 / memory, 2 / self._updates)) * (self._values - self._mean)


def orthogonalised(matrix: np.ndarray) -> np.ndarray:
    """With its larger singular values brought near 1, by three Newton-Schulz steps."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    found = (matrix.T if is_tall else matrix) / (np.linalg.norm(matrix) + 1e-8)
    for _ in range(3):
        gram = found @ found.T
        factor = gram @ gram
        factor *= 2.0315
        factor -= 4.775 * gram
        factor.flat[:: len(factor) + 1] += 3.4445
        found = factor @ found
    return np.asarray(found.T if is_tall else found)
