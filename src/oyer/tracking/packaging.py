"""A predictor's file as an MLflow model that needs no Oyer: signature, example, requirements and code."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from oyer.families import family_names
from oyer.schema import get_kind, schema
from oyer.schema.task import Task
from oyer.search.fingerprint import libraries, libraries_of, source_files
from oyer.search.records import Candidate
from oyer.storage import FORMAT, digest, package_path


@cache
def _serving_code() -> dict[Path, str]:
    """What a served model imports, with every family. The packages' own `__init__` files may find them by name."""
    paths = source_files(["tracking.served", *(f"families.{name}" for name in family_names())])
    return {path.relative_to(package_path()): path.read_text("utf-8") for path in paths}


@dataclass(frozen=True)
class Packager:
    """Each version of the code is bundled under a name of its own.

    So it cannot lose to an Oyer that is already imported, and a model outlives any later change to Oyer's modules.
    `own_libraries` are those that the user's plug-ins import.
    """

    schema: schema.Schema
    task: Task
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

    def _requirements(self) -> list[str]:
        imported = libraries_of(map(package_path, map(str, _serving_code())), lazy=False)
        return sorted({*imported, *libraries(["cloudpickle"]), *self.own_libraries})

    def save(self, predictor: Path, candidate: Candidate) -> Path:
        """The model's folder in the workspace."""
        folder = self.workspace / predictor.name.partition(".")[0]
        if folder.exists():
            return folder
        # MLflow cannot describe a model with no input, so the baseline asks for the columns that it ignores.
        needed = self.schema.only(candidate.columns)
        inputs = {name: column.kind for name, column in (needed.inputs or self.schema.inputs).items()}
        bundle = self._bundle()
        metadata = {"oyer_format": FORMAT, "synthetic": self.synthetic, "columns": json.dumps(inputs)}
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=f"{bundle.name}.tracking.served",
            data_path=str(predictor),
            code_paths=[str(bundle)],
            pip_requirements=self._requirements(),
            mlflow_model=Model(
                signature=self._signature(inputs), metadata=metadata | {"candidate": candidate.model_dump_json()}
            ),
            # Made-up values: a model that is shipped elsewhere must carry no row of the training data.
            input_example=pd.DataFrame([{name: get_kind(kind).example for name, kind in inputs.items()}]),
        )
        return folder

    def _signature(self, kinds: dict[str, str]) -> ModelSignature:
        """MLflow would truncate or refuse `30.5`, a gap or `forty` in a typed column, so the model does the typing."""
        outputs = [ColSpec("double" if self.task.kind == "regression" else "string", "label")]
        outputs += [ColSpec("double", f"probability_{name}") for name in self.task.classes]
        return ModelSignature(Schema([ColSpec(AnyType(), name) for name in kinds]), Schema(list(outputs)))
