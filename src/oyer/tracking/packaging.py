"""A predictor's file as an MLflow model that needs no Oyer: signature, example, requirements and code."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from oyer.predictor.predictor import Predictor
from oyer.search.fingerprint import libraries, libraries_of, source_files
from oyer.search.records import Candidate
from oyer.storage import FORMAT, digest, package_path
from oyer.tracking.loading import read_description

# What the server needs beyond the model's own imports. The whole of MLflow would be ten times the size.
SERVER = ["mlflow-skinny"]


@cache
def _serving_code() -> dict[Path, str]:
    """What a served model imports, with every kind of fitted model."""
    models = [f"models.{path.stem}" for path in package_path("models").glob("*.py")]
    paths = source_files(["tracking.served", "predictor.predictor", *models], without=("families",))
    return {path.relative_to(package_path()): path.read_text("utf-8") for path in paths}


@cache
def _requirements() -> set[str]:
    imported = libraries_of(map(package_path, map(str, _serving_code())), lazy=False)
    return {*(found for found in imported if not found.startswith("mlflow==")), *libraries(SERVER)}


def save_pointer(data: Path, loader: str, original: Path) -> Path:
    """Make the file's folder a model that `loader` opens, with the signature of the original."""
    model = Model(signature=read_description(original).signature)
    mlflow.pyfunc.add_to_model(model, loader_module=loader, data=data.name)
    model.save(str(data.with_name("MLmodel")))
    return data.parent


@dataclass(frozen=True)
class Packager:
    """Each version of the code is bundled under a name of its own.

    So it cannot lose to an Oyer that is already imported, and a model outlives any later change to Oyer's modules.
    `example` is a made-up record, and `own_libraries` are those that the user's plug-ins import.
    """

    example: Mapping[str, Any]
    synthetic: bool
    workspace: Path
    own_libraries: tuple[str, ...] = ()

    def _bundle(self) -> Path:
        bundle = self.workspace / f"oyer_model_{digest(list(_serving_code().values()))}"
        if not bundle.exists():
            for path, code in {Path("__init__.py"): "", **_serving_code()}.items():
                (bundle / path).parent.mkdir(parents=True, exist_ok=True)
                (bundle / path).write_text(re.sub(r"(?m)^from oyer\b", f"from {bundle.name}", code), "utf-8")
        return bundle

    def save(self, path: Path, predictor: Predictor, candidate: Candidate, card: str) -> Path:
        """The folder, in the workspace, of the model whose file is at `path`."""
        folder = self.workspace / path.name.partition(".")[0]
        if folder.exists():
            return folder
        # MLflow cannot describe a model with no input, so the baseline asks for the columns that it ignores.
        example = {name: self.example[name] for name in predictor.schema.inputs or self.example}
        kinds = {name: column.kind for name, column in predictor.schema.inputs.items()}
        metadata = {"oyer_format": FORMAT, "synthetic": self.synthetic, "columns": json.dumps(kinds)}
        own = [*self.own_libraries, *libraries(["cloudpickle", "sklearn"])] if predictor.has_code else []
        bundle = self._bundle()
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{bundle.name}.tracking.served",
            data_path=str(path),
            code_paths=[str(bundle)],
            pip_requirements=sorted({*_requirements(), *own, *libraries(predictor.needs[0])}),
            mlflow_model=Model(
                signature=_signature(list(example), predictor),
                metadata=metadata | {"candidate": candidate.model_dump_json()},
            ),
            input_example=pd.DataFrame([example]),
        )
        (folder / "README.md").write_text(card, encoding="utf-8")
        return folder


def _signature(names: list[str], predictor: Predictor) -> ModelSignature:
    """MLflow would truncate or refuse `30.5`, a gap or `forty` in a typed column, so the model does the typing."""
    outputs = [ColSpec("double" if predictor.task.kind == "regression" else "string", "label")]
    outputs += [ColSpec("double", f"probability_{name}") for name in predictor.task.classes]
    params = ParamSchema([ParamSpec("reasons", "long", 0), ParamSpec("interval", "double", 0.0)])
    return ModelSignature(Schema([ColSpec(AnyType(), name) for name in names]), Schema(list(outputs)), params)
