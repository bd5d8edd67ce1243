"""Model families. Each module here that defines FAMILY is one, under the module's name."""

from oyer.families.family import Family
from oyer.storage import defined_in, modules_defining


def family_names() -> tuple[str, ...]:
    return modules_defining("families", "FAMILY")


def get_family(name: str) -> Family:
    family: Family = defined_in("families", name, "FAMILY")
    return family
