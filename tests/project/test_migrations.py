"""A project that the first release made, by its own code from this repository's history."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from servers import variables
from support import client_of, read, runs_of, shell, table

import oyer
from oyer.cli import main

FORMAT_1 = "813d014"
QUICK = [
    "--set",
    "tune.families=[logistic_regression]",
    "--set",
    "tune.trials=1",
    "--set",
    "tune.feature_sets=[tfidf+misc]",
]
COMMAND = ["run", "rows.csv", "--target", "label", "--eval", "new.csv", "--out", "old", *QUICK]


def test_a_format_1_project_goes_on_with_its_answers_versions_and_test_rows(tmp_path, monkeypatch, capsys):
    archive = subprocess.run(["git", "archive", FORMAT_1, "src"], cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("This checkout lacks the first release's commit")
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    (launcher := tmp_path / "bin/oyer").parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P -m oyer "$@"\n')
    launcher.chmod(0o755)
    table(300).to_csv(tmp_path / "rows.csv", index=False)
    table(20, seed=1).to_csv(tmp_path / "new.csv", index=False)
    shell(launcher, *COMMAND, cwd=tmp_path, env=variables(PYTHONPATH=str(tmp_path / "src")))
    project = tmp_path / "old"
    assert read(project / "registry/run.json")["format"] == 1
    answers, metrics = (
        pd.read_csv(project / "predictions/eval-probabilities.csv"),
        read(project / "reports/metrics.json"),
    )
    test, runs = (
        pd.read_parquet(project / "data/clean/test.parquet"),
        {r.info.run_id for r in runs_of(client_of(project), "rows")},
    )

    monkeypatch.chdir(tmp_path)
    assert (
        main(["lineage", "--project", "old"])
        == main(["predict", "new.csv", "--out", "out.csv", "--project", "old"])
        == 0
    )
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), answers)
    assert oyer.load(project).metrics == metrics
    with pytest.raises(oyer.UserError, match="is another model"):
        oyer.fit("rows.csv", "colour", out=project)

    assert "version 2 is the @challenger" in shell("dvc", "repro", cwd=project)
    pd.testing.assert_frame_equal(pd.read_csv(project / "predictions/eval-probabilities.csv"), answers)
    assert pd.read_parquet(project / "data/clean/test.parquet")["example_id"].equals(test["example_id"])
    assert runs < {run.info.run_id for run in runs_of(client_of(project), "rows")}

    (project / "params.yaml").write_text((project / "params.yaml").read_text().replace("title: null", "title: Mine"))
    table(400).to_csv(tmp_path / "rows.csv", index=False)
    assert main(COMMAND) == 0
    assert "Keeping your edits to 'params.yaml'" in capsys.readouterr().out
    assert read(project / "registry/run.json")["model"] == "rows"
