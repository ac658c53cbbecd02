"""Retries a request that failed in a way that may pass.

urllib3's Retry ends where the body begins, so it would miss an answer that is cut off.
"""

from collections.abc import Callable
from contextlib import suppress
from time import sleep
from typing import Any, TypeVar

from dq_monitor.common.errors import TransientFault

_TRIES, _LONGEST_WAIT_SECONDS = 6, 600

T = TypeVar("T")


class RetryableError(Exception):
    """A request is worth another try. `cause` follows the service's name, as in "answered HTTP 503"."""

    def __init__(self, cause: str, fix: str = "Run again later.", retry_after: str | None = None) -> None:
        from urllib3.exceptions import InvalidHeader
        from urllib3.util import Retry

        super().__init__(cause)
        self.fix, self.wait_seconds = fix, 0.0
        with suppress(InvalidHeader, ValueError, OverflowError):
            self.wait_seconds = Retry().parse_retry_after(retry_after or "0")


def with_retries(service: str, attempt: Callable[[], T]) -> T:
    """Retries after 1, 2, 4, 8 and 16 seconds, or as Retry-After asks, and then raises a TransientFault."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

    def wait(state: Any) -> float:
        error: RetryableError = state.outcome.exception()
        if error.wait_seconds > _LONGEST_WAIT_SECONDS:
            too_long = f"asked for a wait of more than {_LONGEST_WAIT_SECONDS} seconds"
            raise TransientFault(f"{service} {error} and {too_long}. Run again later.")
        return max(error.wait_seconds, wait_exponential()(state))

    retry = retry_if_exception_type(RetryableError)
    try:
        return Retrying(sleep, stop=stop_after_attempt(_TRIES), wait=wait, retry=retry, reraise=True)(attempt)
    except RetryableError as error:
        raise TransientFault(f"{service} {error}, on the last of {_TRIES} tries. {error.fix}") from None
