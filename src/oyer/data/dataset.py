"""A dataset's declaration. Built-in datasets and users' own are the same YAML."""

import unicodedata
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from oyer.errors import UserError, choices, quote
from oyer.settings import Settings
from oyer.storage import FORMAT, check_format, package_path

Kind = Literal["number", "quantity", "category", "list", "date", "text", "counts", "vector", "identifier", "ignored"]
TaskKind = Literal["binary", "multiclass", "multilabel", "regression"]
EncoderName = Literal["bow", "tfidf", "glove", "misc", "vector"]
Split = Literal["train", "test", "eval"]
SPLITS: tuple[Split, ...] = ("train", "test", "eval")
ID = "example_id"


class File(Settings):
    """A raw file. `also` gives other names that a user's copy may have; `column` names a file of vectors."""

    path: str
    split: Split | None = None
    checksum: str | None = None
    url: str | None = None
    also: tuple[str, ...] = ()
    column: str | None = None
    optional: bool = False


class Part(Settings):
    """One encoder over some columns. With no columns it takes all that it can encode."""

    encoder: EncoderName
    columns: tuple[str, ...] = ()
    words: PositiveInt = 10_000
    pairs: int = Field(default_factory=lambda part: 20_000 if part.get("encoder") == "tfidf" else 0, ge=0)
    stop_words: bool = False
    chi2: PositiveInt | None = None
    svd: PositiveInt | None = None
    categories: Literal["auto", "one-hot", "ordinal"] = "auto"
    otherwise: "Part | None" = None


class Spelling(Settings):
    """How to read `1,234` and `01/02/2024` where the file itself does not settle it."""

    decimal: Literal[".", ","] | None = None
    dates: Literal["day-first", "month-first"] | None = None


class Dataset(Settings):
    format: int = FORMAT
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$")
    synthetic: bool = False
    credit: str = ""
    licence: str = ""
    caveats: tuple[str, ...] = ()
    epilogue: str = ""

    reader: Literal["table", "aligned", "proceedings", "reuters"] = "table"
    url: str | None = None
    files: tuple[File, ...] = ()
    pattern: str | None = None
    deal: tuple[Split, ...] = ("train",)
    header: tuple[str, ...] | None = None
    spelling: Spelling = Spelling()
    vectors: File | None = None

    id: str | None = None
    target: str
    task: TaskKind
    positive: str | None = None
    labels: dict[str, str] = {}
    classes: tuple[str, ...] = ()
    columns: dict[str, Kind]
    optional: tuple[str, ...] = ()
    subgroups: tuple[str, ...] = ()
    dropped_words: tuple[str, ...] = ()

    group: str | None = None
    time: str | None = None
    test_share: float = Field(0.2, gt=0, lt=1)

    metric: str
    feature_sets: dict[str, tuple[Part, ...]] = {}
    default_feature_sets: tuple[str, ...]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        check_format(self.format, f"The dataset {self.name}")
        if self.group and self.time:
            raise ValueError("Set group or time, not both")
        if column_key(self.target) in {column_key(name) for name in [*self.columns, self.id or ID]}:
            raise ValueError(f"The target {quote(self.target)} is also among the columns or is the id. Remove it there")
        return self

    @property
    def features(self) -> dict[str, Kind]:
        """The columns that a model may see."""
        withheld = {column_key(name) for name in (ID, self.id, self.group) if name}
        return {
            name: kind
            for name, kind in self.columns.items()
            if kind not in ("identifier", "ignored") and column_key(name) not in withheld
        }

    def parts_of(self, feature_set: str) -> list[Part]:
        """Each encoder is a feature set of its own name, unless the declaration defines that name."""
        known = {name: (Part(encoder=name),) for name in get_args(EncoderName)} | self.feature_sets
        names = [feature_set] if feature_set in known else [name.strip() for name in feature_set.split("+")]
        for name in names:
            if name not in known:
                raise UserError(f"There is no feature set {quote(name)}. {choices(name, known)} Join several with +.")
        return [part for name in names for part in known[name]]

    @property
    def title(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name


def column_key(name: object) -> str:
    """Names that differ only in case or spacing are the same column."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(package_path("data", "catalog").glob("*.yaml"))}


def declaration_path(name: str, path: Path) -> Path:
    if name in built_in():
        return built_in()[name]
    if not path.is_file():
        raise UserError(
            f"dataset is {quote(name)}, which is no YAML file or built-in name. {choices(name, built_in())}"
        )
    return path
