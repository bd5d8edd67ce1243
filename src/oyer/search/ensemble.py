"""Greedy ensemble selection (Caruana et al. 2004) from out-of-fold predictions."""

import numpy as np

from oyer.search.problem import Problem
from oyer.search.scoring import Scored, decide, fold_truths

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


def blend(pool: list[Scored], weights: np.ndarray, fold: int) -> np.ndarray:
    return np.asarray(sum(w * scored.answers[fold].values for w, scored in zip(weights, pool, strict=True) if w))


def select_ensemble(problem: Problem, pool: list[Scored]) -> tuple[np.ndarray, Scored]:
    """The weights chosen on all folds; and the scores of choosing them, for each fold, on the others alone."""
    truths = fold_truths(problem)
    products = []
    for fold, truth in enumerate(truths):
        errors = np.array([(scored.answers[fold].values - problem.task.flags(truth)).ravel() for scored in pool])
        products.append(errors @ errors.T)
    total = np.sum(products, axis=0)
    values = [blend(pool, greedy_weights(total - held_out), fold) for fold, held_out in enumerate(products)]
    return greedy_weights(total), decide(problem, values, truths)
