"""The one exception that is the user's to mend, and help with wording it."""

import difflib
import re
from collections.abc import Iterable


class UserError(Exception):
    """A mistake in the input or the settings. The message says where, what was found, and what to do."""


def quote(value: object, width: int = 60) -> str:
    text = str(value)
    return repr(text if len(text) <= width else text[:width] + "...")


def listing(values: Iterable[object], most: int = 12) -> str:
    found = list(values)
    more = f" and {len(found) - most} more" if len(found) > most else ""
    return ", ".join(map(quote, found[:most])) + more


def choices(wrong: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the likely one, then the others."""
    names = list(known)
    close = difflib.get_close_matches(wrong, names, 1)
    return (f"Did you mean {quote(close[0])}? " if close else "") + f"Choose from {listing(names, 30)}."


def redact(text: str) -> str:
    """Remove the user, password and query from every URI in the text."""
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)
    return re.sub(r"((?:://|url: /)[^\s?]*)\?[^\s'\"]*", r"\1", text)
