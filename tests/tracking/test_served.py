"""One record gets one answer, from a file, a DataFrame, JSON and CSV, alone and in any batch."""

import json

import numpy as np
import pandas as pd
import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import server
from support import ask, planned, table

from oyer.archive import dumps
from oyer.readers.layout import Layout
from oyer.readers.table import open_table
from oyer.schema.example import example_of
from oyer.tracking.packaging import Packager

CELLS = {
    "price": ["1.250", "980,5", "1.200,25", "12", "€ 40", "inf", "", 1250, 7.125],
    "day": ["01/02/2024", "25/12/2023", "2024-02-01", "1 Feb 24", ""],
    "term": ["36 months", "3 years", "60", 36, ""],
    "region": ["NA", "", "EU", "eu ", "null", "Mars"],
    "zip": ["00412", "412", 412, "01555", "12345678901234567", 12345678901234567, ""],
    "at": ["15:17", "3:17 pm", "00:59", ""],
    "note": ["good word1", "bad", "007", "NA", 'said "fair", twice', ""],
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The predictor in memory, and the address of MLflow's server for it."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("served")
    frame = table(300)[["note", "label"]].assign(
        price=[f"{value:_.1f}".replace(".", ",").replace("_", ".") for value in random.uniform(5, 3000, 300)],
        day=pd.date_range("2023-06-01", periods=300).strftime("%d/%m/%Y"),
        term=random.choice(["36 months", "60 months"], 300),
        region=random.choice(["NA", "", "EU"], 300),
        zip=random.choice(["00412", "01555", "12345678901234567"], 300),
        at=[f"{hour:02}:30" for hour in random.integers(0, 24, 300)],
    )
    tune = {"tune.families": "logistic_regression", "tune.feature_sets": "bow+misc", "tune.trials": 1}
    plan = planned(frame, settings=tune)
    model = plan.trainer.search().winner
    (folder / "model.zip").write_bytes(dumps(model.predictor()))
    packager = Packager(example_of(plan.trainer.train, plan.tables.schema), True, folder)
    saved = packager.save(folder / "model.zip", model.predictor(), model.candidate, "")
    with server("mlflow", "models", "serve", "-m", saved, "--env-manager", "local", cwd=folder) as (address, _):
        yield model.predictor(), address, folder


@settings(max_examples=20)
@given(
    st.lists(st.fixed_dictionaries({n: st.sampled_from(cells) for n, cells in CELLS.items()}), min_size=1, max_size=5)
)
def test_a_record_gets_one_answer_through_every_door(served, records):
    predictor, address, folder = served
    expected = pd.concat([predictor.predict(pd.DataFrame([record])) for record in records], ignore_index=True)
    frame = pd.DataFrame(records, dtype=object)
    # In text, a number is spelt as the training rows spell it.
    text = frame.replace({7.125: "7,125"}).to_csv(index=False)
    (folder / "rows.csv").write_text(text, encoding="utf-8")
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, records)))
    frame.replace({12345678901234567: "12345678901234567"}).to_excel(folder / "rows.xlsx", index=False)
    gaps = [{name: cell if cell != "" else None for name, cell in record.items()} for record in records]
    found = [
        predictor.predict(frame),
        *(predictor.predict(open_table(path, Layout("label", tuple(CELLS))).whole()) for path in folder.glob("rows.*")),
        ask(address, json={"dataframe_records": gaps}),
        ask(
            address, json={"dataframe_split": {"columns": list(CELLS), "data": frame[list(CELLS)].to_numpy().tolist()}}
        ),
        ask(address, data=text.encode(), headers={"Content-Type": "text/csv"}),
    ]
    filled = [any(cell != "" for cell in record.values()) for record in records]
    for answers in found:
        wanted = expected if len(answers) == len(expected) else expected[filled].reset_index(drop=True)
        pd.testing.assert_frame_equal(answers, wanted, atol=1e-8)


def test_the_servers_answers_to_odd_requests(served):
    _, address, _ = served
    record = {name: cells[0] for name, cells in CELLS.items()}
    answers = ask(address, json={"dataframe_records": [record, {name.upper(): cell for name, cell in record.items()}]})
    assert answers.iloc[0].equals(answers.iloc[1])
    assert ask(address, json={"dataframe_records": []}).empty
    for change, message in [
        ({"note": "x" * 6_000_000}, "the limit is 5,000,000"),
        ({"day": "02/25/2024"}, "day-first"),
    ]:
        response = requests.post(f"{address}/invocations", json={"dataframe_records": [record | change]}, timeout=60)
        assert (response.status_code, message in response.json()["message"]) == (400, True)
