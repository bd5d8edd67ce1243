"""A worker's side of the search: build each split's matrices once, then fit and score."""

import pickle
import time
import warnings
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from cachetools import LRUCache
from filelock import FileLock
from scipy import sparse
from threadpoolctl import ThreadpoolController

from oyer.archive import dumps
from oyer.datasets.declaration import Part
from oyer.encoders.encoder import Encoder, Matrix, Style, model_input
from oyer.encoders.sets import make_encoders
from oyer.families.fitting import Fitting
from oyer.families.fixed import Fixed
from oyer.families.stopping import Examples
from oyer.processes import release_memory
from oyer.search.data import TrainingData
from oyer.search.fits import Fit, Outcome
from oyer.search.monotone import directions
from oyer.storage import digest, replacing

# A pickled encoder, with its matrices of the training and the validation rows.
Block = tuple[bytes, Matrix, Matrix]
# The pickled encoders, the two matrices, and the sign of each column if any is monotone.
Inputs = tuple[list[bytes], Matrix, Matrix, np.ndarray | None]
KEPT_BYTES, SMALL_BYTES = 500_000_000, 2_000_000


def _size(block: Block) -> int:
    return len(block[0]) + sum(2 * found.data.nbytes if sparse.issparse(found) else found.nbytes for found in block[1:])


class Worker:
    """Workers on one machine share large matrices as mapped files in `scratch`. With none, each keeps its own."""

    def __init__(self, data: TrainingData, scratch: Path | None = None) -> None:
        self.data, self.scratch = data, scratch
        self._threads = ThreadpoolController()
        self._blocks: Any = LRUCache(KEPT_BYTES // 10 if scratch else KEPT_BYTES, _size)
        self._last: dict[object, Inputs] = {}

    def run(self, fit: Fit) -> Outcome:
        """A fit that raises is an outcome too. A full disk is not the fit's fault, and stops the search."""
        started = time.time()
        try:
            with self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
                return self._run(fit, started)
        except OSError:
            raise
        except Exception as error:
            return Outcome(started, (0, time.time() - started), error=f"{type(error).__name__}: {error}"[:400])
        finally:
            if time.time() - started > 0.3:
                release_memory()

    def _run(self, fit: Fit, started: float) -> Outcome:
        recipe, data = fit.recipe, self.data
        family, shape = data.plugins.family(recipe.family), data.shape(recipe.feature_set)
        wanted = recipe.feature_set.parts, family.style, recipe.params.get("derived", "none"), fit.split, fit.rows
        if wanted not in self._last:
            self._last.clear()
            self._last[wanted] = self._matrices(*wanted)
        encoders, train, valid, signs = self._last[wanted]
        ready, (own, other) = time.time(), data.split(fit.split, fit.rows)
        is_plugin, is_refit = recipe.family in data.plugins.families, fit.split is None
        estimator = family.build(Fixed(recipe.params), shape)
        fitting = Fitting(
            estimator if signs is None else estimator.set_params(monotonic_cst=signs),
            family,
            shape,
            recipe.params.get("balance", "none"),
            recipe.params.get("target", "plain"),
            () if is_refit else data.plan.stoppers(other),
            fit.steps,
            wanted=is_refit or fit.score_train,
            as_code=is_plugin,
        )
        # A user's estimator may write to its input.
        given = Examples(train.copy() if is_plugin else train, data.y[own], data.weights[own])
        model, scores, steps = fitting.fit(given, Examples(valid, data.y[other], data.weights[other]))
        if not np.isfinite(scores).all():
            raise ValueError("the model's scores are not all finite")
        train_scores = model.scores(train) if fit.score_train else np.zeros(0)
        if is_kept := bool(family.seconds and data.plan.is_joint and not fit.rows and not is_refit):
            # Its encoder learns nothing, so it serves for any rows.
            train_scores = model.scores(pickle.loads(encoders[0]).transform(data.rows[data.split(None)[1]]))
        packed = dumps(([pickle.loads(encoder) for encoder in encoders], model)) if is_refit or is_kept else b""
        return Outcome(started, (ready - started, time.time() - ready), scores, train_scores, steps, packed)

    def _matrices(
        self, parts: tuple[Part, ...], style: Style, derived: str, split: int | None, most: int | None
    ) -> Inputs:
        train, valid = self.data.split(split, most)
        encoders = make_encoders(
            parts, style, derived, self.data.rows, self.data.seed, self.data.vectors, self.data.monotone
        )
        blocks = [self._block(encoder, train, valid, digest(repr(encoder.key), split, most)) for encoder in encoders]
        fitted, for_train, for_valid = ([block[i] for block in blocks] for i in range(3))
        matrix = model_input(for_train, style, len(train))
        is_same = all(first is second for first, second in zip(for_train, for_valid, strict=True)) and bool(blocks)
        signs = None
        if any(name in self.data.monotone for part in parts for name in part.columns):
            signs = directions(fitted, [block.shape[1] for block in for_train], self.data.monotone, self.data.rows)
        return fitted, matrix, matrix if is_same else model_input(for_valid, style, len(valid)), signs

    def _block(self, encoder: Encoder, train: np.ndarray, valid: np.ndarray, key: str) -> Any:
        if key in self._blocks:
            return self._blocks[key]
        if self.scratch is None:
            return self._keep(key, self._encode(encoder, train, valid), KEPT_BYTES)
        path = self.scratch / key
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as partial:
                    joblib.dump(self._encode(encoder, train, valid), partial)
                release_memory()
        is_small = path.stat().st_size < SMALL_BYTES
        return self._keep(key, joblib.load(path, mmap_mode=None if is_small else "c"), SMALL_BYTES * is_small)

    def _keep(self, key: str, block: Block, most: int) -> Block:
        if _size(block) < most:
            self._blocks[key] = block
        return block

    def _encode(self, encoder: Encoder, train: np.ndarray, valid: np.ndarray) -> Block:
        matrix = encoder.fit_transform(self.data.rows[train], self.data.task.flags(self.data.y[train]))
        is_same = np.array_equal(train, valid) and not encoder.cross_fitted
        return pickle.dumps(encoder), matrix, matrix if is_same else encoder.transform(self.data.rows[valid])
