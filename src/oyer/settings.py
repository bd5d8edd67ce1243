"""Strict, frozen settings, read from YAML."""

from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from oyer.errors import UserError, quote


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(listed)]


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


class TextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Every scalar but null stays text, and its key's type decides what it is.

    YAML 1.1 and 1.2 disagree about `no`, `1e-2` and `010`, and files here are written by tools of both kinds.
    """

    yaml_implicit_resolvers = {
        start: [(tag, form) for tag, form in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def parse_yaml(text: str | bytes) -> Any:
    return yaml.load(text, TextLoader)


def read_yaml(path: Path) -> Any:
    try:
        return parse_yaml(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
