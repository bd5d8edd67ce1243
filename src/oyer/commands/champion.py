"""`oyer promote` and `oyer rollback`."""

from oyer.errors import UserError
from oyer.stages.project import Project
from oyer.tracking.loading import Loaded
from oyer.tracking.registry import ModelVersion, Registry
from oyer.tracking.store import open_store


def promote(project: Project, version: str, unpinned: bool = False) -> None:
    with open_store(project.home, writing=True) as store:
        registry = Registry(store, project.declared.name)
        _crown(registry, registry.version(version), not unpinned, registry.history)


def rollback(project: Project) -> None:
    with open_store(project.home, writing=True) as store:
        registry = Registry(store, project.declared.name)
        holder = str(registry.version("champion").version)
        known = {str(version.version) for version in registry.versions()} - {holder}
        earlier = [number for number in registry.history if number in known]
        if not earlier:
            raise UserError(f"No version was the champion before version {holder}. Use `oyer promote VERSION`.")
        _crown(registry, registry.version(earlier[-1]), True, earlier)


def _crown(registry: Registry, version: ModelVersion, pinned: bool, history: list[str]) -> None:
    """Every version reproduced its predictions when it was registered. This checks that it still loads and answers."""
    model = Loaded(f"models:/{registry.name}/{version.version}")
    model.predict(model.model.input_example)
    registry.crown(version, pinned=pinned, history=history)
    until = "until you promote another" if pinned else "until a run finds a better one"
    print(f"{registry.name} version {version.version} is the @champion {until}. `dvc repro` writes its predictions.")
