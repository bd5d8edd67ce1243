"""The way into the search, for a project's stages and for Python alike: a clean training table and the settings."""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from filelock import FileLock
from threadpoolctl import threadpool_limits

from oyer.datasets.declaration import Splitting
from oyer.encoders.derived import spelt_part
from oyer.encoders.rows import UNITS, Rows, Vectors
from oyer.encoders.sets import FeatureSet, FeatureSets, get_encoder, prepare
from oyer.encoders.tokens import MOST_TOKENS
from oyer.errors import UserError, quote
from oyer.evaluation.metrics import metric_name
from oyer.evaluation.splits import SplitPlan
from oyer.families.family import Shape
from oyer.schema.cells import row_hashes
from oyer.schema.task import Task
from oyer.search.data import TrainingData
from oyer.search.executor import local
from oyer.search.grid import FINE_TUNING, Grid, check_fixed, chosen_families, chosen_feature_sets, obstacle, reads
from oyer.search.memory import affordable_workers
from oyer.search.plugins import Plugins
from oyer.search.records import Candidate
from oyer.search.runner import Runner
from oyer.search.search import Progress, Search, search
from oyer.search.settings import TuneSettings
from oyer.storage import array_digest, digest


@dataclass(frozen=True)
class Trainer:
    """`settings` must name the metric and the feature sets. With no `cache` and no `scratch`, nothing is written.

    `cache` keeps finished fits for later runs, and `scratch` the matrices that local workers share.
    """

    train: pd.DataFrame
    task: Task
    features: FeatureSets
    splitting: Splitting
    settings: TuneSettings
    seed: int = 0
    plugins: Plugins = field(default_factory=Plugins)
    vectors: Vectors | None = None
    weights: np.ndarray | None = None
    monotone: Mapping[str, int] = field(default_factory=dict)
    cache: Path | None = None
    scratch: Path | None = None

    @cached_property
    def plan(self) -> SplitPlan:
        folds = self.settings.folds or (1 if self._fine_tunes() else None)
        return SplitPlan.of(self.train, self.features.schema, self.task, self.splitting, folds, self.seed)

    def _fine_tunes(self) -> bool:
        """Whether the search will fine-tune a text model, which costs too much for more than one fold."""
        model = self.features.text_model
        if not model or FINE_TUNING not in chosen_families(self.settings, self.plugins, has_text_model=True):
            return False
        family = self.plugins.family(FINE_TUNING)
        columns = next((found.columns for found in self.feature_sets()[0] if reads(family, found)), ())
        if not columns:
            return False
        lengths = np.sum([self.train[name].str.len() for name in columns], axis=0)
        tokens = int(np.minimum(lengths / 4 + 2, MOST_TOKENS).mean())
        shape = Shape(self.task.kind, len(self.train), len(self.task.classes), tokens, False, self.seed, False, model)
        budget = self.settings.time_budget
        return not family.unsuited(shape) and not (budget and family.seconds and family.seconds(shape) > budget)

    @property
    def metric_name(self) -> str:
        return metric_name(str(self.settings.metric), self.task.kind, self.plugins.metrics, self.task.costs)

    @cached_property
    def _column_keys(self) -> dict[str, str]:
        kinds = self.features.schema.kinds
        return {name: digest(kind, array_digest([row_hashes(self.train[[name]])])) for name, kind in kinds.items()}

    def feature_sets(self) -> tuple[list[FeatureSet], dict[str, str]]:
        return chosen_feature_sets(self.features, self.settings.feature_sets or ())

    def check(self) -> None:
        """Raise for any setting that the search would refuse, without fitting."""
        _ = self.metric_name, self.feature_sets(), chosen_families(self.settings, self.plugins), self.plan
        size = self.task.kind, len(self.train), len(self.task.classes)
        with quietly():
            for name, fixed in self.settings.fixed.items():
                shapes = [Shape(*size, columns, wide, self.seed) for columns, wide in ((10, False), (3000, True))]
                check_fixed(name, self.plugins.family(name), fixed, shapes)

    def data(self, feature_sets: Iterable[FeatureSet], dropped_words: tuple[str, ...] = ()) -> TrainingData:
        """The training rows, prepared for these feature sets, less any more words."""
        schema = self.features.schema
        schema = replace(schema, dropped_words=(*schema.dropped_words, *dropped_words))
        model, parts = self.features.text_model, [part for found in feature_sets for part in found.parts]
        attributes = {name for part in parts if get_encoder(part.encoder).tabular for name in part.columns}
        rows = prepare(self.train, schema, [*parts, spelt_part(self.train, schema, sorted(attributes))], model)
        return TrainingData(
            schema,
            self.task,
            Rows(rows.prepared | {UNITS: self.plan.units}, len(rows)),
            self.task.encode(self.train[self.task.target]),
            np.ones(len(rows)) if self.weights is None else self.weights,
            self.plan,
            self.metric_name,
            self.seed,
            self.vectors,
            self.plugins,
            self._column_keys,
            self.monotone,
            is_shuffled=not (self.splitting.group or self.splitting.time),
            text_model=model,
        )

    def data_for(self, candidate: Candidate) -> TrainingData:
        """The rows for a candidate of an earlier search. Raises UserError if it cannot be fitted to them."""
        kinds = self.features.schema.kinds
        for part in (part for recipe in candidate.recipes for part in recipe.feature_set.parts):
            if wrong := next((n for n in part.columns if kinds.get(n) not in get_encoder(part.encoder).takes), None):
                raise UserError(f"{part.encoder} cannot encode {quote(wrong)}, whose kind is now {kinds.get(wrong)}")
        model = self.features.text_model
        if any(p.model not in (None, model and model.key) for r in candidate.recipes for p in r.feature_set.parts):
            raise UserError("`embeddings` does not name its text model")
        data = self.data(recipe.feature_set for recipe in candidate.recipes)
        for recipe in candidate.recipes:
            if reason := obstacle(data, recipe.family, recipe.feature_set):
                raise UserError(reason)
        return data

    @contextmanager
    def runner(self, data: TrainingData, pairs: Iterable[tuple[str, FeatureSet]]) -> Iterator[Runner]:
        """Workers for fits of these families on these feature sets."""
        with ExitStack() as stack:
            # The workers have the cores, and one thread adds in the same order on any machine.
            stack.enter_context(threadpool_limits(1))
            if self.settings.scheduler:
                try:
                    from oyer.search.cluster import cluster
                except ModuleNotFoundError:
                    raise UserError("tune.scheduler needs Dask. In Oyer's checkout: pip install '.[dask]'") from None
                yield Runner(data, stack.enter_context(cluster(data, self.settings.scheduler)), self.cache)
                return
            if self.scratch:
                stack.enter_context(FileLock(self.scratch.with_suffix(".lock")))
                shutil.rmtree(self.scratch, ignore_errors=True)
                self.scratch.mkdir()
                stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            workers = self.settings.workers or affordable_workers(data, pairs)
            yield Runner(data, stack.enter_context(local(data, workers, self.scratch)), self.cache)

    @contextmanager
    def searching(self) -> Iterator[tuple[Runner, Grid, float]]:
        """The workers, what they are to try, and the monotonic time from which a budget counts."""
        started = time.monotonic()
        self.check()
        feature_sets, unavailable = self.feature_sets()
        data = self.data(feature_sets)
        grid = Grid.of(data, feature_sets, unavailable, self.settings)
        with quietly(), self.runner(data, grid.pairs) as runner:
            yield runner, grid, started

    def search(self, progress: Progress = lambda studies: None) -> Search:
        with self.searching() as (runner, grid, started):
            return search(runner, grid, self.settings, started, progress)


@contextmanager
def quietly() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(level)
