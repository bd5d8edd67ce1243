"""Everything that is known about a finished run, and its answer in plain words."""

from dataclasses import dataclass
from typing import Any

from oyer.datasets.declaration import About
from oyer.datasets.hub import RECOMMENDED
from oyer.encoders.sets import get_encoder
from oyer.errors import listing, quote
from oyer.evaluation.wording import family_title, interval_text, is_error, metric_title, number, score_text
from oyer.schema.cells import brief
from oyer.schema.task import Task
from oyer.search.records import BASELINE, ENSEMBLE, Candidate, SearchResult, StudyResult

NEAREST_RIVALS, MOST_NAMED_COLUMNS = 3, 5
ALL_ROWS = "All scores describe a fit to the training rows alone. This version was then refitted on the test rows too."
EMBEDDINGS = (
    f"Text carries most of the signal. `--embeddings {RECOMMENDED}` (or `embeddings` in params.yaml) would add a "
    "pretrained model's understanding of it, and fine-tune that model if PyTorch is installed. It downloads 90 MB."
)


def model_title(family: str, feature_set: str, metric: str) -> str:
    return family if family in (BASELINE, ENSEMBLE) else f"{family_title(family, metric)} on {feature_set}"


def describe(candidate: Candidate, metric: str) -> str:
    shares: dict[str, float] = {}
    for recipe, weight in zip(candidate.recipes, candidate.weights, strict=True):
        name = model_title(recipe.family, recipe.feature_set.name, metric)
        shares[name] = shares.get(name, 0) + weight
    if len(candidate.recipes) == 1:
        return "the baseline" if BASELINE in shares else next(iter(shares))
    named = [f"{name} ({share:.0%})" for name, share in sorted(shares.items(), key=lambda pair: -pair[1])]
    return f"an ensemble of {len(candidate.recipes)} models: {', '.join(named)}"


def settings_text(params: dict[str, Any]) -> str:
    return ", ".join(f"{k} {brief(v, 3)}" if isinstance(v, float) else f"{k} {v}" for k, v in params.items())


def question_text(task: Task) -> str:
    if task.kind == "binary":
        return f"whether {quote(task.target)} is {quote(task.classes[1])} or {quote(task.classes[0])}"
    counted = {"multiclass": "one of {} classes", "multilabel": "any of {} labels", "regression": "a number"}
    return f"{quote(task.target)} ({counted[task.kind].format(len(task.classes))})"


@dataclass(frozen=True)
class Summary:
    """`version` is the registered version of this run's winner, and `champion` that of the alias.

    `kinds` has the columns that the models saw, and `left_out` the others. `reason` is the champion rule's.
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
    reason: str = ""
    all_rows: bool = False

    def name(self, study: StudyResult) -> str:
        return model_title(study.family, study.feature_set, self.result.metric)

    @property
    def glossary(self) -> dict[str, str]:
        """What each encoder that was tried makes of the columns."""
        recipes = (recipe for study in self.result.ranked if study.candidate for recipe in study.candidate.recipes)
        names = dict.fromkeys(part.encoder for recipe in recipes for part in recipe.feature_set.parts)
        return {name: get_encoder(name).about for name in names}

    @property
    def rests_on_text(self) -> bool:
        return any(self.kinds[row["columns"][0]] == "text" for row in self.evaluation["columns"][:1])

    @property
    def rivals(self) -> list[StudyResult]:
        return [study for study in self.result.ranked[1:] if study.family != BASELINE][:NEAREST_RIVALS]

    def sentences(self) -> list[str]:
        """The answer, with the worst news first."""
        winner, baseline = self.result.winner, self.evaluation["studies"][BASELINE]
        assert winner.candidate
        leading = [name for row in self.evaluation["columns"] for name in row["columns"]]
        used = dict.fromkeys([*leading, *winner.candidate.columns])
        source = f", from {listing(used, MOST_NAMED_COLUMNS)}" if used else ""
        found = [
            f"{self.about.title} predicts {question_text(self.task)}{source}.",
            f"The best model is {describe(winner.candidate, self.result.metric)}.",
            *self.scores(),
        ]
        if winner.name == BASELINE or baseline["ties"] or baseline["lead"] < 0:
            warning = "No model is shown to be better than the baseline, which gives every row the same answer."
            if self.left_out:
                warning += f" No model saw {listing(self.left_out)}: if one of those matters, change its kind."
            found.insert(0, warning)
        if self.version == self.champion:
            return [*found, f"It is version {self.version}, the champion."]
        holder = f"Version {self.champion} is the champion, and wrote the predictions."
        return [*found, f"It is version {self.version}. {holder}"]

    def scores(self) -> list[str]:
        result, metric, tests = self.result, self.result.metric, self.evaluation["studies"]
        winner, rows, score = result.winner, self.metrics["rows"]["test"], self.metrics["test"][metric]
        (low, high), baseline = tests[winner.name]["interval"], tests[BASELINE]["scores"][metric]
        cv, corrected = score_text(metric, winner.cv[metric]), score_text(metric, result.corrected)
        correction = "" if cv == corrected else f", or {corrected} after correcting for picking the best of many"
        found = [
            f"Its {metric_title(metric)} on {rows:,} test rows is {score_text(metric, score)} (95% interval "
            f"{interval_text(metric, (low, high))}), against {score_text(metric, baseline)} for the baseline.",
            f"{'One validation fold' if result.folds == 1 else 'Cross-validation'} gave {cv}{correction}.",
        ]
        is_known = None not in (low, high, score, baseline) and rows >= 30
        if not is_known or (rows < 1000 and high - low > abs(score - baseline) / 2):
            found.append("The test set is too small to pin that score down: trust cross-validation more.")
        found += [f"Against the nearest rival, {self.name(r)}, it is {self.lead_text(r)}." for r in self.rivals[:1]]
        return found + [ALL_ROWS] * self.all_rows

    def lead_text(self, rival: StudyResult) -> str:
        test = self.evaluation["studies"][rival.name]
        if None in (test["lead"], *test["lead_interval"]):
            return "not measurably different"
        sign = -1 if test["lead"] < 0 else 1
        way = "lower" if is_error(self.result.metric) == (sign > 0) else "higher"
        ends = " to ".join(number(end, 2) for end in sorted(sign * end for end in test["lead_interval"]))
        verdict = "which may be chance" if test["ties"] else "a real lead" if sign > 0 else "so it is really behind"
        interval = f"({1 - self.evaluation['alpha']:.0%} interval {ends})"
        # Equal scores can differ in their last bits.
        if abs(test["lead"]) <= 1e-12 * abs(rival.cv[self.result.metric]):
            return f"level {interval}"
        return f"{number(abs(test['lead']), 2)} {way} {interval}, {verdict}"
