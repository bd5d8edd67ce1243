"""The training data, splits and metric that every study shares, and the keys under which work on them is kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from oyer.encoders.rows import Rows, Vectors
from oyer.encoders.sets import FeatureSet, get_encoder
from oyer.encoders.text_model import TextModel
from oyer.evaluation.metrics import Metric, metrics_for
from oyer.evaluation.resampling import Resampler
from oyer.evaluation.splits import Fold, SplitPlan
from oyer.families.family import Shape
from oyer.predictor.typical import Typical
from oyer.schema.schema import Schema
from oyer.schema.task import Task
from oyer.search.fingerprint import code_fingerprint
from oyer.search.fits import Fit, Outcome
from oyer.search.plugins import Plugins
from oyer.search.records import Recipe
from oyer.storage import array_digest, digest

MOST_TRAIN_SCORED = 10_000
MOST_RACE_ROWS = 25_000
WIDE = 300
LEAST_SKEW = 0.75


@dataclass(frozen=True)
class TrainingData:
    """`column_keys` has a hash of each column's clean values, so a fit's key depends only on the columns it uses.

    `monotone` has 1 or -1 for each column with which the answer may only rise, or fall. The rows are `is_shuffled`
    unless groups or time split them.
    """

    schema: Schema
    task: Task
    rows: Rows
    y: np.ndarray
    weights: np.ndarray
    plan: SplitPlan
    metric_name: str
    seed: int
    vectors: Vectors | None
    plugins: Plugins
    column_keys: Mapping[str, str]
    monotone: Mapping[str, int]
    is_shuffled: bool
    text_model: TextModel | None

    @property
    def metrics(self) -> dict[str, Metric]:
        """The built-in ones, and the search's own."""
        own = {name: metric for name, metric in self.plugins.metrics.items() if name == self.metric_name}
        return metrics_for(self.task.kind, own, self.task.costs)

    @cached_property
    def metric(self) -> Metric:
        return self.metrics[self.metric_name]

    def resampler(self) -> Resampler:
        """Over the rows that have out-of-fold answers."""
        rows = self.plan.scored_rows
        return Resampler(self.metric, self.task, self.y[rows], self.plan.units[rows], self.seed, self.weights[rows])

    def shape(self, feature_set: FeatureSet) -> Shape:
        encoders = [(get_encoder(part.encoder), part) for part in feature_set.parts]
        widths = [(encoder, encoder.width(part, self.rows, self.vectors)) for encoder, part in encoders]
        wide = any(not (encoder.tabular or encoder.is_dense) and width > WIDE for encoder, width in widths)
        columns = max(1, sum(width for _, width in widths))
        return Shape(
            self.task.kind,
            len(self.y),
            len(self.task.classes),
            columns,
            wide,
            self.seed,
            self._is_skewed,
            self.text_model,
        )

    @cached_property
    def _is_skewed(self) -> bool:
        if self.task.kind != "regression":
            return False
        centred = (values := self.y / (np.abs(self.y).max() or 1)) - values.mean()
        return bool(np.mean(centred**3) > LEAST_SKEW * centred.std() ** 3)

    def split(self, split: int | None, most: int | None = None) -> Fold:
        """The rows to fit and the rows to score. A refit scores its own rows."""
        if split is None:
            every = np.arange(len(self.y))
            return every, self._sample(every, MOST_TRAIN_SCORED // (20 if self.plan.is_joint else 1))
        train, valid = self.plan.splits[split]
        valid = self.plan.scored_rows if self.plan.is_joint else valid
        return (self._sample(train, most), self._sample(valid, MOST_RACE_ROWS)) if most else (train, valid)

    def fits(self, recipe: Recipe, splits: int) -> list[Fit]:
        """Those that answer the plan's first splits."""
        return [Fit(recipe, split) for split in range(1 if self.plan.is_joint else splits)]

    def by_split(self, outcomes: list[Outcome]) -> list[Outcome]:
        """The outcomes of those fits, as one for each split."""
        if not self.plan.is_joint:
            return outcomes
        ends = np.cumsum([len(valid) for _, valid in self.plan.folds])[:-1]
        return [replace(outcomes[0], scores=scores) for scores in np.split(outcomes[0].scores, ends)]

    def _sample(self, rows: np.ndarray, most: int) -> np.ndarray:
        return rows if len(rows) <= most else np.sort(np.random.default_rng(self.seed).permutation(rows)[:most])

    @cached_property
    def labels_key(self) -> str:
        return digest(self.task.kind, self.task.classes, array_digest([self.y, self.weights, self.plan.units]))

    @cached_property
    def data_key(self) -> str:
        return digest(self.labels_key, dict(self.column_keys), self.schema.dropped_words)

    @cached_property
    def scoring_key(self) -> str:
        """What scores depend on beyond the fits. They compare only within one key."""
        metric = self.metric_name, self.task.costs, self.plugins.fingerprints.get(("METRICS", self.metric_name))
        return digest(self.labels_key, self._splits_key, metric, code_fingerprint("search.search"))

    @cached_property
    def _splits_key(self) -> str:
        return array_digest(rows for split in self.plan.splits for rows in split)

    @cached_property
    def _vectors_key(self) -> str:
        return array_digest([self.vectors.keys, self.vectors.matrix]) if self.vectors else ""

    def key(self, family: str, feature_set: FeatureSet, *rest: object) -> str:
        """The fingerprint of work by a family on a feature set: data, settings, code and library versions."""
        has_terms = any(self.schema.form(name) == "terms" for name in feature_set.columns)
        data = [self.column_keys[name] for name in feature_set.columns], has_terms and self.schema.dropped_words
        parts = [part.model_dump(mode="json") for part in feature_set.parts]
        code = code_fingerprint("search.worker"), self.plugins.family_fingerprint(family)
        vectors = feature_set.needs_vectors and self._vectors_key
        return digest(
            self.labels_key, data, vectors, self.seed, family, code, parts, self.constrained(feature_set), rest
        )

    def constrained(self, feature_set: FeatureSet) -> dict[str, int]:
        return {name: sign for name, sign in self.monotone.items() if name in feature_set.columns}

    @cached_property
    def folder_key(self) -> str:
        """Fits in another folder of the cache are of no use to any search on these labels with this seed and code."""
        return digest(self.labels_key, self.seed, code_fingerprint("search.worker"))

    @cached_property
    def typical(self) -> Typical:
        return Typical.fit(self.rows, self.task.flags(self.y))

    def fit_key(self, fit: Fit) -> str:
        recipe, split = fit.recipe, fit.split is not None and (self._splits_key, fit.split)
        return self.key(recipe.family, recipe.feature_set, recipe.params, split, fit.rows, fit.score_train, fit.steps)
