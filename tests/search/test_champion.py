import math

import pytest

from oyer.search.champion import Holder, Winner, rule

BETTER, LEAKY = Winner("2", 0.9, 0.88), Winner("2", 0.99, 0.99, leaks=("refund",))
ABLATION = Winner("2", 0.6, 0.6, is_experiment=True)
LACKING = Holder("1", dropped=("notes",), recorded="a cross-validated accuracy of 0.8900")


@pytest.mark.parametrize(
    ("winner", "holder", "ground", "crowns", "said"),
    [
        (BETTER, None, "first", True, "no champion"),
        (BETTER, Holder("2"), "same", False, "0.9000"),
        (BETTER, Holder("1", pinned=True, score=0.1), "pinned", False, "chosen by hand"),
        (BETTER, Holder("1", pinned=True, dropped=("notes",)), "pinned", False, "chosen by hand"),
        (BETTER, Holder("1", failure="there are no word vectors"), "unscored", False, "no word vectors"),
        (Winner("2", 0.6, 0.6), LACKING, "dropped", True, "0.6000. Version 1 had a cross-validated accuracy of 0.8900"),
        (ABLATION, LACKING, "ablation", False, "only this experiment drops"),
        (LEAKY, Holder("1", score=0.8), "leak", False, "'refund'"),
        (LEAKY, Holder("1", score=0.8, leaks=("refund",)), "better", True, "against 0.8000"),
        (BETTER, Holder("1", score=0.86, margin=0.01), "better", True, "0.8800 after allowing"),
        (BETTER, Holder("1", score=0.89), "not better", False, "against 0.8900"),
        (BETTER, Holder("1", score=0.875, margin=0.01), "not better", False, "more than 0.0100"),
        (BETTER, Holder("1", score=0.88), "not better", False, "against 0.8800"),
        (BETTER, Holder("1", score=0.5, margin=math.nan), "not better", False, "against 0.5000"),
        (Winner("2", math.nan, math.nan), Holder("1", score=0.5), "not better", False, "against 0.5000"),
    ],
)
def test_each_row_of_the_rule(winner, holder, ground, crowns, said):
    ruling = rule(winner, holder, "accuracy")
    assert (ruling.ground, ruling.crowns) == (ground, crowns)
    assert said in ruling.reason
