"""On a shared store, a name belongs to the project that used it first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from oyer.errors import UserError, redact
from oyer.tracking.location import is_own_store
from oyer.tracking.store import Store, if_present

OWNER = "oyer.owner"


class NameTakenError(UserError):
    pass


@dataclass(frozen=True)
class Owner:
    """A project that `oyer run` made has an `id`. Any project can tell by a version's tags whether it `made` it."""

    id: str | None
    made: Callable[[Mapping[str, str]], bool]

    @property
    def tags(self) -> dict[str, str]:
        return {OWNER: self.id} if self.id else {}


def check_owner(store: Store, name: str, owner: Owner) -> None:
    if is_own_store(store.home):
        return
    model = if_present(store.client.get_registered_model, name)
    claims = {found.tags.get(OWNER) for found in (store.client.get_experiment_by_name(name), model) if found} - {None}
    versions = store.client.search_model_versions(f"name = '{name}'") if model and not claims else []
    if claims - {owner.id} or (versions and not any(owner.made(version.tags) for version in versions)):
        raise NameTakenError(
            f"The name {name} belongs to another project on {redact(store.uri)}. "
            "Choose another, with --name for a new project or as `name` in the dataset YAML."
        )
