"""The champion for `oyer serve`: MLflow's server, with this installation's code and none from the model's folder."""

import tempfile
from pathlib import Path

from oyer.project.folder import Project
from oyer.project.versions import Registered, load_predictor, open_registry
from oyer.storage import read_json, write_json
from oyer.tracking.packaging import save_pointer
from oyer.tracking.served import Served


def servable(project: Project) -> Path:
    """A folder for `mlflow models serve`."""
    with open_registry(project) as registry:
        model = Registered(project, registry, registry.version("champion"))
    if not model.is_oyers:
        return model.folder
    # MLflow would take something like %41 in a path for an escape.
    home = Path(tempfile.mkdtemp()) if "%" in str(project.home) else project.home / ".oyer" / "serving"
    write_json(home / model.version / "pointer.json", {"folder": str(model.folder), "tags": model.tags})
    return save_pointer(home / model.version / "pointer.json", __name__, model.folder)


def _load_pyfunc(path: str) -> Served:
    pointer = read_json(Path(path))
    return Served(load_predictor(Path(pointer["folder"]), pointer["tags"]))
