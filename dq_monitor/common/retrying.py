"""Repeats a request that failed in a way that may pass.

urllib3's Retry ends where the body begins, so it would miss an answer that is cut off.
"""

from collections.abc import Callable
from time import sleep
from typing import TypeVar

from dq_monitor.common.errors import TransientFault

_WAITS_SECONDS = (1, 2, 4, 8, 16)
_LONGEST_WAIT_SECONDS = 600

T = TypeVar("T")


class Setback(Exception):
    """Worth another try. `cause` reads on from the service's name, and `retry_after` is the header."""

    def __init__(self, cause: str, fix: str = "Run again later.", retry_after: str | None = None) -> None:
        super().__init__(cause)
        self.fix = fix
        self.wait_seconds = _seconds(retry_after) if retry_after else 0


def retried(service: str, attempt: Callable[[], T]) -> T:
    """Raises a TransientFault when it gives up."""
    waits = list(_WAITS_SECONDS)
    while True:
        try:
            return attempt()
        except Setback as setback:
            if setback.wait_seconds > _LONGEST_WAIT_SECONDS:
                raise TransientFault(
                    f"{service} {setback} and asked for a wait of more than "
                    f"{_LONGEST_WAIT_SECONDS} seconds. Run again later."
                ) from None
            if not waits:
                raise TransientFault(
                    f"{service} {setback}, on the last of {len(_WAITS_SECONDS) + 1} tries. {setback.fix}"
                ) from None
            sleep(max(setback.wait_seconds, waits.pop(0)))


def _seconds(retry_after: str) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(retry_after)
    except (InvalidHeader, ValueError, OverflowError):
        return 0
