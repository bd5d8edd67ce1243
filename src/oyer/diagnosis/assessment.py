"""Every study's best model on the test rows, and the audit. The winner is already chosen."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from oyer.datasets.cleaning import Tables, weights_of
from oyer.datasets.declaration import Declaration
from oyer.diagnosis import breakdown
from oyer.diagnosis.ablation import ablate
from oyer.diagnosis.audit import audit
from oyer.diagnosis.coefficients import coefficients
from oyer.diagnosis.finding import Finding
from oyer.diagnosis.importance import column_effects, word_effects
from oyer.diagnosis.subgroups import find_gaps, subgroups
from oyer.diagnosis.tested import Tested
from oyer.encoders.rows import Rows
from oyer.encoders.sets import prepare
from oyer.evaluation.metrics import Answers, Metric, metrics_for
from oyer.evaluation.resampling import holm
from oyer.evaluation.settings import EvaluateSettings
from oyer.evaluation.units import find_units
from oyer.predictor.predictor import Predictor
from oyer.readers.names import match_names
from oyer.search.records import SearchResult
from oyer.search.trainer import Trainer

# Rows times samples for the intervals of the metrics that choose nothing, and for any on a very large test set.
SIDE_CELLS, MAIN_CELLS = 1_000_000, 10_000_000
SHOWN_COLUMNS = 3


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
    findings: list[Finding] = []
    details: dict[str, Any] = {}
    test, schema, task = tables.splits["test"], tables.schema, tables.task
    known = metrics_for(task.kind, trainer.plugins.metrics, task.costs)
    metrics = {name: metric for name, metric in known.items() if name in result.winner.cv}

    def meanwhile(training: Rows) -> None:
        predictors = [predictor_of(str(study.model)) for study in result.ranked]
        parts = [part for predictor in predictors for part in predictor.parts]
        rows = prepare(test, schema, parts, trainer.features.text_model)
        answers, units = [predictor.answer(rows) for predictor in predictors], find_units(test, schema, declared)
        tested = Tested(test, task, answers[0], metrics[result.metric], weights_of(test, declared), units, trainer.seed)
        details.update(_scores(tested, answers, metrics, result, len(trainer.plan.scored_rows), settings))
        columns = column_effects(predictors[0], rows, trainer.seed)
        leading = [name for row in columns for name in row["columns"] if schema.kinds[name] not in ("counts", "vector")]
        asked = list(match_names(declared.subgroups, test).values())
        by = asked or [name for name in leading if schema.form(name) != "terms"][:SHOWN_COLUMNS]
        plots = {"confusion": breakdown.confusion(tested), "cost": breakdown.cost_curve(tested)}
        details.update(
            plots=breakdown.curves(tested) | plots,
            per_class=breakdown.per_class(tested),
            subgroups=subgroups(tested, by, result.metric),
            mistakes=breakdown.mistakes(tested, leading),
            columns=columns,
            words=word_effects(predictors[0], trainer.train, training, trainer.seed),
            coefficients=coefficients(predictors[0], training),
        )
        findings.extend(audit(tables, declared, result, tested))
        findings.extend(find_gaps(details["subgroups"], task.kind == "regression") if asked else ())

    leaks, curve = ablate(trainer, result, meanwhile)
    details["plots"]["learning_curve"] = curve
    winner = result.winner
    scores = {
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
    return Assessment(scores, list(map(asdict, ordered)), details | {"alpha": settings.alpha})


def _scores(
    tested: Tested,
    answers: list[Answers],
    metrics: dict[str, Metric],
    result: SearchResult,
    validated: int,
    settings: EvaluateSettings,
) -> dict[str, Any]:
    """Each study's test scores, and the winner's lead over it. `validated` rows have out-of-fold answers."""
    resampler, best, size = tested.resampler(), answers[0], len(tested.truth)
    samples = min(settings.samples, max(100, MAIN_CELLS // (size * len(answers))))
    # The smallest p that a test can give is 1 / (swaps + 1), and Holm's correction multiplies that.
    swaps = max(samples, int(1.1 * len(answers) / settings.alpha))
    p_values = [1.0, *(resampler.paired_test(best, rival, swaps) for rival in answers[1:])]
    intervals, errors = resampler.intervals_and_errors(answers, samples)
    # The test rows alone are often too few, so the lead is also taken out of fold, less what selection gave it.
    share, metric, studies = size / (size + validated), result.metric, {}
    optimism = np.nan_to_num(result.winner.cv[metric] - result.corrected)
    for place, (study, adjusted) in enumerate(zip(result.ranked, [1.0, *holm(p_values[1:])], strict=True)):
        scores = {name: replace(tested, answers=answers[place]).score(each) for name, each in metrics.items()}
        cv_lead = result.winner.cv[metric] - study.cv[metric]
        lead = share * (tested.score() - scores[metric]) + (1 - share) * (cv_lead - np.clip(cv_lead, 0, optimism))
        margin = ndtri(1 - settings.alpha / 2) * np.hypot(share * errors[place], (1 - share) * study.lead_error)
        studies[study.name] = {
            "scores": scores,
            "interval": intervals[place],
            "p": p_values[place],
            "p_holm": adjusted,
            "lead": float(lead),
            "lead_interval": (float(lead - margin), float(lead + margin)),
            "ties": not abs(lead) > margin,
        }
    side_samples = min(samples, max(30, SIDE_CELLS // best.values.size))
    side = {name: tested.resampler(each).intervals([best], side_samples)[0] for name, each in metrics.items()}
    return {"studies": studies, "intervals": side | {metric: intervals[0]}}
