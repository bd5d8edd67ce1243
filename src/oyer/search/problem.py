"""The training data, folds and metric that every study shares; and one unit of work on them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

import numpy as np
import pandas as pd
import xgboost

from oyer.data.dataset import Dataset, Part
from oyer.data.splits import Fold, folds_digest, make_folds
from oyer.data.task import Task
from oyer.families import family_digest
from oyer.families.family import Shape
from oyer.features.glove import Vectors
from oyer.features.misc import MOST_TREE_LEVELS
from oyer.features.rows import Rows, prepare
from oyer.features.selection import TREE_TERMS
from oyer.features.sets import FeatureSet
from oyer.features.terms import Terms
from oyer.search.records import Recipe
from oyer.storage import array_digest, code_digest, digest

MOST_TRAIN_SCORED = 50_000
MOST_RACE_ROWS = 25_000


@dataclass(frozen=True)
class Fit:
    """A recipe on one fold or, with no fold, on all rows. `rows` limits it to a sample of that many."""

    recipe: Recipe
    fold: int | None
    rows: int | None = None
    score_train: bool = False


@dataclass(frozen=True)
class Outcome:
    """A fit's raw scores, and a refit's pickled model. `seconds` are those of encoding, fitting and scoring."""

    started: float
    seconds: tuple[float, float, float] = (0.0, 0.0, 0.0)
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    train_scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    model: bytes = b""
    error: str | None = None


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    rows: Rows
    y: np.ndarray
    folds: list[Fold]
    metric: str
    seed: int
    vectors: Vectors | None
    data_key: str
    folds_key: str
    vectors_key: str

    @classmethod
    def of(
        cls,
        train: pd.DataFrame,
        dataset: Dataset,
        feature_sets: Iterable[FeatureSet],
        *,
        train_key: str,
        metric: str,
        folds: int | None,
        seed: int,
        vectors: pd.DataFrame | None = None,
    ) -> "Problem":
        """`train_key` names the content of `train`. With `folds` unset, large data gets 3 and the rest 5."""
        made = make_folds(train, dataset, folds or (3 if len(train) >= 10_000 else 5), seed)
        known = Vectors.of(vectors) if vectors is not None and len(vectors) else None
        meaning = dataset.model_dump(mode="json", include={"columns", "task", "classes", "dropped_words", "spelling"})
        return cls(
            dataset,
            prepare(train, dataset, [part for found in feature_sets for part in found.parts]),
            Task.of(dataset).encode(train[dataset.target]),
            made,
            metric,
            seed,
            known,
            data_key=digest(train_key, meaning),
            folds_key=folds_digest(made),
            vectors_key=array_digest([known.keys, known.matrix]) if known else "",
        )

    @property
    def task(self) -> Task:
        return Task.of(self.dataset)

    @property
    def context(self) -> str:
        return digest(self.data_key, self.folds_key, self.metric)

    def shape(self, feature_set: FeatureSet) -> Shape:
        widths = [(part, self._width(part)) for part in feature_set.parts]
        wide = any(part.encoder != "misc" and width > 300 for part, width in widths)
        columns = max(1, sum(width for _, width in widths))
        return Shape(self.task.kind, len(self.y), len(self.task.classes), columns, wide, self.seed)

    def _width(self, part: Part) -> int:
        if part.encoder == "misc":
            found = (self.rows.get("attribute", name) for name in part.columns)
            return sum(min(len(f.keys), MOST_TREE_LEVELS) if isinstance(f, Terms) else f.shape[1] for f in found)
        if part.encoder == "glove":
            return self.vectors.matrix.shape[1] if self.vectors else 0
        terms = len(self.rows.get("words", *part.columns).keys)
        pairs = self.rows.get("pairs", *part.columns) if part.pairs else None
        return min(part.svd or part.chi2 or sum(TREE_TERMS), terms + (len(pairs.keys) if pairs else 0))

    def split(self, fold: int | None, most: int | None = None) -> Fold:
        """The rows to fit and the rows to score. A refit scores its own rows."""
        if fold is None:
            every = np.arange(len(self.y))
            return every, self._sample(every, MOST_TRAIN_SCORED)
        train, valid = self.folds[fold]
        return (self._sample(train, most), self._sample(valid, MOST_RACE_ROWS)) if most else (train, valid)

    def _sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        return rows if len(rows) <= most else np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    def key(self, family: str, feature_set: FeatureSet, *rest: object) -> str:
        """A name for work that changes with everything that the work depends on."""
        parts = [part.model_dump(mode="json") for part in feature_set.parts]
        vectors = self.vectors_key if any(part.encoder == "glove" for part in feature_set.parts) else ""
        return digest(self.data_key, self.folds_key, self.seed, vectors, family, _code(family), parts, rest)

    def fit_key(self, fit: Fit) -> str:
        recipe = fit.recipe
        return self.key(recipe.family, recipe.feature_set, recipe.params, fit.fold, fit.rows, fit.score_train)


@cache
def _code(family: str) -> str:
    return family_digest(family) + _shared_code()


@cache
def _shared_code() -> str:
    files = "features/*.py", "families/model.py", "search/problem.py", "search/workbench.py", "data/values.py"
    return digest(code_digest(*files), version("scikit-learn"), xgboost.__version__)
