"""The few kinds of chart that the reports use, as SVG. Text stays text, so the browser's fonts draw any script."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from oyer.evaluation.wording import score_text
from oyer.schema.cells import brief

BLUE, ORANGE, GREY = "#1f5f8b", "#c8641e", "#8a8f98"
MOST_LABEL = 200
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "oyer",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-9, 12),
    "axes.prop_cycle": f"cycler(color={[BLUE, ORANGE, GREY]})",
    "legend.frameon": False,
}


@dataclass
class Chart:
    """A `wide` chart has too many cells for a narrow column."""

    title: str
    caption: str = ""
    wide: bool = False
    svg: str = ""

    @contextmanager
    def axes(self, height: float = 3.2, **labels: Any) -> Iterator[Any]:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
            figure = Figure((9.6 if self.wide else 4.8, height))
            axes = figure.subplots()
            yield axes
            axes.set(**labels)
            figure.tight_layout(pad=0.6)
            figure.set_layout_engine(None)
            text = io.StringIO()
            figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
        self.svg = text.getvalue()


def wrapped(label: object, width: int = 24) -> str:
    """On as many lines as it needs, broken after a space, an underscore or a plus."""
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(label))[:MOST_LABEL]
    return "\n".join(line.strip() for line in re.findall(rf".{{1,{width}}}$|.{{1,{width}}}[ _+]|.{{{width}}}", text))


def line_count(labels: Sequence[str]) -> int:
    return max((label.count("\n") + 1 for label in labels), default=1)


def bars(chart: Chart, labels: Sequence[object], values: Sequence[float], xlabel: str) -> Chart:
    names = [wrapped(label, 28) for label in labels]
    height = 0.8 + (0.07 + 0.15 * line_count(names)) * len(names)
    with chart.axes(height, xlabel=wrapped(xlabel, 40), ylim=(len(names) - 0.4, -0.6)) as axes:
        axes.barh(range(len(names)), values, color=BLUE)
        axes.set_yticks(range(len(names)), names)
        axes.locator_params(axis="x", nbins=4)
    return chart


def lines(
    chart: Chart, table: pd.DataFrame, x: str, ys: Sequence[str], *, diagonal: bool = False, **labels: Any
) -> Chart:
    names: dict[str, Any] = {"xlabel": x.replace("_", " "), "ylabel": ys[0].replace("_", " ")}
    with chart.axes(**names | labels) as axes:
        if diagonal:
            ends = [table[[x, *ys]].min(axis=None), table[[x, *ys]].max(axis=None)]
            axes.plot(ends, ends, color=GREY, linestyle=":")
        for y in ys:
            axes.plot(table[x], table[y], marker="o" if len(table) <= 12 else None, markersize=4, label=y)
        axes.locator_params(nbins=6)
        if len(ys) > 1:
            axes.legend()
    return chart


def heat_map(
    chart: Chart, table: pd.DataFrame, cell: Callable[[float], str], shade: pd.DataFrame | None = None
) -> Chart:
    """Darker is higher, by `shade` if it is given. A gap is left blank."""
    rows, columns = table.shape
    chart.wide = columns > 7
    values = table.to_numpy(dtype=float)
    depth = values if shade is None else shade.to_numpy(dtype=float)
    depth = (depth - np.nanmin(depth)) / (np.nanmax(depth) - np.nanmin(depth) or 1)
    names, sides = [wrapped(name, 30) for name in table.columns], [wrapped(name, 22) for name in table.index]
    longest = max(len(line) for name in names for line in name.split("\n"))
    slanted = longest * columns > (100 if chart.wide else 34)
    height = 0.9 + rows * max(0.26 if rows > 10 else 0.42, 0.16 * line_count(sides)) + slanted * 0.05 * longest
    with chart.axes(
        height, xlabel=wrapped(table.columns.name or "", 40), ylabel=wrapped(table.index.name or "", int(7 * height))
    ) as axes:
        axes.pcolormesh(
            np.ma.masked_invalid(depth), cmap="Blues", vmin=-0.15, vmax=1.1, edgecolors="white", linewidth=0.5
        )
        axes.set_xticks(
            np.arange(columns) + 0.5,
            names,
            **({"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}),
        )
        axes.set_yticks(np.arange(rows) + 0.5, sides)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        for row, column in zip(*np.nonzero(np.isfinite(values)), strict=True):
            colour = "white" if depth[row, column] > 0.55 else "black"
            text = cell(values[row, column])
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8, in_layout=False)
    return chart


def score_map(chart: Chart, scores: pd.DataFrame, metric: str) -> Chart:
    """Darker is better."""
    return heat_map(chart, scores, lambda score: score_text(metric, score))


def settings_map(chart: Chart, trials: pd.DataFrame, names: Sequence[str], metric: str, how: str = "max") -> Chart:
    """Scores over one or two settings, with numbers in a few ranges. `trials` has a column for each, and `score`."""
    keys = []
    for name in names:
        values = trials[name]
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > 1:
            groups = values.groupby(
                pd.qcut(values.rank(method="dense"), min(4, values.nunique()), labels=False, duplicates="drop")
            )
            low = groups.transform("min")
            first, last = (end.map(lambda value: brief(value, 3)) for end in (low, groups.transform("max")))
            labels = first.where(first == last, first + "\N{EN DASH}" + last)
            values = labels.astype(pd.CategoricalDtype(labels[low.dropna().sort_values().index].unique())).rename(name)
        keys.append(values)
    scores = trials["score"].groupby(keys, observed=True).agg(how)
    table = scores.unstack(0) if len(names) > 1 else scores.to_frame("").T
    return score_map(chart, table, metric)
