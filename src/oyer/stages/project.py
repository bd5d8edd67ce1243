"""A project's folder and its params.yaml."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field

from oyer.data.dataset import Dataset, declaration_path
from oyer.errors import UserError
from oyer.evaluation.settings import EvaluateSettings
from oyer.reporting.settings import ReportSettings
from oyer.search.settings import Names, TuneSettings
from oyer.settings import Settings


class Drop(Settings):
    columns: Names = ()
    words: Names = ()


class Params(Settings):
    dataset: str = "sample"
    source: str | None = None
    vectors: str | None = None
    seed: int = Field(0, ge=0, lt=2**31)
    drop: Drop = Drop()
    tune: TuneSettings = TuneSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    report: ReportSettings = ReportSettings()


@dataclass(frozen=True)
class Project:
    root: Path
    params: Params

    @classmethod
    def open(cls, folder: Path) -> "Project":
        """The project that holds this folder."""
        folder = folder.resolve()
        root = next((path for path in [folder, *folder.parents] if (path / "params.yaml").is_file()), None)
        if root is None or not folder.is_dir():
            raise UserError(
                f"{folder} is not in an Oyer project: there is no params.yaml. Go to one, or give --project."
            )
        return cls(root, Params.read(root / "params.yaml"))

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
    def declared(self) -> Dataset:
        return Dataset.read(self.declaration)

    @property
    def feature_sets(self) -> tuple[str, ...]:
        """Setting `vectors` asks for word vectors, so then the defaults include them."""
        names = self.declared.default_feature_sets
        if self.params.vectors and not any("glove" in name for name in names):
            names = (*names, "glove", *(["glove+misc"] if "misc" in names else []))
        return self.params.tune.feature_sets or names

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
    def registration(self) -> Path:
        return self.root / "registry" / "run.json"

    @property
    def champion_copy(self) -> Path:
        return self.root / "registry" / "champion"

    @property
    def predictions(self) -> Path:
        return self.root / "predictions"

    @property
    def reports(self) -> Path:
        return self.root / "reports"
