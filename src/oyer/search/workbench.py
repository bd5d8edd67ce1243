"""A worker's side of the search: build each fold's matrices once, then fit and score."""

import pickle
import time
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from filelock import FileLock
from optuna.trial import FixedTrial
from threadpoolctl import ThreadpoolController

from oyer.data.dataset import Part
from oyer.families import get_family
from oyer.families.model import Model, fit_model
from oyer.features.encoder import Encoder, Matrix, Style, model_input
from oyer.features.sets import make_encoders
from oyer.processes import release_memory
from oyer.search.problem import Fit, Outcome, Problem
from oyer.storage import digest, pack, replacing


class Workbench:
    """Workers on one machine share `scratch`, and map its matrices into memory instead of copying them."""

    def __init__(self, problem: Problem, scratch: Path) -> None:
        self.problem = problem
        self.scratch = scratch
        self.threads = ThreadpoolController()
        self.matrices = lru_cache(maxsize=1)(self._matrices)

    def run(self, fit: Fit) -> Outcome:
        """A fit that raises is an outcome too. A full disk is not the fit's fault, and stops the search."""
        started = time.time()
        try:
            with self.threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
                return self._run(fit, started)
        except OSError:
            raise
        except Exception as error:
            return Outcome(started, (0, time.time() - started, 0), error=f"{type(error).__name__}: {error}"[:400])
        finally:
            release_memory()

    def _run(self, fit: Fit, started: float) -> Outcome:
        recipe, problem = fit.recipe, self.problem
        family, shape = get_family(recipe.family), problem.shape(recipe.feature_set)
        encoders, train, valid = self.matrices(recipe.feature_set.parts, family.style, fit.fold, fit.rows)
        ready = time.time()
        y = problem.y[problem.split(fit.fold, fit.rows)[0]]
        estimator = family.build(FixedTrial(recipe.params), shape)
        model = fit_model(estimator, family, shape, train, y, recipe.params.get("balance", "none"))
        fitted = time.time()
        scores = _in_batches(model, valid)
        if not np.isfinite(scores).all():
            raise ValueError("the model's scores are not all finite")
        train_scores = _in_batches(model, train) if fit.score_train else np.zeros(0)
        packed = pack(([pickle.loads(encoder) for encoder in encoders], model)) if fit.fold is None else b""
        return Outcome(started, (ready - started, fitted - ready, time.time() - fitted), scores, train_scores, packed)

    def _matrices(
        self, parts: tuple[Part, ...], style: Style, fold: int | None, most: int | None
    ) -> tuple[list[bytes], Matrix, Matrix]:
        train, valid = self.problem.split(fold, most)
        self.matrices.cache_clear()
        encoders = make_encoders(parts, style, self.problem.seed, self.problem.vectors)
        blocks = [self._block(encoder, train, valid, (fold, most)) for encoder in encoders]
        fitted, for_train, for_valid = ([block[i] for block in blocks] for i in range(3))
        matrix = model_input(for_train, style, len(train))
        is_same = all(first is second for first, second in zip(for_train, for_valid, strict=True)) and bool(blocks)
        return fitted, matrix, matrix if is_same else model_input(for_valid, style, len(valid))

    def _block(self, encoder: Encoder, train: np.ndarray, valid: np.ndarray, split: object) -> Any:
        path = self.scratch / digest(repr(encoder.key), split)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                rows, flags = self.problem.rows, self.problem.task.flags(self.problem.y[train])
                matrices = [encoder.fit_transform(rows[train], flags)]
                is_same = np.array_equal(train, valid) and not encoder.cross_fitted
                matrices.append(matrices[0] if is_same else encoder.transform(rows[valid]))
                with replacing(path) as partial:
                    joblib.dump((pickle.dumps(encoder), *matrices), partial)
                del matrices
                release_memory()
        return joblib.load(path, mmap_mode="c")


def _in_batches(model: Model, matrix: Matrix, size: int = 4000) -> np.ndarray:
    return np.vstack([model.scores(matrix[start : start + size]) for start in range(0, matrix.shape[0], size)])
