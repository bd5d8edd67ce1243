"""Trials from the Old Bailey Proceedings' TEI XML, cut off before the verdict."""

import re
from pathlib import Path

import pandas as pd
from lxml import etree

from oyer.errors import UserError

COLUMNS = (
    "example_id",
    "text",
    "defendant_age",
    "defendant_gender",
    "num_victims",
    "victim_genders",
    "offence_category",
    "offence_subcategory",
    "label",
)
LABELS = {"guilty": "guilty", "notGuilty": "not guilty"}
PLEAS = {"pleadedGuilty", "pleadedPartGuilty"}
OUTCOMES = {"verdictDescription", "punishmentDescription"}
# Many verdicts carry no tag, but the printer set them in capitals.
PRINTED_VERDICT = re.compile(r"NOT\W*GUILTY|GUILTY|ACQUITTED")
# Private-use characters that mark places in the markup, so that they can be found in the flat text.
OUTCOME_MARK, NAME_START, NAME_END = "\ue000", "\ue001", "\ue002"


def read_sitting(path: Path, *, unheard: bool = False) -> pd.DataFrame:
    """One row per contested trial of a single defendant. `unheard` also keeps those with no verdict yet."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, collect_ids=False)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise UserError(f"{path} is not well-formed XML: {error.msg}. Replace it with a whole copy.") from None
    if next(root.iter("div0", "div1"), None) is None:
        raise UserError(f"{path} has no div0 or div1 element, so it is not a sitting of the Proceedings.")
    trials = (_trial(div, unheard) for div in root.iter("div1") if div.get("type") == "trialAccount")
    return pd.DataFrame([trial for trial in trials if trial], columns=COLUMNS, dtype="str")


def _trial(div: etree._Element, unheard: bool) -> tuple[str | None, ...] | None:
    tagged: dict[str | None, list[etree._Element]] = {}
    outcome = None
    for element in div.iter("persName", "rs"):
        kind = element.get("type")
        tagged.setdefault(kind, []).append(element)
        if outcome is None and kind in OUTCOMES:
            outcome = element
    defendants, verdicts = tagged.get("defendantName", []), tagged.get("verdictDescription", [])
    if len(defendants) != 1 or len(verdicts) > 1 or not (verdicts or unheard):
        return None
    label = None
    if verdicts:
        label = LABELS.get(_attribute(verdicts[0], "verdictCategory") or "")
        if label is None or _attribute(verdicts[0], "verdictSubcategory") in PLEAS:
            return None
    defendant, victims = defendants[0], tagged.get("victimName", [])
    offence = tagged.get("offenceDescription", [div])[0]
    text, heading = _account(div, defendant, outcome)
    age = _attribute(defendant, "age")
    return (
        div.get("id"),
        text,
        age if age and _is_printed(age, heading) else None,
        _attribute(defendant, "gender"),
        str(len(victims)),
        ";".join(_attribute(victim, "gender") or "indeterminate" for victim in victims) or None,
        _attribute(offence, "offenceCategory"),
        _attribute(offence, "offenceSubcategory"),
        label,
    )


def _attribute(element: etree._Element, name: str) -> str | None:
    return next((interp.get("value") for interp in element.iter("interp") if interp.get("type") == name), None)


def _account(div: etree._Element, defendant: etree._Element, outcome: etree._Element | None) -> tuple[str, str]:
    """The text before the outcome, and the part of it that introduces the defendant."""
    defendant.text = NAME_START + (defendant.text or "")
    defendant.tail = NAME_END + (defendant.tail or "")
    if outcome is not None:
        outcome.text = OUTCOME_MARK + (outcome.text or "")
    before, _, after = etree.tostring(div, method="text", encoding="unicode", with_tail=False).partition(OUTCOME_MARK)
    opening, _, rest = before.partition(NAME_START)
    name, _, rest = rest.partition(NAME_END)
    text, name_end = opening + name + rest, len(opening + name)
    # The search runs across the tag, which sometimes opens between NOT and GUILTY.
    if printed := PRINTED_VERDICT.search(text + after.lstrip()[: len("GUILTY")]):
        text = text[: printed.start()]
    aside = re.match(r"[\s,]*(\([^)]{0,40}\)|aged\s+[\w-]+)", text[name_end:], re.IGNORECASE)
    return " ".join(text.split()), text[len(opening) : name_end] + (aside[0] if aside else "")


def _is_printed(age: str, heading: str) -> bool:
    """Editors copied ages from after a conviction into the name's tag, so the tag alone gives the verdict away."""
    return re.search(rf"(?<!\w){re.escape(age.strip(' ().'))}(?!\w)", heading, re.IGNORECASE) is not None
