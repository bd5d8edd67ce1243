"""The perceptron that also updates on right answers within a margin, at a decaying rate."""

from typing import Any

from oyer.families.averaged_perceptron import perceptron
from oyer.families.family import CLASSIFICATION, Family, Shape, Trial


def build(trial: Trial, shape: Shape) -> Any:
    # The hinge loss has a margin of 1. Another margin at rate 1 makes the same updates as this at rate 1 / margin.
    rate = 1 / trial.suggest_float("margin", 0.01, 30, log=True)
    epochs = trial.suggest_int("epochs", 2, 30, log=True)
    return perceptron(rate, epochs, shape.seed, loss="hinge", learning_rate="invscaling", power_t=0.25)


FAMILY = Family(build, lambda shape: [{"margin": 1.0, "epochs": 10}], style="linear", tasks=CLASSIFICATION)
