"""k nearest neighbours."""

from typing import Any

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from oyer.families.family import Family, Shape, Trial


def most_neighbours(shape: Shape) -> int:
    return max(1, min(60, shape.rows // 10))


def build(trial: Trial, shape: Shape) -> Any:
    return (KNeighborsRegressor if shape.regression else KNeighborsClassifier)(
        n_neighbors=trial.suggest_int("n_neighbors", 1, most_neighbours(shape), log=True),
        weights=trial.suggest_categorical("weights", ["uniform", "distance"]),
    )


def unsuited(shape: Shape) -> str | None:
    most = 30_000 if shape.wide else 300_000
    return f"comparing every pair of more than {most:,} rows is too slow" if shape.rows > most else None


FAMILY = Family(
    build,
    lambda shape: [{"n_neighbors": min(k, most_neighbours(shape)), "weights": "distance"} for k in (5, 25)],
    style="distance",
    unsuited=unsuited,
    slow=True,
    multioutput=True,
)
