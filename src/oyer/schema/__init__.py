"""What cells mean. Each module here that defines KIND is a column kind, under the module's name."""

from typing import TYPE_CHECKING

from oyer.storage import defined_in, modules_defining

if TYPE_CHECKING:
    from oyer.schema.kind import Kind

UNUSED = ("identifier", "ignored")


def kind_names() -> tuple[str, ...]:
    return modules_defining("schema", "KIND")


def get_kind(name: str) -> "Kind":
    kind: Kind = defined_in("schema", name, "KIND")
    return kind
