"""Synthetic files of any size. Each has signal that a linear model can find, some that only a tree can, and noise."""

import numpy as np
import pandas as pd


def verdicts(score, random):
    return np.where(score / score.std() + random.normal(0, 0.5, len(score)) > 0.3, "yes", "no")


def zipf(random, vocabulary, size):
    chances = 1 / (np.arange(vocabulary) + 3)
    return random.choice(vocabulary, size, p=chances / chances.sum())


def write_text(path, rows):
    """Texts of 100 words on average, from a vocabulary of 100,000, with a number and a category."""
    random = np.random.default_rng(0)
    weights, names = random.normal(size=100_000), np.array([f"w{i:x}" for i in range(100_000)], dtype=object)
    lengths = random.geometric(1 / 90, rows) + 10
    texts = np.split(zipf(random, len(names), lengths.sum()), np.cumsum(lengths)[:-1])
    age, kind = random.integers(12, 70, rows), random.integers(8, size=rows)
    score = np.array([(weights[text] - weights[:50].mean() / 3).sum() for text in texts]) / np.sqrt(lengths)
    columns = {"text": [" ".join(names[text]) for text in texts], "age": age, "kind": [f"k{k}" for k in kind]}
    pd.DataFrame(columns | {"label": verdicts(score + (age > 40) * (kind - 3.5) / 4, random)}).to_csv(path, index=False)


def write_table(path, rows):
    """Eight numbers, one with gaps, and categories of 5 and 200 levels."""
    random = np.random.default_rng(0)
    x, few, many = random.normal(size=(rows, 8)).round(4), random.integers(5, size=rows), zipf(random, 200, rows)
    score = x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + few / 3 + np.cos(many) / 2
    frame = pd.DataFrame(x).add_prefix("x").assign(few=[f"f{i}" for i in few], many=[f"m{i}" for i in many])
    frame["x4"] = frame["x4"].mask(random.random(rows) < 0.1)
    frame.assign(label=verdicts(score - score.mean(), random)).to_csv(path, index=False)


def write_sparse(path, columns):
    """20,000 rows in libsvm form, each with one entry for every thousand columns and 20 more."""
    random = np.random.default_rng(0)
    weights = random.normal(size=columns)
    rows = [np.unique(row) for row in zipf(random, columns, (20_000, 20 + columns // 1000))]
    values = [random.random(len(row)).round(3) + 0.1 for row in rows]
    score = np.array([weights[row] @ found for row, found in zip(rows, values, strict=True)])
    with path.open("w") as file:
        for label, row, found in zip(verdicts(score - score.mean(), random) == "yes", rows, values, strict=True):
            print(int(label), *(f"{index + 1}:{value:.3f}" for index, value in zip(row, found, strict=True)), file=file)


def write_classes(path, classes):
    """10,000 rows of 16 numbers, around two centres for each class."""
    random = np.random.default_rng(0)
    centres, chosen = random.normal(size=(2 * classes, 16)), random.integers(2 * classes, size=10_000)
    frame = pd.DataFrame((centres[chosen] + random.normal(size=(len(chosen), 16))).round(4)).add_prefix("x")
    frame.assign(label=[f"c{centre // 2}" for centre in chosen]).to_csv(path, index=False)
