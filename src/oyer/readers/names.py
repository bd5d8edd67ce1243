"""Column names. Case and spacing count only between names that differ in nothing else."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from oyer.errors import UserError, choices, listing, quote


def column_key(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def match_names(wanted: Iterable[str], present: Iterable[Any]) -> dict[str, Any]:
    """For each wanted name that is present, its spelling there: the same, or else the only one with its key."""
    names, spelt = list(wanted), {str(name): name for name in present}
    found = {name: spelt.pop(name) for name in names if name in spelt}
    if len(found) < len(names):
        keys = Counter(map(column_key, spelt))
        loose = {key: name for name in spelt.values() if keys[key := column_key(name)] == 1}
        found |= {
            name: loose.pop(column_key(name)) for name in names if name not in found and column_key(name) in loose
        }
    return found


def find_name(name: str, present: Iterable[str], where: object, hint: str = "") -> str:
    names = list(present)
    if name not in (found := match_names([name], names)):
        raise UserError(f"{where} has no column {quote(name)}. {choices(name, names)}{hint}")
    return str(found[name])


def select_columns(frame: Any, names: Iterable[str], where: object) -> Any:
    """The named columns of a DataFrame under those names, whatever their order, case or padding in it."""
    wanted = list(dict.fromkeys(names))
    found = match_names(wanted, frame.columns)
    if absent := [name for name in wanted if name not in found]:
        raise UserError(f"{where} has no column {listing(absent)}. Its columns are {listing(frame.columns, 30)}.")
    if wanted == frame.columns.tolist():
        return frame
    return frame[[found[name] for name in wanted]].set_axis(wanted, axis=1)


def check_names(names: Iterable[str], where: object, hint: str = "") -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"{where} has more than one column named {listing(twice)}. Rename one{hint}.")
