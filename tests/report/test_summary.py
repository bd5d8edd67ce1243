"""The winner's lead, in words."""

from types import SimpleNamespace

import pytest

from oyer.report.summary import Summary


@pytest.mark.parametrize(
    ("lead", "said"),
    [
        (0.0, "level (95% interval -0.020 to 0.020)"),
        (8.8e-17, "level (95% interval -0.020 to 0.020)"),
        (0.005, "0.005 higher (95% interval -0.015 to 0.025), which may be chance"),
    ],
)
def test_a_lead_that_is_only_rounding_is_called_level(lead, said):
    test = {"lead": lead, "lead_interval": (lead - 0.02, lead + 0.02), "ties": True}
    summary = SimpleNamespace(
        evaluation={"studies": {"rival": test}, "alpha": 0.05}, result=SimpleNamespace(metric="accuracy")
    )
    assert Summary.lead_text(summary, SimpleNamespace(name="rival", cv={"accuracy": 0.8})) == said
