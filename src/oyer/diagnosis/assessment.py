"""Every study's best model on the test rows, and the audit. The winner is already chosen."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from oyer.datasets.cleaning import Tables
from oyer.datasets.declaration import Declaration
from oyer.diagnosis import breakdown
from oyer.diagnosis.ablation import ablate
from oyer.diagnosis.audit import audit
from oyer.diagnosis.importance import column_effects, word_effects
from oyer.encoders.sets import prepare
from oyer.evaluation.metrics import metrics_for
from oyer.evaluation.resampling import Resampler, holm
from oyer.evaluation.settings import EvaluateSettings
from oyer.evaluation.units import find_units
from oyer.predictor.predictor import Predictor
from oyer.search.records import SearchResult
from oyer.search.trainer import Trainer

# Rows times samples for the intervals of the metrics that choose nothing, and for any on a very large test set.
SIDE_CELLS, MAIN_CELLS = 2_000_000, 40_000_000


@dataclass(frozen=True)
class Assessment:
    """The content of metrics.json, audit.json and evaluation.json."""

    metrics: dict[str, Any]
    findings: list[dict[str, Any]]
    details: dict[str, Any]


def assess(
    trainer: Trainer,
    result: SearchResult,
    predictor_of: Callable[[str], Predictor],
    tables: Tables,
    declared: Declaration,
    settings: EvaluateSettings,
) -> Assessment:
    """`predictor_of` gives a model by its key."""
    findings, details = [], {}

    def meanwhile() -> None:
        findings.extend(audit(tables, declared, result.folds))
        details.update(_score_test(trainer, result, predictor_of, tables, declared, settings))

    leaks, curve = ablate(trainer, result, meanwhile)
    details["plots"]["learning_curve"] = curve
    winner = result.winner
    metrics = {
        "dataset": declared.name,
        "synthetic": declared.synthetic,
        "metric": result.metric,
        "winner": {"family": winner.family, "feature_set": winner.feature_set},
        "rows": {split: len(frame) for split, frame in tables.splits.items()},
        "cv": winner.cv | {"corrected": result.corrected},
        "train": winner.train,
        "test": details["studies"][winner.name]["scores"],
    }
    ordered = sorted([*leaks, *findings], key=lambda finding: not finding.serious)
    return Assessment(metrics, list(map(asdict, ordered)), details | {"alpha": settings.alpha})


def _score_test(
    trainer: Trainer,
    result: SearchResult,
    predictor_of: Callable[[str], Predictor],
    tables: Tables,
    declared: Declaration,
    settings: EvaluateSettings,
) -> dict[str, Any]:
    test, schema, task, studies = tables.splits["test"], tables.schema, tables.task, result.ranked
    metrics = {n: m for n, m in metrics_for(task.kind, trainer.plugins.metrics).items() if n in result.winner.cv}
    truth, metric = task.encode(test[task.target]), metrics[result.metric]
    resampler = Resampler(metric, task, truth, find_units(test, schema, declared), trainer.seed)
    recipes = [recipe for study in studies if study.candidate for recipe in study.candidate.recipes]
    rows = prepare(test, schema, [part for recipe in recipes for part in recipe.feature_set.parts])
    winner = predictor_of(str(result.winner.model))
    best = winner.answer(rows)
    answers = [best, *(predictor_of(str(study.model)).answer(rows) for study in studies[1:])]
    samples = min(settings.samples, max(100, MAIN_CELLS // len(truth)))
    # The smallest p that a test can give is 1 / (swaps + 1), and Holm's correction multiplies that.
    swaps = max(samples, int(2 * len(answers) / settings.alpha))
    p_values = [resampler.paired_test(best, rival, swaps) for rival in answers[1:]]
    tests = zip([1.0, *p_values], [1.0, *holm(p_values)], resampler.intervals(answers, samples), strict=True)
    scores = {
        study.name: {
            "scores": {name: each.score(task, truth, found) for name, each in metrics.items()},
            "interval": interval,
            "p": p,
            "p_holm": adjusted,
            "ties": adjusted >= settings.alpha,
        }
        for study, found, (p, adjusted, interval) in zip(studies, answers, tests, strict=True)
    }
    side_samples = min(samples, max(50, SIDE_CELLS // best.values.size))
    side = {name: replace(resampler, metric=each).intervals([best], side_samples)[0] for name, each in metrics.items()}
    return {
        "studies": scores,
        "intervals": side | {result.metric: scores[result.winner.name]["interval"]},
        "plots": breakdown.curves(task, truth, best)
        | {"confusion": breakdown.confusion(task, test[task.target], best)},
        "per_class": breakdown.per_class(task, truth, best),
        "subgroups": breakdown.subgroups(test, schema, declared.subgroups, metric, task, best),
        "mistakes": breakdown.mistakes(test, schema, task, best),
        "columns": column_effects(winner, rows, trainer.seed),
        "words": word_effects(winner, test, rows, best.values),
    }
