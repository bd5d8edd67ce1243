"""The leaderboard and the summary as text."""

import csv
import textwrap
from pathlib import Path
from typing import Any

from oyer.errors import UserError
from oyer.evaluation.wording import family_title, metric_title, score_text

SCORES = ("cv_mean", "cv_std", "train", "test")


def align(rows: list[list[str]], left: int) -> str:
    """The first `left` columns are flush left, and the rest flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        [cell.ljust(w) if i < left else cell.rjust(w) for i, (cell, w) in enumerate(zip(row, widths, strict=True))]
        for row in rows
    )
    return "\n".join("  ".join(line).rstrip() for line in lines)


def existing(path: Path) -> Path:
    if not path.exists():
        raise UserError(f"{path} does not exist yet. Run `dvc repro`.")
    return path


def format_leaderboard(path: Path) -> str:
    with existing(path).open(encoding="utf-8", newline="") as file:
        studies = list(csv.DictReader(file))
    table = [["family", "feature set", "cv mean", "cv std", "train", "test", "trials", "seconds", ""]]
    metric = studies[0]["metric"]
    notes: dict[tuple[str, str], list[str]] = {}
    for row in studies:
        if row["state"] == "complete":
            scores = [score_text(metric if name != "cv_std" else "", float(row[name] or "nan"), 4) for name in SCORES]
            mark = "winner" if row is studies[0] else "ties" if row["ties_winner"] == "True" else ""
            family = family_title(row["family"], metric)
            table.append([family, row["feature_set"], *scores, row["trials"], row["seconds"], mark])
        if row["note"]:
            state = "Note" if row["state"] == "complete" else row["state"].capitalize()
            notes.setdefault((state, row["note"]), []).append(f"{row['family']} on {row['feature_set']}")
    lines = [
        textwrap.fill(f"{state} ({note}): {', '.join(names)}", 110, subsequent_indent="  ")
        for (state, note), names in notes.items()
    ]
    return "\n".join([f"\n{studies[0]['dataset']}: {metric_title(metric)}", align(table, 2), *lines])


def format_summary(sentences: list[str], findings: list[dict[str, Any]], epilogue: str, hint: str = "") -> str:
    serious = [f"Audit, {found['kind']}: {found['message']}" for found in findings if found["serious"]]
    paragraphs = [
        " ".join(sentences),
        "The report is reports/index.html. `oyer ui` shows the runs, and `oyer serve` serves the champion.",
        *serious,
        hint,
    ]
    wrapped = [textwrap.fill(text, 110, break_on_hyphens=False, break_long_words=False) for text in paragraphs]
    return "\n" + "\n\n".join(filter(None, [*wrapped, epilogue]))
