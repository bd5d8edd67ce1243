"""Everything that is known about a finished run, and its answer in plain words."""

from dataclasses import dataclass
from typing import Any

from oyer.data.dataset import Dataset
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
class Verdict:
    """`version` is the registered version of this run's winner, and `champion` that of the alias."""

    dataset: Dataset
    result: SearchResult
    metrics: dict[str, Any]
    evaluation: dict[str, Any]
    findings: list[dict[str, Any]]
    version: str
    champion: str

    def sentences(self) -> list[str]:
        result, metric, tests = self.result, self.result.metric, self.evaluation["studies"]
        winner, rivals = result.winner, [study.name for study in result.ranked[1:]]
        assert winner.candidate
        low, high = tests[winner.name]["interval"]
        found = [
            f"The best model for {self.dataset.title} is {describe(winner.candidate)}.",
            f"Its {metric} on {self.metrics['rows']['test']:,} test rows is {number(self.metrics['test'][metric])} "
            f"(95% interval {number(low)} to {number(high)}), "
            f"against {number(tests[BASELINE]['scores'][metric])} for the baseline.",
            f"Cross-validation gave {number(winner.cv[metric])}, or {number(result.corrected)} "
            "after correcting for picking the best of many.",
        ]
        ties = [name for name in rivals if tests[name]["ties"]]
        if BASELINE in ties or winner.name == BASELINE:
            found.append("The test rows do not show that it is better than the baseline.")
        elif ties:
            found.append(
                f"The test rows cannot tell it from {len(ties)} of its {len(rivals)} rivals, led by {ties[0]}."
            )
        scores = {name: tests[name]["scores"][metric] for name in [winner.name, *rivals]}
        if better := [name for name in rivals if name not in ties and scores[name] > scores[winner.name]]:
            found.append(f"On the test rows {better[0]} does clearly better, but test scores choose nothing.")
        elif rivals and not ties:
            found.append("It beats every rival by more than chance.")
        if self.version == self.champion:
            return [*found, f"It is version {self.version}, the champion."]
        return [
            *found,
            f"It is version {self.version}. Version {self.champion} stays the champion, and wrote the predictions.",
        ]
