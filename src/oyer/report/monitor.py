"""What the monitor found, in plain words and as a page."""

from typing import Any

from oyer.errors import listing
from oyer.evaluation.wording import interval_text, metric_title, score_text
from oyer.report.page import render

NOTABLE_SHARE = 0.02


def monitor_sentences(content: dict[str, Any]) -> list[str]:
    metric, moved = content["metric"], [row["column"] for row in content["drift"]]
    found = [f"{'Alarm' if content['alarm'] else 'No alarm'} on {content['rows']:,} rows."]
    found.append(f"These columns have moved: {listing(moved)}." if moved else "No column has moved beyond chance.")
    if content["answers"]["moved"]:
        found.append("The champion's answers have moved.")
    for version, own in content["versions"].items():
        found.append(
            f"The {metric_title(metric)} of version {version} is {score_text(metric, own['score'])} "
            f"(95% interval {interval_text(metric, (own['low'], own['high']))}), against "
            f"{score_text(metric, own['at_release'])} at release{': it has become worse' if own['fell'] else ''}."
        )
    found += [] if content["versions"] else ["The rows have no labels, so there is no score."]
    for key, words in {"new_categories": "new categories", "gaps": "more gaps than before"}.items():
        rises = {row["column"]: (row[key] or 0) - row.get(f"{key}_before", 0) for row in content["columns"]}
        if names := [name for name, rise in rises.items() if rise >= NOTABLE_SHARE]:
            found.append(f"There are {words} in {listing(names)}.")
    return found


def render_monitor(title: str, content: dict[str, Any]) -> str:
    return render("monitor.html", title=title, sentences=monitor_sentences(content), **content)
