"""A model's card, in Markdown: for its version in the registry, and for its folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from oyer.datasets.declaration import About
from oyer.diagnosis.tested import Table
from oyer.evaluation.wording import metric_title, number, score_text
from oyer.predictor.predictor import Predictor
from oyer.report.summary import ALL_ROWS, describe, question_text
from oyer.search.records import Candidate, SearchResult

MOST_CHARACTERS, MOST_COEFFICIENTS = 5000, 12
HASHED = "It holds hashes of the training rows' {}, by which a guessed one can be confirmed."
# By the classes that a model holds.
REVEALS = {
    ("Kernel", "Neighbours"): "It holds training rows, encoded. Their values and labels can largely be recovered.",
    ("Recall",): "It remembers each training row's label, and gives it to whoever sends that row.",
    ("Bag", "Tfidf", "Characters", "Glove"): HASHED.format("words"),
    ("Misc",): HASHED.format("categories") + " It also holds quantiles of their numbers, with the least and greatest.",
    ("Targets",): "It holds the mean label of each category. One of a single row is kept only where such rows predict.",
    ("Code",): "It holds a plug-in as pickled code, which runs when it is loaded and may keep any of the data.",
}
ANY_MODEL = "As with any model, its answers say something of the rows that it learned from."


def as_text(value: str) -> str:
    """One line in which nothing is markup. MLflow would link a word that starts with @ to GitHub."""
    return re.sub(r"([\\`*\[\]<>#|!&]|(?<!\S)@)", r"\\\1", " ".join(value.split()))


def _section(title: str, items: Sequence[str]) -> str:
    return f"\n**{title}**\n\n" + "".join(f"- {as_text(item)}\n" for item in items)


@dataclass(frozen=True)
class Card:
    """`score` is cross-validated, over `rows`. With `all_rows`, the model was then refitted on the test rows too."""

    about: About
    predictor: Predictor
    candidate: Candidate
    result: SearchResult
    score: float
    rows: int
    coefficients: Table
    all_rows: bool = False

    def __str__(self) -> str:
        about, metric, predictor = self.about, self.result.metric, self.predictor
        cv = f"Cross-validated {metric_title(metric)}: {score_text(metric, self.score)}, from {self.rows:,} rows."
        held = [text for names, text in REVEALS.items() if predictor.classes_held.intersection(names)]
        inputs = predictor.schema.inputs.items()
        sections = {
            "Scores": [cv, *[ALL_ROWS] * self.all_rows],
            "What it reveals of the training data": [*held, ANY_MODEL],
            "Limits of use": [*about.caveats, "The scores hold only for rows like the training rows."],
            "Data": [f"Credit: {about.credit or 'not stated.'}", f"Licence: {about.licence or 'not stated.'}"],
            "Coefficients": [
                f"{row['name']}: {number(row['coefficient'])}" + (row["towards"] and f" towards {row['towards']}")
                for row in self.coefficients[:MOST_COEFFICIENTS]
            ],
            "Inputs": [f"{name}: {c.kind}" + (f", in {c.unit}" if c.unit else "") for name, c in inputs] or ["none"],
        }
        first = f"{about.title} predicts {question_text(predictor.task)}. It is {describe(self.candidate, metric)}."
        return f"{as_text(first)}\n" + "".join(_section(title, items) for title, items in sections.items() if items)


def with_scores(card: str, scores: Sequence[str], link: str) -> str:
    """The card with other lines under its scores, and a link to its report. Any other text stays as it is."""
    section = f"{_section('Scores', scores)}- [The report]({link})\n"
    return re.sub(r"\n\*\*Scores\*\*\n\n(- .*\n)*", lambda _: section, card, count=1)[:MOST_CHARACTERS]
