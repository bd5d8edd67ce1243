"""A predictor's file as an MLflow model that needs no Oyer: signature, example, requirements and code."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from oyer.data.cleaning import STRINGS
from oyer.data.dataset import Dataset
from oyer.search.records import Candidate
from oyer.storage import FORMAT, code_digest, package_path

SERVING_CODE = (
    "errors.py", "settings.py", "storage.py", "predictor.py", "tracking/served.py", "evaluation/calibration.py",
    "evaluation/metrics.py", "features/*.py", "families/*.py", "data/cleaning.py", "data/dataset.py", "data/task.py",
    "data/values.py", "data/readers/libsvm.py",
)  # fmt: skip
LIBRARIES = (
    "mlflow", "numpy", "pandas", "pyarrow", "pydantic", "python-dateutil", "pyyaml", "scikit-learn", "scipy",
    "text2num", "xgboost-cpu", "xgboost",
)  # fmt: skip
# Made-up values: a model that is shipped elsewhere must carry no row of the training data.
EXAMPLES: dict[str, Any] = {
    "text": "some words",
    "counts": "12:1 40:3",
    "vector": "1:0.5",
    "date": "2024-01-31",
    "number": 1,
    "quantity": 40,
}


@cache
def requirements() -> list[str]:
    found = []
    for name in LIBRARIES:
        if distribution := next(iter(metadata.distributions(name=name)), None):
            found.append(f"{name}=={distribution.version}")
    return found


@dataclass(frozen=True)
class Packager:
    """Each version of the code is bundled under a name of its own.

    So it cannot lose to an Oyer that is already imported, and a model outlives any later change to Oyer's modules.
    """

    dataset: Dataset
    workspace: Path

    @property
    def package(self) -> str:
        return f"oyer_model_{code_digest(*SERVING_CODE)}"

    def _bundle(self) -> Path:
        bundle = self.workspace / self.package
        if not bundle.exists():
            for source in (path for pattern in SERVING_CODE for path in package_path().glob(pattern)):
                target = bundle / source.relative_to(package_path())
                target.parent.mkdir(parents=True, exist_ok=True)
                code = re.sub(r"^from oyer\b", f"from {bundle.name}", source.read_text("utf-8"), flags=re.MULTILINE)
                target.write_text(code, "utf-8")
            for folder in [bundle, *(path for path in bundle.rglob("*") if path.is_dir())]:
                (folder / "__init__.py").touch()
        return bundle

    def save(self, predictor: Path, candidate: Candidate) -> Path:
        """The model's folder in the workspace."""
        folder = self.workspace / predictor.name.partition(".")[0]
        if folder.exists():
            return folder
        used = {name for recipe in candidate.recipes for name in recipe.feature_set.columns}
        kinds = {name: kind for name, kind in self.dataset.features.items() if name in used}
        # MLflow cannot describe a model with no input, so the baseline asks for the columns that it ignores.
        inputs = kinds or self.dataset.features
        bundle = self._bundle()
        model = Model(
            signature=self._signature(inputs),
            metadata={
                "oyer_format": FORMAT,
                "synthetic": self.dataset.synthetic,
                "columns": json.dumps(inputs),
                "candidate": candidate.model_dump_json(),
            },
        )
        example = pd.DataFrame([{name: EXAMPLES.get(kind, "a") for name, kind in inputs.items()}])
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{bundle.name}.tracking.served",
            data_path=str(predictor),
            code_paths=[str(bundle)],
            pip_requirements=requirements(),
            mlflow_model=model,
            input_example=example,
        )
        return folder

    def _signature(self, kinds: dict[str, Any]) -> ModelSignature:
        """MLflow would truncate or refuse `30.5`, a gap or `forty` in a typed column, so the model does the typing."""
        inputs = [ColSpec("string" if kind in STRINGS else AnyType(), name) for name, kind in kinds.items()]
        outputs = [ColSpec("double" if self.dataset.task == "regression" else "string", "label")]
        outputs += [ColSpec("double", f"probability_{name}") for name in self.dataset.classes]
        return ModelSignature(Schema(list(inputs)), Schema(list(outputs)))
