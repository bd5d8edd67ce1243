"""What a version was made from, and whether the project still has the same."""

from collections.abc import Callable

from oyer.errors import UserError
from oyer.evaluation.splits import SplitPlan
from oyer.project.folder import Project
from oyer.project.provenance import clean_hash, has_commit, raw_hash
from oyer.project.tables import read_tables
from oyer.project.versions import candidate_of, open_registry
from oyer.report.terminal import align


def trace(project: Project, number: str) -> tuple[str, bool]:
    """An account of the version, and whether everything in it matches."""
    with open_registry(project) as registry:
        version = registry.version(number)
        tags, aliases = registry.record(version), "".join(f" @{alias}" for alias in version.aliases)
        title = f"{project.declared.title} version {version.version}{aliases}"
        if "oyer.folds" not in tags:
            return f"{title} was registered by hand, and Oyer has no record of what it was made from.", False
        candidate = candidate_of(registry.folder(version))
        trials = registry.store.runs_by_keys(registry.store.experiment(registry.name), tags["oyer.trials"].split())
    count, seed, commit = int(tags["oyer.folds"]), int(tags["oyer.seed"]), tags["mlflow.source.git.commit"]

    def folds() -> str:
        declared, tables = read_tables(project, "train")
        return SplitPlan.of(tables.splits["train"], tables.schema, tables.task, declared, count, seed).key

    is_known = commit == "none" or has_commit(project, commit)
    edits = " (with uncommitted edits)" if tags["oyer.uncommitted_edits"] == "true" else ""
    checks = [
        ["folds", f"{tags['oyer.folds_hash']} ({count} folds, seed {seed})", _compare(tags["oyer.folds_hash"], folds)],
        ["clean data", tags["oyer.clean_hash"], _compare(tags["oyer.clean_hash"], lambda: clean_hash(project))],
        ["raw data", tags["oyer.raw_hash"], _compare(tags["oyer.raw_hash"], lambda: raw_hash(project))],
        ["commit", commit + edits, "matches" if is_known else "is not in this repository"],
    ]
    lines = [f"{title}: {tags['oyer.origin']}"]
    lines.append(
        f"cross-validated {tags['oyer.metric']} {float(tags['oyer.cv']):.4f}; run {version.run_id or 'unknown'}"
    )
    for recipe, weight in zip(candidate.recipes, candidate.weights, strict=True):
        settings = ", ".join(f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in recipe.params.items())
        lines.append(f"  {weight:.0%} {recipe.family} on {recipe.feature_set.name}: {settings}")
    lines += [f"text model {tags['oyer.text_model']}"] if "oyer.text_model" in tags else []
    lines += ["It was then refitted on the test rows too."] if tags.get("oyer.rows") == "all" else []
    lines.append(align([["trial", run.info.run_id, run.info.run_name] for run in trials] + checks, 3))
    return "\n".join(lines), all(check[2] == "matches" for check in checks)


def _compare(recorded: str, current: Callable[[], str]) -> str:
    try:
        found = current()
    except (OSError, ValueError, UserError):
        return "is missing or unreadable"
    return "matches" if found == recorded else f"differs: it is now {found}"
