"""`oyer lineage`: what a version was made from, and whether the project still has the same."""

from collections.abc import Callable

from oyer.data.splits import folds_digest, make_folds
from oyer.errors import UserError
from oyer.reporting.terminal import align
from oyer.stages.clean import read_clean, read_dataset
from oyer.stages.project import Project
from oyer.stages.provenance import clean_hash, git, raw_hash
from oyer.tracking.loading import read_candidate
from oyer.tracking.registry import Registry
from oyer.tracking.store import open_store


def lineage(project: Project, version: str) -> int:
    with open_store(project.home) as store:
        found = Registry(store, project.declared.name).version(version)
        tags = found.tags
        candidate = read_candidate(f"models:/{found.name}/{found.version}")
        trials = store.runs_by_keys(store.experiment(found.name), tags["oyer.trials"].split())

    def folds() -> str:
        train, count, seed = read_clean(project, "train"), int(tags["oyer.folds"]), int(tags["oyer.seed"])
        return folds_digest(make_folds(train, read_dataset(project), count, seed))

    commit = tags["mlflow.source.git.commit"]
    has_commit = commit == "none" or git(project.home, "cat-file", "-t", commit) == "commit"
    edits = " (with uncommitted edits)" if tags["oyer.uncommitted_edits"] == "true" else ""
    checks = [
        [
            "folds",
            f"{tags['oyer.folds_hash']} ({tags['oyer.folds']} folds, seed {tags['oyer.seed']})",
            _compare(tags["oyer.folds_hash"], folds),
        ],
        ["clean data", tags["oyer.clean_hash"], _compare(tags["oyer.clean_hash"], lambda: clean_hash(project))],
        ["raw data", tags["oyer.raw_hash"], _compare(tags["oyer.raw_hash"], lambda: raw_hash(project))],
        ["commit", commit + edits, "matches" if has_commit else "is not in this repository"],
    ]
    aliases = "".join(f" @{alias}" for alias in found.aliases)
    print(f"{project.declared.title} version {found.version}{aliases}: {tags['oyer.origin']}")
    print(f"cross-validated {tags['oyer.metric']} {float(tags['oyer.cv']):.4f}; run {found.run_id}")
    for recipe, weight in zip(candidate.recipes, candidate.weights, strict=True):
        settings = ", ".join(f"{k}={v:.4g}" if isinstance(v, float) else f"{k}={v}" for k, v in recipe.params.items())
        print(f"  {weight:.0%} {recipe.family} on {recipe.feature_set.name}: {settings}")
    print(align([["trial", run.info.run_id, run.info.run_name] for run in trials] + checks, 3))
    return int(any(check[2] != "matches" for check in checks))


def _compare(recorded: str, current: Callable[[], str]) -> str:
    try:
        found = current()
    except (OSError, ValueError, UserError):
        return "is missing or unreadable"
    return "matches" if found == recorded else f"differs: it is now {found}"
