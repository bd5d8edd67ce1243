"""Strict, frozen settings, read from YAML."""

from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from oyer.errors import UserError, quote


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def parse(cls, content: Any, where: object) -> Self:
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(str(part) for part in fault["loc"] if "[" not in str(part)) or "the content"
            if fault["type"] == "extra_forbidden":
                raise UserError(f"{where}: unknown key {quote(key)}. Correct or remove it.") from None
            if fault["type"] == "missing":
                raise UserError(f"{where}: the key {quote(key)} is missing. Add it.") from None
            reason = fault["msg"].removeprefix("Value error, ")
            found = f"{key} is {quote(fault['input'])}. " if fault["loc"] else ""
            raise UserError(f"{where}: {found}{reason}.") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.parse(read_yaml(path), path)


def read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
