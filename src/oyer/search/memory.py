"""A rough forecast of a fit's peak memory, so that large data slows a search down and does not exhaust the machine."""

from collections.abc import Iterable

import psutil

from oyer.data.dataset import Part
from oyer.families import get_family
from oyer.features.encoder import Style
from oyer.features.misc import most_cells
from oyer.features.sets import FeatureSet
from oyer.processes import usable_cores
from oyer.search.problem import Problem

# Measured on the hungriest families: the matrix, its 64-bit copy, and the solver's own.
CELL_BYTES, ENTRY_BYTES = 16, 32


def machine_bytes() -> int:
    return int(psutil.virtual_memory().total)


def fit_bytes(problem: Problem, family: str, feature_set: FeatureSet) -> int:
    return sum(_part_bytes(problem, part, get_family(family).style) for part in feature_set.parts)


def _part_bytes(problem: Problem, part: Part, style: Style) -> int:
    rows = problem.rows
    if part.encoder == "misc":
        return CELL_BYTES * len(rows) * most_cells([rows.get("attribute", name) for name in part.columns], style)
    counted = [rows.get("words", *part.columns), rows.get("pairs", *part.columns) if part.pairs else None]
    width = problem.vectors.matrix.shape[1] if problem.vectors and part.encoder == "glove" else part.svd or 0
    return int(ENTRY_BYTES * sum(terms.counts.nnz for terms in counted if terms) + CELL_BYTES * len(rows) * width)


def too_large(problem: Problem, family: str, feature_set: FeatureSet) -> str | None:
    needed, memory = fit_bytes(problem, family, feature_set), machine_bytes()
    if needed <= memory:
        return None
    return f"a fit would need about {needed / 1e9:.3g} GB of memory, and this machine has {memory / 1e9:.3g}"


def affordable_workers(problem: Problem, families: Iterable[str], feature_sets: list[FeatureSet]) -> int:
    """As many as there are cores, or as the largest fit that will run leaves room for."""
    needs = [fit_bytes(problem, family, feature_set) for family in families for feature_set in feature_sets]
    memory = machine_bytes()
    return min(usable_cores(), memory // max([1, *(needed for needed in needs if needed <= memory)]))
