"""A registered version's model card, in Markdown."""

import re

from oyer.datasets.declaration import About
from oyer.report.summary import Summary, describe, number
from oyer.search.records import Candidate, SearchResult

MOST_CHARACTERS = 5000


def _text(value: str) -> str:
    return re.sub(r"([\\`*\[\]<>#|!&])", r"\\\1", " ".join(value.split()))


def model_card(
    about: About,
    target: str,
    candidate: Candidate,
    result: SearchResult,
    score: float,
    rows: int,
    summary: Summary | None = None,
) -> str:
    """Test scores and the audit are there only once the run has a summary."""
    scores = [f"Cross-validated {result.metric}: {number(score)}, over {result.folds} folds of {rows:,} rows."]
    limits = [
        *about.caveats,
        "The scores hold only for rows like the training rows.",
        "A model file is code. Load it only from a store that you trust.",
    ]
    if summary:
        scores = summary.scores()
        limits += [found["message"] for found in summary.findings if found["serious"]]
    sections = {
        "Model": [f"It predicts {target} for {about.title}, and is {describe(candidate)}."],
        "Data": [f"Credit: {about.credit or 'not stated.'}", f"Licence: {about.licence or 'not stated.'}"],
        "Scores": scores,
        "Limits of use": limits,
        "Inputs": [", ".join(candidate.columns) or "none"],
    }
    lines = [f"**{title}**\n\n" + "".join(f"- {_text(item)}\n" for item in items) for title, items in sections.items()]
    return "\n".join(lines)[:MOST_CHARACTERS]
