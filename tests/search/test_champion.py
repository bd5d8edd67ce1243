import math

import numpy as np
import pytest
from scipy.stats import norm

from oyer.evaluation.metrics import METRICS, Answers
from oyer.evaluation.resampling import Resampler
from oyer.schema.task import Task
from oyer.search.champion import Holder, Winner, behind, margin, rule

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
        (BETTER, Holder("1", score=0.89, margin=0.01, behind=4), "better", True, "squared error is lower"),
        (BETTER, Holder("1", score=0.89, margin=0.01, behind=3), "not better", False, "against 0.8900"),
        (BETTER, Holder("1", score=0.91, margin=0.01, behind=9), "not better", False, "against 0.9100"),
        (BETTER, Holder("1", score=0.88), "not better", False, "against 0.8800"),
        (BETTER, Holder("1", score=0.5, margin=math.nan), "not better", False, "against 0.5000"),
        (Winner("2", math.nan, math.nan), Holder("1", score=0.5), "not better", False, "against 0.5000"),
    ],
)
def test_each_row_of_the_rule(winner, holder, ground, crowns, said):
    ruling = rule(winner, holder, "accuracy")
    assert (ruling.ground, ruling.crowns) == (ground, crowns)
    assert said in ruling.reason


@pytest.mark.parametrize(("errors", "least", "most"), [(0, 0, 0.1), (2, 0.55, 1)])
def test_noise_seldom_promotes_and_a_true_lead_usually_does(errors, least, most):
    """The winner is the best of ten equally good trials, and the holder a single one."""
    random, truth, crowned = np.random.default_rng(0), np.ones(600, dtype=int), []

    def trial(skill, ease):
        right = ease + random.normal(0, 0.4, 600) < norm.ppf(skill) * np.hypot(1, 0.4)
        return Answers(np.column_stack([~right, right]) * 1.0, right * 1)

    for seed in range(200):
        ease = random.normal(size=600)
        resampler = Resampler(METRICS["accuracy"], Task("binary", ("a", "b")), truth, np.arange(600), seed)
        holder = trial(0.8, ease)
        skill = 0.8 + errors * resampler.standard_errors([holder, trial(0.8, ease)], 50)[1]
        trials = sorted((trial(skill, ease) for _ in range(10)), key=lambda answers: -answers.choices.mean())
        score = trials[0].choices.mean()
        winner = Winner("2", score, score - resampler.optimism(trials, 50))
        pair = resampler, trials[0], holder
        facts = Holder("1", score=holder.choices.mean(), margin=margin(*pair), behind=behind(*pair))
        crowned.append(rule(winner, facts, "accuracy").crowns)
    print(errors, np.mean(crowned))
    assert least <= np.mean(crowned) <= most
