"""A trial in which some settings, or all, are given and not searched."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oyer.errors import choices, quote


class Fixed:
    """Answers a family's questions from `given`, whatever the search range, and passes the rest to an Optuna trial.

    `params` records every answer.
    """

    def __init__(self, given: Mapping[str, Any], trial: Any = None, aliases: Mapping[str, str] | None = None) -> None:
        self.given, self.trial, self.aliases = given, trial, aliases or {}
        self.params: dict[str, Any] = {}

    def _answer(self, name: str, convert: Callable[[Any], Any], ask: Callable[[Any], Any]) -> Any:
        key = next((key for key in (name, self.aliases.get(name, name)) if key in self.given), None)
        if key is None and self.trial is None:
            raise KeyError(f"the settings have no {name}")
        if key is None:
            self.params[name] = ask(self.trial)
        else:
            try:
                self.params[name] = self.params[key] = convert(self.given[key])
            except (TypeError, ValueError) as error:
                raise ValueError(f"{key} is {quote(self.given[key])}: {error}") from None
        return self.params[name]

    def suggest_float(self, name: str, *bounds: float, **options: Any) -> Any:
        return self._answer(name, float, lambda trial: trial.suggest_float(name, *bounds, **options))

    def suggest_int(self, name: str, *bounds: int, **options: Any) -> Any:
        def whole(value: Any) -> int:
            if float(value) % 1:
                raise ValueError("give a whole number")
            return int(float(value))

        return self._answer(name, whole, lambda trial: trial.suggest_int(name, *bounds, **options))

    def suggest_categorical(self, name: str, options: Sequence[Any]) -> Any:
        def chosen(value: Any) -> Any:
            for option in options:
                if option == value or str(option).lower() == str(value).lower():
                    return option
            raise ValueError(choices(str(value), map(str, options)).rstrip("."))

        return self._answer(name, chosen, lambda trial: trial.suggest_categorical(name, options))
