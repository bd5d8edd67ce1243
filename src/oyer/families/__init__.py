"""Model families. Each module here that defines FAMILY is one, under the module's name."""

import importlib
import pkgutil
import re

from oyer.errors import UserError, choices, quote
from oyer.families.family import Family
from oyer.storage import code_digest, package_path


def _source(name: str) -> str:
    return package_path("families", f"{name}.py").read_text(encoding="utf-8")


def family_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if "\nFAMILY = " in _source(module.name)]


def check_family(name: str) -> None:
    if name not in family_names():
        raise UserError(f"There is no model family {quote(name)}. {choices(name, family_names())}")


def get_family(name: str) -> Family:
    family: Family = importlib.import_module(f"{__name__}.{name}").FAMILY
    return family


def family_digest(name: str) -> str:
    """A hash of the family's file and of the others here that it imports."""
    lines = re.findall(r"^from \w+\.families\b.*", _source(name), re.MULTILINE)
    imported = sorted(set(re.findall(r"\w+", " ".join(lines))) & {m.name for m in pkgutil.iter_modules(__path__)})
    return code_digest(f"families/{name}.py") + "".join(map(family_digest, imported))
