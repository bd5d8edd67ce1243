"""Measured rows in a CSV file under results/, and the tables in the docs that show them."""

import re
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parent.parent / "docs"


def recorded(name):
    """The rows so far, as text."""
    path = RESULTS / f"{name}.csv"
    return pd.read_csv(path, dtype=str, keep_default_na=False) if path.exists() else pd.DataFrame()


def record(name, cells, run, only=""):
    """Call `run` for each cell that matches `only` and is not recorded yet. A cell is a dict, and so is a result."""
    for cell in cells:
        key, rows = [str(value) for value in cell.values()], recorded(name)
        if re.search(only, ",".join(key)) and key not in rows.reindex(columns=list(cell)).to_numpy().tolist():
            row = cell | {field: f"{value:.6g}" for field, value in run(**cell).items()}
            rows = pd.concat([recorded(name), pd.DataFrame([row]).astype(str)])
            rows.to_csv(RESULTS / f"{name}.csv", index=False)
            print(row, flush=True)


def write_table(page, name, header, rows):
    """Replace what stands between the page's `<!-- name -->` and the next `<!-- end -->`."""
    table = "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows])
    before, start, rest = (DOCS / page).read_text().partition(f"<!-- {name} -->\n")
    (DOCS / page).write_text(f"{before}{start}{table}\n{rest[rest.index('<!-- end -->') :]}")
    print(table)
