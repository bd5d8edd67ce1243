"""Everything that is known about a finished run, and its answer in plain words."""

from dataclasses import dataclass
from typing import Any

from oyer.datasets.declaration import About
from oyer.errors import listing
from oyer.schema.task import Task
from oyer.search.records import BASELINE, Candidate, SearchResult


def number(value: float | None) -> str:
    if value is None or value != value:
        return "undefined"
    return f"{value:z.3f}" if abs(value) < 100 else f"{value:,.0f}"


def describe(candidate: Candidate) -> str:
    names = [f"{recipe.family} on {recipe.feature_set.name}" for recipe in candidate.recipes]
    if len(names) == 1:
        return "the baseline" if candidate.recipes[0].family == BASELINE else names[0]
    weighted = [f"{name} ({weight:.0%})" for name, weight in zip(names, candidate.weights, strict=True)]
    return f"an ensemble of {', '.join(weighted[:-1])} and {weighted[-1]}"


@dataclass(frozen=True)
class Summary:
    """`version` is the registered version of this run's winner, and `champion` that of the alias.

    `kinds` has the columns that the models saw, and `left_out` the others.
    """

    about: About
    task: Task
    kinds: dict[str, str]
    left_out: list[str]
    result: SearchResult
    metrics: dict[str, Any]
    evaluation: dict[str, Any]
    findings: list[dict[str, Any]]
    version: str
    champion: str

    def sentences(self) -> list[str]:
        """The answer, with the worst news first."""
        winner = self.result.winner
        assert winner.candidate
        found = [f"The best model for {self.about.title} is {describe(winner.candidate)}.", *self.scores()]
        if winner.name == BASELINE or not self._beats_the_baseline():
            warning = "No model is shown to be better than the baseline, which gives every row the same answer."
            if self.left_out:
                warning += f" No model saw {listing(self.left_out)}: if one of those matters, change its kind."
            found.insert(0, warning)
        if self.version == self.champion:
            return [*found, f"It is version {self.version}, the champion."]
        return [
            *found,
            f"It is version {self.version}. Version {self.champion} is the champion, and wrote the predictions.",
        ]

    def _beats_the_baseline(self) -> bool:
        """This comparison is planned, so its p needs no correction for the others."""
        winner, baseline = (self.evaluation["studies"][name] for name in (self.result.winner.name, BASELINE))
        scores = [test["scores"][self.result.metric] for test in (winner, baseline)]
        return bool(baseline["p"] < self.evaluation["alpha"] and scores[0] > scores[1])

    def scores(self) -> list[str]:
        result, metric, tests = self.result, self.result.metric, self.evaluation["studies"]
        winner, rivals = result.winner, [study.name for study in result.ranked[1:]]
        low, high = tests[winner.name]["interval"]
        found = [
            f"Its {metric} on {self.metrics['rows']['test']:,} test rows is {number(self.metrics['test'][metric])} "
            f"(95% interval {number(low)} to {number(high)}), "
            f"against {number(tests[BASELINE]['scores'][metric])} for the baseline.",
            f"Cross-validation gave {number(winner.cv[metric])}, or {number(result.corrected)} "
            "after correcting for picking the best of many.",
        ]
        ties = [name for name in rivals if tests[name]["ties"]]
        if ties:
            found.append(
                f"The test rows cannot tell it from {len(ties)} of its {len(rivals)} rivals, led by {ties[0]}."
            )
        scores = {name: tests[name]["scores"][metric] for name in [winner.name, *rivals]}
        if better := [name for name in rivals if name not in ties and scores[name] > scores[winner.name]]:
            found.append(f"On the test rows {better[0]} does clearly better, but test scores choose nothing.")
        elif rivals and not ties:
            found.append("It beats every rival by more than chance.")
        return found
