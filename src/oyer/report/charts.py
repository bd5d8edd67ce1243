"""The few kinds of chart that the reports use, as SVG. Text stays text, so the browser's fonts draw any script."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#1f5f8b", "#c8641e", "#8a8f98"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "oyer",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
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


def short(label: object, width: int = 24) -> str:
    text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", str(label))
    return text if len(text) <= width else text[: width - 1] + "…"


def bars(chart: Chart, labels: Sequence[object], values: Sequence[float], xlabel: str) -> Chart:
    with chart.axes(0.8 + 0.22 * len(labels), xlabel=xlabel, ylim=(len(labels) - 0.4, -0.6)) as axes:
        axes.barh(range(len(labels)), values, color=[BLUE if value >= 0 else ORANGE for value in values])
        axes.set_yticks(range(len(labels)), [short(label, 28) for label in labels])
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


def heat_map(chart: Chart, table: pd.DataFrame, cell: str = "{:.3f}", shade: pd.DataFrame | None = None) -> Chart:
    """Darker is higher, by `shade` if it is given. A gap is left blank."""
    rows, columns = table.shape
    chart.wide = columns > 7
    values = table.to_numpy(dtype=float)
    depth = values if shade is None else shade.to_numpy(dtype=float)
    depth = (depth - np.nanmin(depth)) / (np.nanmax(depth) - np.nanmin(depth) or 1)
    names = [short(name, 18) for name in table.columns]
    slanted = max(map(len, names)) * columns > (100 if chart.wide else 34)
    height = 0.9 + rows * (0.26 if rows > 10 else 0.42) + slanted * 0.05 * max(map(len, names))
    with chart.axes(
        height, xlabel=short(table.columns.name or "", 40), ylabel=short(table.index.name or "", 40)
    ) as axes:
        axes.pcolormesh(
            np.ma.masked_invalid(depth), cmap="Blues", vmin=-0.15, vmax=1.1, edgecolors="white", linewidth=0.5
        )
        axes.set_xticks(
            np.arange(columns) + 0.5,
            names,
            **({"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}),
        )
        axes.set_yticks(np.arange(rows) + 0.5, [short(name, 22) for name in table.index])
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        for row, column in zip(*np.nonzero(np.isfinite(values)), strict=True):
            colour = "white" if depth[row, column] > 0.55 else "black"
            text = cell.format(values[row, column])
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8, in_layout=False)
    return chart


def score_format(scores: pd.DataFrame) -> str:
    return "{:.3f}" if scores.abs().max(axis=None) < 10 else "{:.3g}"


def settings_map(chart: Chart, trials: pd.DataFrame, names: Sequence[str], how: str = "max") -> Chart:
    """Scores over one or two settings, with numbers in a few ranges. `trials` has a column for each, and `score`."""
    keys = []
    for name in names:
        values = trials[name]
        if pd.api.types.is_numeric_dtype(values) and values.nunique() > 1:
            groups = values.groupby(
                pd.qcut(values.rank(method="dense"), min(4, values.nunique()), labels=False, duplicates="drop")
            )
            low, high = groups.transform("min"), groups.transform("max")
            labels = low.map("{:.3g}".format).where(
                low == high, low.map("{:.3g}".format) + "\N{EN DASH}" + high.map("{:.3g}".format)
            )
            values = labels.astype(pd.CategoricalDtype(labels[low.dropna().sort_values().index].unique())).rename(name)
        keys.append(values)
    scores = trials["score"].groupby(keys, observed=True).agg(how)
    table = scores.unstack(0) if len(names) > 1 else scores.to_frame("").T
    return heat_map(chart, table, score_format(table))
