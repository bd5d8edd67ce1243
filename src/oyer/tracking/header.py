"""What a search's runs say about where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oyer.datasets.declaration import About


@dataclass(frozen=True)
class Header:
    """`description` is the experiment's and the registered model's.

    `key` names what was asked of the search, and `lineage` its data and commit. `kinds` are the columns'.
    """

    about: About
    description: str
    metric: str
    key: str
    params: Mapping[str, Any]
    lineage: Mapping[str, str]
    kinds: Mapping[str, str]
    rows: int

    @property
    def tags(self) -> dict[str, str]:
        data = "synthetic" if self.about.synthetic else "real"
        return {**self.lineage, "oyer.data": data, "mlflow.source.name": "oyer"}
