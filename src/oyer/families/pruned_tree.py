"""A CART tree, grown in full and then cut back by cost-complexity."""

from typing import Any

from oyer.families.decision_tree import tree
from oyer.families.family import Family, Shape, Trial

MOST_ROWS = 300_000


def build(trial: Trial, shape: Shape) -> Any:
    return tree(shape, ccp_alpha=trial.suggest_float("ccp_alpha", 1e-6, 0.03, log=True))


def unsuited(shape: Shape) -> str | None:
    """scikit-learn scans the whole tree for each branch that it cuts."""
    return f"pruning a full tree of more than {MOST_ROWS:,} rows is too slow" if shape.rows > MOST_ROWS else None


GUESSES = [{"ccp_alpha": 1e-3}, {"ccp_alpha": 2e-4}, {"ccp_alpha": 1e-5}]
FAMILY = Family(
    build, lambda shape: GUESSES, style="tree", unsuited=unsuited, slow=True, multioutput=True, monotone=True
)
