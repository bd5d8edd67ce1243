"""A user's own file, through an installed wheel, the Python API and the browser."""

import re
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from servers import server, variables
from sklearn.datasets import load_diabetes
from support import ask, read, records, shell, table

import oyer
from oyer.cli import main
from oyer.errors import UserError
from oyer.project.scaffold import write_project
from oyer.readers import delimited

MARKUP = "<img src=x onerror=alert(1)>$a_$"
QUICK = [
    "--set",
    "tune.families=[logistic_regression,gradient_boosting]",
    "--set",
    "tune.trials=4",
    "--set",
    "tune.folds=3",
]
QUICK += ["--set", "tune.feature_sets=[misc,bow+misc]"]
# Pairs of text labels in a chart that overlap, and labels that pass its edge.
CHART_FAULTS = """() => {
  const frame = document.documentElement.getBoundingClientRect(), faults = [];
  const texts = [...document.querySelectorAll('text')].filter(t => t.textContent.trim());
  const isSlanted = t => /rotate\\(-?(40|320)/.test(t.getAttribute('transform'));
  const boxes = texts.map(t => [t, t.getBoundingClientRect(), isSlanted(t)]);
  boxes.forEach(([text, a, slanted], i) => {
    if (a.left < -1 || a.top < -1 || a.right > frame.right + 1 || a.bottom > frame.bottom + 1)
      faults.push(text.textContent);
    for (const [other, b, also] of boxes.slice(0, i))
      if (!slanted && !also && a.left + 1 < b.right && b.left + 1 < a.right
          && a.top + 3 < b.bottom && b.top + 3 < a.bottom)
        faults.push(text.textContent + ' / ' + other.textContent);
  });
  return texts.length ? faults : ['blank'];
}"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel's `oyer` in a venv of its own, which borrows this one's libraries; and a PATH that lacks both."""
    folder = tmp_path_factory.mktemp("installed")
    shell("uv", "build", "--wheel", "--quiet", "--out-dir", folder, Path(__file__).parents[2])
    shell(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    shell("uv", "pip", "install", "--quiet", "--no-deps", "--python", folder / "venv", next(folder.glob("*.whl")))
    (next(folder.glob("venv/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for command in ("uvicorn", "dvc"):
        script = Path(sysconfig.get_path("scripts"), command).read_text()
        (folder / "venv/bin" / command).write_text(script)
        (folder / "venv/bin" / command).chmod(0o755)
    return folder / "venv/bin/oyer", variables(PATH=f"{Path(shutil.which('git')).parent}:/usr/bin:/bin")


@pytest.fixture(scope="module")
def churn(tmp_path_factory, installed):
    folder, frame = tmp_path_factory.mktemp("user"), table(400)
    frame = frame.assign(CustomerId=np.arange(400) * 7 + 1000, refund=np.where(frame["label"] == "yes", 9.5, 0))
    frame["label"] = frame["label"].replace({"yes": MARKUP, "no": "<=50K"})
    frame = frame.rename(columns={"colour": "<b>colour</b>"}).assign(note=frame["note"] + " <script>alert(2)</script>")
    frame.loc[:9, "refund"] = 9.5 - frame["refund"][:10]
    frame.to_csv(folder / "churn.csv", index=False, sep=";", decimal=",")
    command = [installed[0], "run", "churn.csv", "--target", "Label", "--eval", "new.csv", "--out", "churn", *QUICK]
    frame[:30].drop(columns="label").iloc[:, ::-1].assign(extra=1).to_csv(folder / "new.csv", index=False)
    return folder / "churn", frame, shell(*command, cwd=folder, env=installed[1])


def test_a_file_becomes_a_complete_project_that_keeps_the_data_out_of_git(churn):
    project, _, output = churn
    assert "identifier, becomes example_id" in output
    tracked = set(shell("git", "ls-files", cwd=project).split())
    assert tracked >= {"params.yaml", "dataset.yaml", "dvc.yaml", "dvc.lock", "MLproject", "data/source.dvc"}
    assert not [name for name in tracked if name.endswith((".csv", ".parquet", ".html"))]
    assert shell("git", "status", "--porcelain", cwd=project) == ""


def test_the_audit_names_the_leak_with_the_score_without_it(churn):
    (leak,) = [found for found in read(churn[0] / "reports/audit.json") if found["kind"] == "leak"]
    assert leak["column"] == "refund"
    assert leak["score_without"] < 0.9 < read(churn[0] / "reports/metrics.json")["cv"]["accuracy"]
    assert 'drop.columns to ["refund"]' in " ".join(churn[2].split())


def test_the_server_the_command_and_python_agree_with_the_eval_file(churn, installed, tmp_path):
    project, frame, _ = churn
    expected = pd.read_csv(project / "predictions/eval-probabilities.csv")
    assert expected["example_id"].tolist() == frame["CustomerId"][:30].tolist()
    assert set(expected["label"]) == {MARKUP, "<=50K"}
    frame[:30].to_excel(tmp_path / "rows.xlsx", index=False)
    shell(installed[0], "predict", tmp_path / "rows.xlsx", "--out", tmp_path / "out.csv", cwd=project, env=installed[1])
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), expected)
    pd.testing.assert_frame_equal(oyer.load(project).predictor.predict(frame[:30]), expected.iloc[:, 1:])
    with server(installed[0], "serve", cwd=project, env=installed[1]) as (address, _):
        pd.testing.assert_frame_equal(ask(address, json=records(frame[:30])), expected.iloc[:, 1:])
    frame.drop(columns="refund").to_csv(tmp_path / "short.csv")
    assert "no column 'refund'" in shell(
        "oyer", "predict", tmp_path / "short.csv", "--out", tmp_path / "out.csv", cwd=project, code=2
    )
    assert len(pd.read_csv(tmp_path / "out.csv")) == 30


def test_the_report_reads_wide_and_narrow_and_markup_stays_text(churn, page):
    page.goto((churn[0] / "reports/index.html").as_uri())
    assert page.locator("script, b, img:not([src^='data:'])").count() == 0
    assert MARKUP in page.inner_text("body")
    assert page.locator(".serious").first.inner_text().startswith("Audit, leak. 'refund'")
    for width in (1400, 375):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.querySelectorAll('td')].every(td => td.scrollWidth <= td.clientWidth + 1)")
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.height > 50)")
    figures = sorted((churn[0] / "reports/figures").glob("*.svg"))
    assert len(figures) == page.locator("img").count() >= 10
    for figure in figures:
        page.goto(figure.as_uri())
        assert page.evaluate(CHART_FAULTS) == [], figure.name


def test_dvc_repro_follows_edits_to_the_data_and_the_settings(churn, tmp_path):
    project = shutil.copytree(churn[0], tmp_path / "moved")
    source = project / "data/source/churn.csv"
    source.write_text("".join(source.read_text().splitlines(keepends=True)[:301]))
    (project / "dataset.yaml").write_text(
        (project / "dataset.yaml").read_text().replace("refund: number", "refund: ignored")
    )
    assert "needs 'refund', which the project has dropped" in shell("dvc", "repro", cwd=project)
    assert sum(read(project / "reports/metrics.json")["rows"].values()) == 300 + 30


def test_a_foreign_folder_and_the_users_edits_are_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "Oyer did not make it" in shell("oyer", "run", "a.csv", "--target", "x", "--out", tmp_path, code=2)
    out = tmp_path / "out"
    write_project(out, {"a": "1", "b": "1"})
    (out / "a").write_text("edited")
    assert write_project(out, {"a": "1", "b": "2"}) == ["a"]
    with pytest.raises(UserError, match="You have edited 'a'"):
        write_project(out, {"a": "2", "b": "3"})
    assert [(out / name).read_text() for name in "ab"] == ["edited", "2"]


def test_python_fits_a_regression_that_beats_the_mean_and_serves(tmp_path):
    frame = load_diabetes(as_frame=True).frame
    result = oyer.fit(
        frame,
        "target",
        out=tmp_path / "diabetes",
        settings={"tune.trials": 1, "tune.families": ["logistic_regression", "kernel_ridge"], "tune.folds": 3},
    )
    scores = result.leaderboard.set_index("family")["test"]
    assert result.metrics["metric"] == "neg_mean_absolute_error"
    assert scores.iloc[0] > scores["baseline"] + 10
    with server("oyer", "serve", cwd=result.folder) as (address, _):
        np.testing.assert_allclose(
            ask(address, json=records(frame[:5]))["label"], result.predictor.predict(frame[:5])["label"]
        )


def test_no_documented_step_commits_rows_and_dvc_has_nothing_left_to_do(churn, tmp_path):
    project = shutil.copytree(churn[0], tmp_path / "copy")
    assert re.findall(r"Running stage '(\w+)'", shell("dvc", "repro", cwd=project)) == ["watch"]
    shutil.copy(churn[0].parent / "new.csv", project)
    for name in ("answers.csv", "my [own] answers"):
        assert main(["predict", str(project / "new.csv"), "--out", str(project / name), "--project", str(project)]) == 0
    shell("git", "add", "--all", cwd=project)
    assert shell("git", "status", "--porcelain", cwd=project) == ""


def test_a_run_reads_its_file_once_and_a_dry_run_checks_the_settings(tmp_path, monkeypatch, capsys):
    table().to_csv(tmp_path / "rows.csv", index=False)
    command, opened, real = (
        ["run", str(tmp_path / "rows.csv"), "--target", "label", "--out", str(tmp_path / "p")],
        [],
        delimited.read,
    )
    assert main([*command, "--dry-run", "--set", "tune.families=[svn]"]) == 2
    assert "no model family 'svn'" in capsys.readouterr().err
    monkeypatch.setattr(delimited, "read", lambda *given: opened.append(given) or real(*given))
    assert main([*command, *QUICK, "--set", "tune.trials=1"]) == 0
    assert (len(opened), read(tmp_path / "p/reports/metrics.json")["dataset"]) == (1, "p")


def test_the_manuals_plugin_is_trained_and_served_and_optunas_dashboard_opens_its_studies(tmp_path):
    source = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/plugins.md").read_text(), re.DOTALL)[
        1
    ]
    assert source.count("\n") < 30
    (tmp_path / "mine.py").write_text(source)
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"debt": random.lognormal(9, 1, 300), "income": random.lognormal(10, 1, 300)}).round(2)
    frame.assign(default=(frame["debt"] > 0.4 * frame["income"]) * 1).to_csv(tmp_path / "loans.csv", index=False)
    settings = [
        "--set",
        "plugins=[mine.py]",
        "--set",
        "tune.families=[lda]",
        "--set",
        "tune.trials=2",
        "--metric",
        "mcc",
    ]
    shell("oyer", "run", "loans.csv", "--target", "default", "--out", "loans", *settings, cwd=tmp_path)
    metrics = read(tmp_path / "loans/reports/metrics.json")
    assert (metrics["winner"]["family"], metrics["test"]["mcc"] > 0.8) == ("lda", True)
    expected = oyer.load(tmp_path / "loans").predictor.predict(frame[:9])
    for path in (tmp_path / "mine.py", tmp_path / "loans/plugins/mine.py"):
        path.unlink()
    with server("oyer", "serve", cwd=tmp_path / "loans") as (address, _):
        pd.testing.assert_frame_equal(ask(address, json=records(frame[:9])), expected)
    with server("optuna-dashboard", "models/optuna.log", cwd=tmp_path / "loans", path="api/meta") as (address, _):
        (study,) = requests.get(f"{address}/api/studies", timeout=30).json()["study_summaries"]
    assert study["study_name"] == "lda on misc"
