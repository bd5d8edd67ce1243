"""Write the measured runs into docs/benchmarks.md as a table, and draw accuracy against time."""

import pandas as pd
from matplotlib.figure import Figure
from pages import DOCS, RESULTS, write_table

NAMES = {"oyer": "Oyer", "autogluon": "AutoGluon", "flaml": "FLAML", "plain": "Plain script (extrapolated)"}
COLOURS = {"oyer": "#1f5f8b", "autogluon": "#c8641e", "flaml": "#5d8a3a"}


def shown(value, form):
    return "" if pd.isna(value) else form.format(value)


def bailey_table(runs):
    rows = []
    for (dataset, system, budget), found in runs.groupby(["dataset", "system", "budget"], sort=False):
        accuracy = 100 * found["accuracy"]
        rows.append(
            [
                dataset,
                NAMES[system],
                budget if budget == "default" else f"{budget} s",
                shown(found["seconds"].mean(), "{:,.0f} s"),
                shown(found["search_seconds"].mean(), "{:.0f} s"),
                shown(found["peak_gb"].mean(), "{:.2f} GB") if system != "plain" else "",
                shown(accuracy.mean(), "{:.2f}%"),
                ", ".join(f"{value:.1f}" for value in accuracy.dropna()),
            ]
        )
    return ["Data", "System", "Budget", "Wall", "Of it, search", "Peak memory", "Test accuracy", "By seed"], rows


def plot(runs):
    figure = Figure((9, 3.6), layout="constrained")
    for axes, (dataset, found) in zip(figure.subplots(1, 2), runs.groupby("dataset"), strict=False):
        for system, colour in COLOURS.items():
            own = found[found["system"] == system]
            if len(own):
                means = own.groupby("budget")[["seconds", "accuracy"]].mean().sort_values("seconds")
                axes.plot(own["seconds"], 100 * own["accuracy"], ".", color=colour, alpha=0.35)
                axes.plot(means["seconds"], 100 * means["accuracy"], "o-", color=colour, label=NAMES[system])
        axes.set(title=dataset, xlabel="wall time (s)", ylabel="test accuracy (%)", xlim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(DOCS / "accuracy-against-time.png", dpi=110)


def summarise():
    runs = pd.read_csv(RESULTS / "runs.csv", dtype={"budget": str})
    order = {"system": list(NAMES).index, "budget": lambda budget: 0 if budget == "default" else int(budget)}
    runs = runs.sort_values(
        ["dataset", "system", "budget", "seed"], key=lambda c: c.map(order[c.name]) if c.name in order else c
    )
    write_table("benchmarks.md", "bailey", *bailey_table(runs))
    plot(runs)


if __name__ == "__main__":
    summarise()
