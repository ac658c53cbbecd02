"""The ways in which a command goes wrong. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class DqError(Exception):
    def __init__(self, message: object) -> None:
        super().__init__(" ".join(str(message).split()))


class ConfigError(DqError):
    """Wrong usage or configuration. Nothing was written."""


class UsageError(ConfigError):
    """A slip in the command itself, which only the person who typed it needs to hear of."""


class RunError(DqError):
    """Some work could not be done."""


class TransientFault(RunError):
    """A fault that may pass by itself, so that trying again makes sense."""


class Busy(TransientFault):
    """Another run holds the lock."""


def cause_of(error: Exception) -> str:
    """Only our own errors and the system's are known to quote no data."""
    return str(error) if isinstance(error, DqError | OSError) else f"An unexpected {type(error).__name__}."


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or else all of them."""
    choices = list(valid)
    nearest = get_close_matches(wrong.lower(), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {', '.join(choices)}."


def plural(number: int, noun: str, nouns: str = "") -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def listed(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20} more" if names[20:] else "")
