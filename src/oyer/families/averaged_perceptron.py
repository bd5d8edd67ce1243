"""The perceptron, answering with the average of its weights over all updates."""

from typing import Any

from sklearn.linear_model import SGDClassifier

from oyer.families.family import CLASSIFICATION, Family, Shape, Trial


def perceptron(rate: float, epochs: int, seed: int, **options: Any) -> SGDClassifier:
    plain = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "tol": None}
    return SGDClassifier(eta0=rate, max_iter=epochs, random_state=seed, **plain | options)


def build(trial: Trial, shape: Shape) -> Any:
    # From zero weights, the learning rate only scales the answer.
    return perceptron(1.0, trial.suggest_int("epochs", 1, 30, log=True), shape.seed, average=True)


FAMILY = Family(build, lambda shape: [{"epochs": 5}, {"epochs": 2}], style="linear", tasks=CLASSIFICATION)
