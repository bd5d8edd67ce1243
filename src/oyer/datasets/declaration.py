"""A dataset's YAML, in parts by who needs them. Built-in datasets and users' own are declared alike."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, FiniteFloat, PositiveInt, field_validator, model_validator

from oyer.errors import UserError, choices, quote
from oyer.readers.names import column_key, match_names
from oyer.schema import UNUSED, kind_names
from oyer.schema.column import Spelling, TaskKind
from oyer.settings import Names, Settings
from oyer.storage import FORMAT, check_format, package_path

Split = Literal["train", "test", "eval"]
SPLITS: tuple[Split, ...] = ("train", "test", "eval")
ID = "example_id"
NAME = r"^\w[\w.-]{0,99}$"


class File(Settings):
    """A raw file. `also` gives other names that a user's copy may have; `column` names a file of vectors."""

    path: str
    split: Split | None = None
    checksum: str | None = None
    url: str | None = None
    also: tuple[str, ...] = ()
    column: str | None = None
    optional: bool = False
    sheet: str | None = None


class Part(Settings):
    """One encoder over some columns. With no columns it takes all that it can encode. Oyer fills in `model`."""

    encoder: str
    columns: tuple[str, ...] = ()
    words: PositiveInt = 10_000
    pairs: int | None = Field(None, ge=0)
    stop_words: bool = False
    chi2: PositiveInt | None = None
    svd: PositiveInt | None = None
    categories: Literal["auto", "one-hot", "ordinal"] = "auto"
    model: str | None = None
    otherwise: "Part | None" = None


class About(Settings):
    """For the registry, the report and the model card."""

    name: str = Field(pattern=NAME)
    synthetic: bool = False
    credit: str = ""
    licence: str = ""
    caveats: tuple[str, ...] = ()
    epilogue: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name


class Source(Settings):
    """Where the files are, and in what form."""

    reader: Literal["table", "aligned", "proceedings", "reuters"] = "table"
    url: str | None = None
    files: tuple[File, ...] = ()
    pattern: str | None = None
    deal: tuple[Split, ...] = ("train",)
    header: tuple[str, ...] | None = None
    encoding: str | None = None
    vectors: File | None = None


class Splitting(Settings):
    """Which rows may teach which."""

    group: str | None = None
    time: str | None = None
    test_share: float = Field(0.2, gt=0, lt=1)


class Meaning(Splitting):
    """What the columns are. Cleaning turns this into a Schema and a Task."""

    id: str | None = None
    target: str
    task: TaskKind
    positive: str | None = None
    labels: dict[str, str] = {}
    classes: tuple[str, ...] = ()
    columns: dict[str, str]
    spelling: Spelling = Spelling()
    optional: tuple[str, ...] = ()
    dropped_words: tuple[str, ...] = ()
    weight: str | None = None
    costs: dict[str, dict[str, FiniteFloat]] = {}
    monotone: dict[str, Literal["increasing", "decreasing"]] = {}
    subgroups: Names = ()

    @field_validator("columns")
    @classmethod
    def _has_known_kinds(cls, columns: dict[str, str]) -> dict[str, str]:
        for name, kind in columns.items():
            if kind not in kind_names():
                raise UserError(f"The kind of {quote(name)} is {quote(kind)}. {choices(kind, kind_names())}")
        return columns

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.group and self.time:
            raise ValueError("Set group or time, not both")
        if self.target in self.columns or column_key(self.target) == column_key(self.id or ID):
            raise ValueError(f"The target {quote(self.target)} is also among the columns or is the id. Remove it there")
        if self.weight and column_key(self.weight) == column_key(self.target):
            raise ValueError("The target cannot be the weight")
        return self

    @property
    def question(self) -> str:
        return question(self.target, self.task)

    @property
    def features(self) -> dict[str, str]:
        """The kind of each column that a model may see."""
        withheld = match_names(filter(None, (ID, self.id, self.group, self.weight)), self.columns).values()
        return {name: kind for name, kind in self.columns.items() if kind not in UNUSED and name not in withheld}


class Defaults(Settings):
    """What the search does unless params.yaml says otherwise."""

    metric: str
    feature_sets: dict[str, tuple[Part, ...]] = {}
    default_feature_sets: tuple[str, ...]


class Declaration(About, Source, Meaning, Defaults):
    format: int = FORMAT

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        check_format(self.format, f"The dataset {self.name}")
        return self


def question(target: str, task: TaskKind) -> str:
    """What two models must share to be versions of one. A class more or less does not change it."""
    return f"{quote(column_key(target), 200)} ({'classification' if task in ('binary', 'multiclass') else task})"


def check_same_question(held: str | None, declared: Declaration) -> None:
    if held not in (None, declared.question):
        raise UserError(
            f"The project {declared.name} predicts {held}, and {declared.question} is another model. "
            "Make a new project for it, or give it another `name` in the dataset YAML."
        )


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(package_path("datasets", "catalog").glob("*.yaml"))}


def declaration_path(name: str, path: Path) -> Path:
    if name in built_in():
        return built_in()[name]
    if not path.is_file():
        raise UserError(
            f"dataset is {quote(name)}, which is no YAML file or built-in name. {choices(name, built_in())}"
        )
    return path
