"""What the pages say, for each sort of task."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from support import QUICK, planned, read, run_stages, table

from oyer.project.scaffold import write_project


def reported(folder, frame, settings=(), **choices):
    """The text of the report and of the mistakes, and the details behind them."""
    write_project(folder, planned(frame, out=folder, settings=QUICK | dict(settings), name="own", **choices).files)
    run_stages(folder)
    pages = ((folder / "reports" / name).read_text().replace("<wbr>", "") for name in ("index.html", "mistakes.html"))
    texts = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", page.partition("<body>")[2])).split()) for page in pages)
    return *texts, read(folder / "reports/evaluation.json")


def test_a_winner_that_is_no_better_than_the_baseline_says_so_first_with_what_was_left_out(tmp_path, capsys):
    frame = table(200)[["age", "size"]].assign(label=lambda rows: np.where(rows["size"] > 0, "yes", "no"))
    page = reported(tmp_path, frame, kind=[("size", "identifier")])[0]
    summary = " ".join(capsys.readouterr().out.split("\n\n")[2].split())
    assert summary.startswith("No model is shown to be better than the baseline")
    assert "No model saw 'size'" in summary
    assert page.startswith("own: predicting label No model is shown to be better")
    assert "The test set is too small" in page


def test_the_first_screen_the_rivals_and_the_words_of_two_classes_and_no_rare_word(tmp_path):
    frame = table(900)
    frame.loc[:3, ["note", "label"]] = [[f"zebedee zebedee number{row} bad", "yes"] for row in range(4)]
    page, mistakes, details = reported(tmp_path, frame, {"tune.feature_sets": ["bow", "bow+misc"], "tune.trials": 1})
    first = page.partition("All models")[0]
    assert first.startswith("own: predicting label own predicts whether 'label' is 'yes' or 'no', from ")
    for said in ("test rows is 0.", "95% interval", "C 1", "misc is the columns of numbers"):
        assert said in first
    assert re.search(r"logistic_regression on bow 0\.\d+ higher \(95% interval [^)]*\), a real lead", first)
    strongest = {row["towards"]: row["word"] for row in reversed(details["words"])}
    assert strongest == {"yes": "good", "no": "bad"}
    assert {row["column"] for row in details["columns"][:2]} == {"size", "note"}
    assert (details["subgroups"][0]["column"], "size: " in mistakes, "size: " in page) == ("size", True, False)
    assert "Subgroups By size" in page
    stored = [*tmp_path.glob("mlruns/**/*.*"), *tmp_path.glob("reports/figures/*"), tmp_path / "mlflow.db"]
    assert not [path for path in stored if path.is_file() and b"zebedee" in path.read_bytes()]


def test_many_classes_show_their_commonest_confusions_and_curves_that_agree_with_the_scores(tmp_path):
    frame = table(1500).assign(label=lambda rows: "class " + pd.qcut(rows["size"], 20, labels=False).astype(str))
    frame["size"] += np.random.default_rng(0).normal(0, 0.1, 1500)
    page, _, details = reported(tmp_path, frame, {"tune.trials": 1})
    scores, curve = read(tmp_path / "reports/metrics.json")["test"], pd.DataFrame(details["plots"]["roc"])
    assert f"of the {round(300 * (1 - scores['accuracy']))} mistakes" in page
    assert "The 15 worst classes" in page
    area = np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"])
    assert area == pytest.approx(scores["roc_auc"], abs=0.005)


@pytest.mark.parametrize(("unit", "error"), [(3000, r"\d\d,\d{3} "), (1e-6, r"0\.0000\d+ ")])
def test_a_regression_has_positive_errors_in_its_unit_and_honest_names(tmp_path, unit, error):
    frame = table(300, "regression").assign(label=lambda rows: rows["label"] * unit)
    page = reported(tmp_path, frame, {"tune.trials": 1})[0]
    assert re.search(f"mean absolute error on 60 test rows is {error}", page)
    assert not re.search(r"\de[-+]\d|logistic|neg_", page)
    assert "ridge_regression on misc" in page
    assert "for all 60 test rows" in page
    assert re.search(r"day above 202\d-\d\d-\d\d ", page)


def test_the_mistakes_of_many_labels_are_those_missed_and_extra(tmp_path):
    _, mistakes, details = reported(tmp_path, table(300, "multilabel"), {"tune.trials": 1}, task="multilabel")
    assert "Missed labels Extra labels" in mistakes
    for row in details["mistakes"]:
        actual, predicted, missed, extra = (
            set((row[key] or "").split(";")) - {""} for key in ("actual", "predicted", "missed", "extra")
        )
        assert (missed, extra) == (actual - predicted, predicted - actual) != (set(), set())
    assert details["mistakes"]
