"""The commands of docs/shipping.md, on a synthetic churn table; and what the report and the store then show."""

import io
import re
import shlex
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from servers import server
from support import ask, client_of, read, records, runs_of, shell

import oyer
from oyer.cli import main

QUICK = ["--set", "tune.trials=1", "--set", "tune.folds=3", "--set", "tune.families=[gradient_boosting,decision_tree]"]


def customers(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": random.lognormal(8, 0.6, rows).round(2),
            "age": random.integers(18, 80, rows),
            "visits": random.normal(size=rows).round(3),
            "balance": random.normal(size=rows).round(3),
            "region": random.choice(["north", "south"], rows),
            "agent": [f"agent {name}" for name in random.choice(["ann", "bo", "cy"], rows)],
            "value": random.integers(1, 4, rows),
        }
    )
    frame["visits"] += 0.05 * (frame["age"] - 48) - 0.3 * frame["visits"]
    signal = 3 * (np.log(frame["debt"]) - 8) + frame["balance"]
    odds = np.where(frame["region"] == "north", signal, signal / 5) - 1.2
    frame.loc[::400, "agent"] = [f"zebedee{seed}x{row}" for row in frame.index[::400]]
    return frame.assign(left=np.where(random.random(rows) < expit(odds), "yes", "no"))


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """The project after the page's commands, and each command's exit code and output."""
    folder, ran = tmp_path_factory.mktemp("shipping"), {}
    customers(4000, 0).to_csv(folder / "customers.csv", index=False)
    customers(300, 1).drop(columns="left").to_csv(folder / "new.csv", index=False)
    customers(1500, 2).to_csv(folder / "february.csv", index=False)
    page = (Path(__file__).parents[2] / "docs/shipping.md").read_text()
    for command in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).replace("\\\n", "").splitlines():
        arguments = shlex.split(command)[1:]
        with chdir(folder), redirect_stdout(io.StringIO()) as output:
            ran[command] = main(arguments + QUICK * (arguments[0] == "run")), output.getvalue()
    return folder / "churn", ran


def test_every_command_of_the_page_works(shipped):
    project, ran = shipped
    assert [code for code, _ in ran.values()] == [0] * len(ran) != []
    answers = pd.read_csv(project.parent / "answers.csv")
    assert list(answers)[-2:] == ["reason_3", "effect_3"]
    assert answers["reason_1"].mode()[0] == "debt"
    assert read(project / "reports/metrics.json")["metric"] == "neg_cost"
    assert "cut on the probability of yes" in (project / "reports/figures/test_cost.svg").read_text()


def test_the_answer_files_give_the_weighted_scores_as_repeated_rows_would(shipped):
    project, _ = shipped
    metrics = read(project / "reports/metrics.json")
    rows = pd.read_csv(project / "predictions/test.csv")
    rows = rows.loc[rows.index.repeat(pd.read_parquet(project / "data/clean/test.parquet")["value"].astype(int))]
    costs = (rows["truth"] != rows["label"]) * np.where(rows["truth"] == "yes", 5, 1)
    assert -costs.mean() == pytest.approx(metrics["test"]["neg_cost"])
    assert len(pd.read_csv(project / "predictions/out-of-fold.csv")) == metrics["rows"]["train"]


def test_a_gap_between_subgroups_is_a_finding_and_numbers_come_in_bands(shipped):
    project, _ = shipped
    (finding,) = [found for found in read(project / "reports/audit.json") if found["kind"] == "subgroup"]
    assert (finding["column"], "ROC AUC" in finding["message"], finding["serious"]) == ("region", True, True)
    ages = [row["level"] for row in read(project / "reports/evaluation.json")["subgroups"] if row["column"] == "age"]
    assert (len(ages), ages[0].startswith("18 to ")) == (4, True)
    with pytest.raises(oyer.UserError, match="Did you mean 'region'"):
        oyer.fit(customers(50, 0), "left", subgroups=["regoin"])


def test_the_card_says_which_fit_was_scored_and_no_rare_category_leaves_the_data(shipped):
    project, _ = shipped
    client = client_of(project)
    first, champion = client.get_model_version("churn", "1"), client.get_model_version_by_alias("churn", "champion")
    assert first.description.startswith("churn predicts whether 'left' is 'yes' or 'no'")
    assert "refitted on the test rows too" in first.description
    assert "/artifacts/index.html" in first.description
    assert champion.tags["oyer.origin"].startswith("decision_tree on misc")
    shown = [*project.glob("mlruns/**/*.*"), *project.glob("reports/figures/*"), project / "mlflow.db"]
    assert any(path.name == "index.html" for path in shown)
    assert not [
        path for path in shown if path.is_file() and (b"zebedee" in path.read_bytes() or "mistakes" in path.name)
    ]


def test_the_hand_off_folder_has_a_card_an_example_and_few_requirements(shipped):
    folder = shipped[0] / "registry/champion/model"
    assert "- debt: number" in (folder / "README.md").read_text()
    example = read(folder / "serving_input_example.json")["dataframe_split"]
    assert 2000 < dict(zip(example["columns"], example["data"][0], strict=True))["debt"] < 4000
    needed = {line.partition("==")[0].lower() for line in (folder / "requirements.txt").read_text().split()}
    assert "mlflow-skinny" in needed
    assert needed.isdisjoint({"mlflow", "scikit-learn", "lightgbm", "pyarrow", "cloudpickle"})


def test_oyer_runs_nothing_from_a_models_folder_and_serves_reasons(shipped, tmp_path):
    project = Path(shutil.copytree(shipped[0], tmp_path / "copy"))
    for path in project.glob("mlruns/**/code/**/*.py"):
        path.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    rows = customers(5, 3).drop(columns="left")
    expected = oyer.load(project).predictor.predict(rows, reasons=2)
    with server("oyer", "serve", cwd=project) as (address, _):
        pd.testing.assert_frame_equal(ask(address, json=records(rows) | {"params": {"reasons": 2}}), expected)
    assert not (tmp_path / "ran").exists()


def test_the_monitor_is_quiet_on_unchanged_rows_and_logs_each_file_once(shipped):
    project, _ = shipped
    found, client = read(project / "reports/monitor/february.json"), client_of(project)
    assert (found["rows"], found["drift"], found["alarm"], set(found["scores"])) == (1500, [], False, {"1", "2"})
    aliases = client.get_registered_model("churn").aliases
    assert oyer.monitor(project.parent / "february.csv", project, [1]) == found
    assert [run.data.params["file"] for run in runs_of(client, "churn", "monitor")].count("february") == 1
    assert client.get_registered_model("churn").aliases == aliases


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        (lambda rows: rows.assign(debt=1.35 * rows["debt"]).drop(columns="left"), {"debt"}),
        (lambda rows: rows.assign(balance=1.35 * rows["balance"]), {"balance"}),
        (lambda rows: rows.rename(columns={"visits": "balance", "balance": "visits"}), {"visits", "balance"}),
        (lambda rows: rows.rename(columns={"age": "region", "region": "age"}), {"age", "region"}),
        (lambda rows: rows.assign(left=rows["left"].sample(frac=1, random_state=0).to_numpy()), set()),
    ],
)
def test_the_monitor_catches_a_change(shipped, change, moved):
    found = oyer.monitor(change(customers(2000, 4)), shipped[0])
    assert found["alarm"]
    assert {row["column"] for row in found["drift"]} - {"age"} == moved - {"age"}


def test_an_alarm_exits_with_1_and_names_the_column(shipped, tmp_path):
    rows = customers(500, 5)
    rows.assign(debt=1.35 * rows["debt"]).to_csv(tmp_path / "march.csv", index=False)
    assert "have moved: 'debt'" in shell("oyer", "monitor", tmp_path / "march.csv", cwd=shipped[0], code=1)
