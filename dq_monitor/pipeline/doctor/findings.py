"""What a check finds."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from dq_monitor.common.errors import DqError


class Finding(NamedTuple):
    status: Literal["ok", "warn", "fail", "skip"]
    message: str


def failure_of(subject: object, attempt: Callable[[], object]) -> Iterator[Finding]:
    """Nothing if it succeeds."""
    try:
        attempt()
    except DqError as error:
        yield Finding("fail", str(error) if str(subject) in str(error) else f"{subject}: {error}")
