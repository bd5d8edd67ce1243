"""Reuters-21578 stories from their SGML, with the ModApte split."""

import html
import re
from pathlib import Path

import pandas as pd

from oyer.errors import UserError

SPLITS = {"TRAIN": "train", "TEST": "test"}


def read_stories(path: Path, topics: tuple[str, ...]) -> pd.DataFrame:
    """Every story, labelled with those of `topics` that it has. `split` is empty outside ModApte."""
    stories = path.read_text(encoding="latin-1").split("<REUTERS ")[1:]
    if not stories:
        raise UserError(f"{path} has no <REUTERS> element, so it is not part of Reuters-21578.")
    rows = []
    for number, story in enumerate(stories, 1):
        attributes = dict(re.findall(r'(\w{1,20})="([^"]*)"', story.partition(">")[0]))
        if "</REUTERS>" not in story or "NEWID" not in attributes:
            raise UserError(f"{path}: story {number} is cut short or has no NEWID. Replace it with a whole copy.")
        text = _between(story, "<TEXT", "</TEXT>").partition(">")[2]
        title = _between(text, "<TITLE>", "</TITLE>")
        body = _between(text, "<BODY>", "</BODY>") or ("" if title else text)
        found = re.findall("<D>([^<]*)</D>", _between(story, "<TOPICS>", "</TOPICS>"))
        split = SPLITS.get(attributes.get("LEWISSPLIT", ""), "") if attributes.get("TOPICS") == "YES" else ""
        label = ";".join(topic for topic in found if topic in topics)
        rows.append((attributes["NEWID"], html.unescape(title), html.unescape(body), label, split))
    return pd.DataFrame(rows, columns=["example_id", "title", "body", "topics", "split"], dtype="str")


def _between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0]
