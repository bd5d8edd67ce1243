"""`fit` and `load`: rows in; the leaderboard, the audit and a predictor out."""

import io
import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from oyer.api.objects import Objects
from oyer.datasets.declaration import Split
from oyer.diagnosis.assessment import assess
from oyer.errors import UserError, quote
from oyer.predictor.answering import Answering
from oyer.project.declaring import Choices
from oyer.project.folder import Project
from oyer.project.planning import Plan, plan_project
from oyer.project.training import with_vectors
from oyer.report.progress import Progress
from oyer.report.tables import leaderboard
from oyer.settings import listed
from oyer.storage import finite

Rows: TypeAlias = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Result:
    """`predictor` is the champion, and `metrics` and `audit` are its own. `leaderboard` is the last search's."""

    leaderboard: pd.DataFrame
    metrics: dict[str, Any]
    audit: list[dict[str, Any]]
    predictor: Answering
    _make_folder: Callable[[], Path]

    @cached_property
    def folder(self) -> Path:
        """The project. A fit that had no `out` makes it now, in a temporary folder, without searching again."""
        return self._make_folder()

    def monitor(self, rows: Rows, versions: Sequence[int | str] = ()) -> dict[str, Any]:
        """What `oyer.monitor` gives for this project."""
        return monitor(rows, self.folder, versions)

    def promote(self, version: int | str, pinned: bool = True) -> "Result":
        """Make a version, or a study as FAMILY/FEATURE_SET, the champion. Return the project as it then is."""
        from oyer.project.publishing import promote

        promote(Project.open(self.folder), str(version), pinned)
        return load(self.folder)

    def __repr__(self) -> str:
        metric, winner = self.metrics["metric"], " on ".join(self.metrics.get("winner", {}).values())
        found = {split: self.metrics[split].get(metric) for split in ("cv", "test")}
        scores = [f"{split} {metric} {score:.4f}" for split, score in found.items() if score is not None]
        return f"<oyer.Result: {', '.join(filter(None, [winner, *scores]))}>"

    def _repr_html_(self) -> str:
        from oyer.report.page import render

        rows = self.leaderboard.dropna(subset="cv_mean").to_dict("records")
        return render("notebook.html", metrics=self.metrics, audit=self.audit, rows=rows)


def fit(
    train: Rows,
    target: str,
    *,
    test: Rows | None = None,
    out: str | os.PathLike[str] | None = None,
    name: str | None = None,
    metric: Any = None,
    task: str | None = None,
    time_budget: float | None = None,
    group: str | None = None,
    time: str | None = None,
    kind: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    century: int | None = None,
    weight: str | None = None,
    cost: Mapping[Any, Any] | Iterable[tuple[Any, Any, float]] = (),
    monotone: Mapping[str, str] | None = None,
    subgroups: Sequence[str] = (),
    embeddings: str | os.PathLike[str] | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    verbose: bool = False,
) -> Result:
    """Do what `oyer run` does, in this process, for a DataFrame or a file.

    With no `out` and no MLFLOW_TRACKING_URI, nothing is kept unless `.folder` is asked for. `settings` changes any key
    of params.yaml, as in `{"tune.trials": 20}`. `metric` may be a scorer, and `tune.families` may hold estimators.
    A mistake raises UserError.
    """
    objects, splits = Objects(), dict[Split, Any]({"train": train} if test is None else {"train": train, "test": test})
    given: dict[Split, Any] = {
        s: Path(rows) if isinstance(rows, str | os.PathLike) else rows for s, rows in splits.items()
    }
    changes = objects.named(
        {
            "seed": seed,
            "tune.time_budget": time_budget,
            "embeddings": embeddings and str(embeddings),
            **(settings or {}),
        }
    )
    columns = [(str(column), chosen) for column, chosen in (kind or {}).items()]
    chosen = Choices(
        str(target),
        name,
        objects.name("METRICS", metric),
        task,
        group,
        time,
        columns,
        encoding,
        sheet,
        decimal,
        dates,
        century,
        weight=weight,
        cost=_triples(cost),
        monotone=list((monotone or {}).items()),
        subgroup=listed(subgroups),
    )
    folder = Path(out or Path(tempfile.gettempdir(), f"oyer-{uuid.uuid4().hex[:12]}"))
    plugins, files = objects.stored()
    plan = plan_project(given, chosen, folder, changes, files, plugins)
    if verbose:
        print(plan.decisions)

    def write(search: Any = None) -> Path:
        if not out:
            folder.mkdir(mode=0o700, exist_ok=True)
        plan.run(quiet=bool(search) or not verbose, search=search)
        return plan.project.root

    return load(write()) if out or os.environ.get("MLFLOW_TRACKING_URI") else _in_memory(plan, write, verbose)


def _triples(cost: Any) -> list[Any]:
    """Costs as (TRUE, ANSWER, N), from those, from {(TRUE, ANSWER): N}, or from {TRUE: {ANSWER: N}}."""
    found = (
        [[*key, n] if isinstance(key, tuple) else [key, n] for key, n in cost.items()]
        if isinstance(cost, Mapping)
        else cost
    )
    try:
        nested = [(row[0], *pair) for row in found if isinstance(row[-1], Mapping) for pair in row[-1].items()]
        return [(true, answer, n) for true, answer, n in nested or found]
    except (TypeError, ValueError):
        raise UserError(f"cost is {quote(cost)}. Give it as {{(true, answer): cost}}.") from None


def _in_memory(plan: Plan, write: Callable[[Any], Path], verbose: bool) -> Result:
    project, trainer = plan.project, with_vectors(plan.trainer, plan.project)
    with tempfile.TemporaryDirectory() as scratch:
        trainer = replace(trainer, scratch=Path(scratch, "matrices"))
        found = trainer.search(Progress(trainer.metric_name)) if verbose else trainer.search()
        assessment = assess(
            trainer,
            found.result,
            lambda key: found.models[key].predictor(),
            plan.tables,
            project.declared,
            project.params.evaluate,
        )
    table = leaderboard(found.result, assessment.details["studies"], project.declared.title)
    # As if read from leaderboard.csv, so that its gaps and types are those of `load`.
    table = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    return Result(
        table, finite(assessment.metrics), finite(assessment.findings), found.winner.predictor(), lambda: write(found)
    )


def load(folder: str | os.PathLike[str] = ".") -> Result:
    """A project's champion, with the last run's leaderboard."""
    from oyer.project.versions import Registered, open_registry
    from oyer.report.terminal import existing
    from oyer.tracking.scorecard import scorecard

    project = Project.open(Path(folder))
    with open_registry(project) as registry:
        version = registry.version("champion")
        predictor, (metrics, audit) = Registered(project, registry, version), scorecard(registry, version)
    table = pd.read_csv(existing(project.reports / "leaderboard.csv"))
    return Result(table, metrics, audit, predictor, lambda: project.root)


def monitor(rows: Rows, folder: str | os.PathLike[str] = ".", versions: Sequence[int | str] = ()) -> dict[str, Any]:
    """Do what `oyer monitor` does, for a DataFrame or a file, and return the content of its JSON."""
    from oyer.project.monitoring import monitor as run

    source = rows if isinstance(rows, pd.DataFrame) else Path(rows)
    return dict(finite(run(Project.open(Path(folder)), source, list(map(str, versions)))[0]))
