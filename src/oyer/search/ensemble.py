"""Greedy ensemble selection (Caruana et al. 2004) from out-of-fold predictions."""

import numpy as np

from oyer.search.scoring import OutOfFold, Scored, score_blend

STEPS = 10
MOST_MEMBERS = 4


def greedy_weights(products: np.ndarray) -> np.ndarray:
    """Add models, with replacement, while the squared error of their mean falls.

    `products[i, j]` is the inner product of two models' errors, which is all that the squared error depends on.
    """
    counts = np.zeros(len(products))
    best, least = counts, np.inf
    for size in range(1, STEPS + 1):
        errors = (counts @ products @ counts + 2 * products @ counts + products.diagonal()) / size**2
        if np.count_nonzero(counts) == MOST_MEMBERS:
            errors[counts == 0] = np.inf
        counts[errors.argmin()] += 1
        if errors.min() < least * (1 - 1e-6):
            best, least = counts / size, errors.min()
    return best


def select_ensemble(pool: list[OutOfFold]) -> tuple[np.ndarray, Scored]:
    """The weights chosen on all folds; and the scores of choosing them, for each fold, on its teachers alone."""
    data, weights = pool[0].data, {}
    for fold in [*range(data.plan.count), None]:
        rows = pool[0].lesson_rows(fold)
        truth, scale = data.task.flags(data.y[rows]), np.sqrt(data.weights[rows])[:, None]
        errors = np.array([((member.lesson_values(fold) - truth) * scale).ravel() for member in pool])
        weights[fold] = greedy_weights(errors @ errors.T)
    return weights[None], score_blend(pool, {fold: found.tolist() for fold, found in weights.items()})
