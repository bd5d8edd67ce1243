"""Read and type a synthetic CSV of a million rows, in turn with pandas.read_csv and with Oyer.

.venv/bin/python benchmarks/reading.py
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from pages import write_table

from oyer.datasets.cleaning import clean_tables
from oyer.datasets.declaration import Declaration
from oyer.datasets.reading import read_file
from oyer.project.declaring import Choices, declare
from oyer.readers.layout import Layout
from oyer.schema.number import readings
from oyer.search.plugins import Plugins

ROWS, REPEATS = 1_000_000, 5
DATES = {"ISO days": "%Y-%m-%d", "day-first days": "%d/%m/%Y", "ISO seconds": "%Y-%m-%d %H:%M:%S"}
DATES["month-first minutes"] = "%m/%d/%Y %H:%M"


def write(path, form):
    """Five numbers, one of them with gaps, two dates, two categories and a label."""
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(50, 20, ROWS).round(2) for i in range(4)} | {"n": random.integers(0, 900, ROWS)}
    columns["x0"][random.random(ROWS) < 0.05] = np.nan
    for name in ("opened", "closed"):
        columns[name] = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 3e8, ROWS), unit="s")
    for name, levels in {"region": 12, "shop": 900, "label": 2}.items():
        columns[name] = random.choice([f"{name} {level}" for level in range(levels)], ROWS)
    pd.DataFrame(columns).to_csv(path, index=False, date_format=form)


def with_pandas(path, form):
    return pd.read_csv(path, parse_dates=["opened", "closed"], date_format=form)


def with_oyer(path, form):
    """It is told only the target."""
    raw = read_file(path, Layout("label"), path.name)
    declared = Declaration(name="rows", **declare(raw, Choices("label"), Plugins()))
    return clean_tables(declared, {"train": raw}).splits["train"]


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, form in DATES.items():
            write(path := Path(folder, "rows.csv"), form)
            seconds, tables = {with_pandas: [], with_oyer: []}, {}
            for read in [*seconds] * REPEATS:
                readings.cache_clear()
                started = time.perf_counter()
                tables[read] = read(path, form)
                seconds[read].append(time.perf_counter() - started)
            pd.testing.assert_frame_equal(tables[with_oyer].iloc[:, 1:], tables[with_pandas], check_dtype=False)
            theirs, ours = map(statistics.median, seconds.values())
            rows.append([name, f"{theirs:.2f} s", f"{ours:.2f} s", f"{ours / theirs:.1f}x"])
    write_table("benchmarks.md", "reading", ["Dates", "`pandas.read_csv`", "Oyer", "Ratio"], rows)


if __name__ == "__main__":
    main()
