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


def matching(pattern: str, advice: str) -> AfterValidator:
    """Returns a validator that refuses a text with this advice, unless all of it matches the pattern."""

    def validate(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(validate)


# The message must not quote it, as it may be the secret itself.
_VARIABLE_ADVICE = "write the name of an environment variable, in capitals, and not its value."
Variable = Annotated[str, matching(r"[A-Z_][A-Z0-9_]*", _VARIABLE_ADVICE)]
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
        known = cls.model_fields
        if unknown := [key for key in data if key not in known]:
            raise ValueError(f"unknown key '{unknown[0]}'. {suggest(str(unknown[0]), known)}")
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
