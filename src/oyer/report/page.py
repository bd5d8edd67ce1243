"""Reports as single HTML files that need no network and run no script."""

import base64
from typing import Any

import jinja2

from oyer.evaluation import wording
from oyer.report.charts import Chart
from oyer.report.settings import ReportSettings
from oyer.report.summary import Summary, settings_text
from oyer.storage import package_path


def _cells(rows: list[dict[str, Any]], *names: str) -> list[list[str | int]]:
    return [
        [row[name] if isinstance(row[name], str | int) else wording.number(row[name]) for name in names] for row in rows
    ]


def render(template: str, **content: Any) -> str:
    loader = jinja2.FileSystemLoader(package_path("report"))
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.add_extension("jinja2.ext.do")
    environment.filters["number"] = wording.number
    environment.filters["settings"] = settings_text
    environment.globals |= {"wording": wording}
    environment.filters["cells"] = _cells
    environment.filters["image"] = lambda svg: "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
    return environment.get_template(template).render(content)


def render_page(template: str, summary: Summary, figures: dict[str, Chart], settings: ReportSettings) -> str:
    title = settings.title or f"{summary.about.title}: predicting {summary.task.target}"
    return render(template, title=title, summary=summary, figures=figures, settings=settings, **vars(summary))
