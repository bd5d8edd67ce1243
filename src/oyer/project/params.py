"""params.yaml."""

from pydantic import Field

from oyer.evaluation.settings import EvaluateSettings
from oyer.report.settings import ReportSettings
from oyer.search.settings import TuneSettings
from oyer.settings import Names, Settings


class Drop(Settings):
    columns: Names = ()
    words: Names = ()


class Register(Settings):
    all_rows: bool = False


class Params(Settings):
    dataset: str = "sample"
    source: str | None = None
    vectors: str | None = None
    embeddings: str | None = None
    plugins: Names = ()
    seed: int = Field(0, ge=0, lt=2**31)
    drop: Drop = Drop()
    tune: TuneSettings = TuneSettings()
    register_: Register = Field(Register(), alias="register")
    evaluate: EvaluateSettings = EvaluateSettings()
    report: ReportSettings = ReportSettings()
