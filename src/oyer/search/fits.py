"""One unit of work, and what comes of it."""

from dataclasses import dataclass, field

import numpy as np

from oyer.search.records import Recipe


@dataclass(frozen=True)
class Fit:
    """A recipe on one of the SplitPlan's splits or, with none, on all rows. `rows` limits it to a sample.

    A refit has no rows to stop early on, so it takes `steps` for each scorer.
    """

    recipe: Recipe
    split: int | None
    rows: int | None = None
    score_train: bool = False
    steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """A fit's raw scores, and a refit's packed model. `seconds` are those of encoding, and of the rest.

    `steps` has the best number for each scorer that learns in steps.
    """

    started: float
    seconds: tuple[float, float] = (0.0, 0.0)
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    train_scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    steps: tuple[int, ...] = ()
    model: bytes = b""
    error: str | None = None
