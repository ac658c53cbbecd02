"""Validates what users write in YAML, and reports each mistake in one line."""

import re
from itertools import pairwise
from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BeforeValidator, StringConstraints

from dq_monitor.common.errors import ConfigError, suggest


def as_list(value: Any) -> Any:
    """Lets users write one value, or none, where a list is expected."""
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _checked_variable(name: str) -> str:
    # The message must not quote it, as it may be the secret itself.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("write the name of an environment variable, in capitals, and not its value.")
    return name


Variable = Annotated[str, AfterValidator(_checked_variable)]
Name = Annotated[str, StringConstraints(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]


class Declared(pydantic.BaseModel):
    """The base of every mapping that users declare in YAML. An unknown key is an error."""

    model_config = pydantic.ConfigDict(frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("expected keys with values, as in {key: value}.")
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggest(str(key), cls.model_fields)}")
        return data

    @classmethod
    def read(cls, data: object, place: str) -> Self:
        """Validates `data`, or raises a ConfigError that starts with `place`, such as a file's name."""
        try:
            return cls.model_validate({} if data is None else data)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            keys = [
                part if isinstance(part, str) else f"entry {part + 1}"
                for before, part in pairwise(("", *first["loc"]))
                if isinstance(part, str) or before in ("monitors", "alerts")
            ]
            reason = first["msg"].removeprefix("Value error, ")
            if first["type"] == "string_type" and isinstance(first["input"], bool):
                reason += ". Put it in quotes, since YAML takes words such as NO for true or false."
            raise ConfigError(": ".join([place, *keys, reason])) from None
