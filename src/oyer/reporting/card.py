"""A registered version's model card, in Markdown."""

import re

from oyer.data.dataset import Dataset
from oyer.reporting.verdict import Verdict, describe, number
from oyer.search.records import Candidate, SearchResult

MOST_CHARACTERS = 5000


def _text(value: str) -> str:
    return re.sub(r"([\\`*\[\]<>#|!&])", r"\\\1", " ".join(value.split()))


def model_card(
    dataset: Dataset,
    candidate: Candidate,
    result: SearchResult,
    score: float,
    rows: int,
    verdict: Verdict | None = None,
) -> str:
    """Test scores and the audit are there only once the run has a verdict."""
    columns = dict.fromkeys(name for recipe in candidate.recipes for name in recipe.feature_set.columns)
    scores = [f"Cross-validated {result.metric}: {number(score)}, over {result.folds} folds of {rows:,} rows."]
    limits = [
        *dataset.caveats,
        "The scores hold only for rows like the training rows.",
        "A model file is code. Load it only from a store that you trust.",
    ]
    if verdict:
        scores = verdict.sentences()[1:-1]
        limits += [found["message"] for found in verdict.findings if found["serious"]]
    sections = {
        "Model": [f"It predicts {dataset.target} for {dataset.title}, and is {describe(candidate)}."],
        "Data": [f"Credit: {dataset.credit or 'not stated.'}", f"Licence: {dataset.licence or 'not stated.'}"],
        "Scores": scores,
        "Limits of use": limits,
        "Inputs": [", ".join(columns) or "none"],
    }
    lines = [f"**{title}**\n\n" + "".join(f"- {_text(item)}\n" for item in items) for title, items in sections.items()]
    return "\n".join(lines)[:MOST_CHARACTERS]
