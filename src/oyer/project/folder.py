"""A project's folder, and where things are in it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oyer.datasets.declaration import Declaration, check_same_question, declaration_path, question
from oyer.datasets.sources import WORD_VECTORS
from oyer.errors import UserError
from oyer.project.params import Params
from oyer.storage import read_json
from oyer.tracking.location import relocate

if TYPE_CHECKING:
    from oyer.datasets.cleaning import Tables
    from oyer.search.search import Search

RECORD = "oyer.json"


@dataclass(frozen=True)
class Ready:
    """What the process that runs the stages has already worked out, so that they need not."""

    declared: Declaration | None = None
    tables: "Tables | None" = None
    search: "Search | None" = None


@dataclass(frozen=True)
class Project:
    root: Path
    params: Params
    ready: Ready = field(default_factory=Ready)

    @classmethod
    def open(cls, folder: Path, ready: Ready | None = None) -> "Project":
        """The project that holds this folder. Whichever command comes first in a moved one mends the store's paths."""
        folder = folder.resolve()
        root = next((path for path in [folder, *folder.parents] if (path / "params.yaml").is_file()), None)
        if root is None or not folder.is_dir():
            raise UserError(
                f"{folder} is not in an Oyer project: there is no params.yaml. Go to one, or give --project."
            )
        project = cls(root, Params.read(root / "params.yaml"), ready or Ready())
        relocate(project.home)
        return project

    @property
    def home(self) -> Path:
        """Where the store and the cache are. DVC runs a queued experiment in a throw-away copy, deep inside it."""
        copies = (path for path in self.root.parents if path.parts[-3:] == (".dvc", "tmp", "exps"))
        return next((path.parents[2] for path in copies), self.root)

    def find(self, path: str) -> Path:
        """A path from the settings. A throw-away copy lacks what git and DVC do not track."""
        found = self.root / Path(path).expanduser()
        return found if found.exists() and ".." not in Path(path).parts else self.home / Path(path).expanduser()

    @cached_property
    def declaration(self) -> Path:
        return declaration_path(self.params.dataset, self.find(self.params.dataset))

    @cached_property
    def declared(self) -> Declaration:
        return self.ready.declared or Declaration.read(self.declaration)

    @property
    def plugin_paths(self) -> list[Path]:
        if wrong := next((path for path in self.params.plugins if not self.find(path).is_file()), None):
            raise UserError(f"plugins has {wrong}, which is not a file. Give a Python file's path in the project.")
        return list(map(self.find, self.params.plugins))

    @property
    def feature_sets(self) -> tuple[str, ...]:
        """Setting `vectors` or `embeddings` asks for those, so then the defaults include them."""
        names = self.declared.default_feature_sets
        if self.params.vectors and not any(WORD_VECTORS in name for name in names):
            names = (*names, WORD_VECTORS, *([f"{WORD_VECTORS}+misc"] if "misc" in names else []))
        if self.params.embeddings and not any("embedding" in name for name in names):
            misc = "+misc" if "misc" in names else ""
            names = tuple(dict.fromkeys([*names, "embedding", f"embedding{misc}", f"tfidf+embedding{misc}", "tokens"]))
        return self.params.tune.feature_sets or names

    def read(self, path: str) -> dict[str, Any]:
        """One of the project's JSON records, or nothing if it is not there yet."""
        return dict(read_json(self.root / path)) if (self.root / path).exists() else {}

    def check_question(self) -> None:
        """Refuse another target or task than the champion's, before anything is deleted."""
        record, cleaned = self.read("registry/champion/version.json"), self.read("data/clean/dataset.json")
        last = question(cleaned["target"], cleaned["task"]) if cleaned.get("name") == self.declared.name else None
        if record.get("model") == self.declared.name:
            check_same_question(record["tags"].get("oyer.question", last), self.declared)

    @property
    def raw(self) -> Path:
        return self.root / "data" / "raw"

    @property
    def clean(self) -> Path:
        return self.root / "data" / "clean"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def reports(self) -> Path:
        return self.root / "reports"
