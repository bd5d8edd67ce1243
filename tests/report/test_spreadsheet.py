import pandas as pd

from oyer.report.spreadsheet import as_text

FORMULAS = [
    "=1+1",
    "=A1",
    "@SUM(A1)",
    "+cmd|' /C calc'!A0",
    "-2*3",
    "=$A$1",
    '="a"&"b"',
    "+A1",
    "-A1",
    "\t=NOW()",
    "=x",
]
PLAIN = ["-1", "+ve", "<=50K", "-1e-05", "a(b)", "=50K", "-", "+3.5%"]


def test_a_formula_stays_text_and_other_labels_stay_as_typed():
    found = as_text(pd.DataFrame({"=A1": FORMULAS + PLAIN}))
    assert found["'=A1"].tolist() == [f"'{cell}" for cell in FORMULAS] + PLAIN
