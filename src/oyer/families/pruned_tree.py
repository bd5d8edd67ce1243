"""A CART tree, grown in full and then cut back by cost-complexity."""

from typing import Any

from oyer.families.decision_tree import tree
from oyer.families.family import Family, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    return tree(shape, ccp_alpha=trial.suggest_float("ccp_alpha", 1e-6, 0.03, log=True))


GUESSES = [{"ccp_alpha": 1e-3}, {"ccp_alpha": 2e-4}, {"ccp_alpha": 1e-5}]
FAMILY = Family(build, lambda shape: GUESSES, style="tree", slow=True, multioutput=True)
