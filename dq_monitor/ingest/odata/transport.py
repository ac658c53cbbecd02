"""HTTP with one origin: timeouts, and faults in words that are safe to log."""

import json
import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit, urlunsplit

import requests
from urllib3.exceptions import ReadTimeoutError

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import Setback, retried
from dq_monitor.project.feeds import is_loopback

_BUSY = (429, 502, 503, 504)

# urllib3 logs whole addresses, and a next link can hold the key of a row.
_is_sending = ContextVar("is_sending", default=False)
for _logger in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_logger).addFilter(lambda record: not _is_sending.get())

T = TypeVar("T")


class Transport:
    """Its cookies and credentials reach only the origin of `url`."""

    def __init__(self, url: str, timeout_seconds: float, options: Mapping[str, str]) -> None:
        """`options` are added to every request that lacks them."""
        self.name = url.partition("?")[0]
        self._url = url
        self._timeout_seconds = timeout_seconds
        self._options = options
        self._session = requests.Session()
        # Without an auth of its own, requests would replace the Authorization header from ~/.netrc.
        self._session.auth = lambda request: request

    def close(self) -> None:
        self._session.close()

    def resolve(self, link: str, base: str) -> str:
        """The address of a link that the server sent."""
        try:
            target = urlsplit(urljoin(base, link))
            is_ours = is_same_origin(target.geturl(), self._url) and "@" not in target.netloc
        except ValueError:
            is_ours = False
        if not is_ours:
            raise RunError(
                f"{self.name} pointed to another host, port or scheme, which was not followed. "
                "Use that host in `url`, have the proxy rewrite links, or set `paging: offset`."
            )
        # Our own spelling of the host, so that no two parsers can disagree about it.
        return urlunsplit((*urlsplit(self._url)[:2], target.path, target.query, ""))

    def send(
        self, url: str, headers: Mapping[str, str], form: Mapping[str, str] | None = None
    ) -> requests.Response:
        """One GET, or one POST of `form`. It follows no redirect."""
        _is_sending.set(True)
        try:
            response = self._session.request(
                "POST" if form else "GET",
                self._completed(url),
                headers=headers,
                data=form,
                timeout=self._timeout_seconds,
                allow_redirects=False,
                # Plain http is allowed on loopback, so it must not leave through a proxy.
                proxies={"no_proxy": urlsplit(url).hostname or ""} if is_loopback(url) else None,
            )
        except (OSError, ValueError) as error:
            # The error's own text holds the query string.
            raise self._worded(error) from None
        finally:
            _is_sending.set(False)
        if response.status_code in _BUSY:
            raise Setback(f"answered {status_of(response)}", retry_after=response.headers.get("Retry-After"))
        return response

    def retrying(self, attempt: Callable[[], T]) -> T:
        return retried(self.name, attempt)

    def _completed(self, url: str) -> str:
        present = dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))
        client = self._options.get("sap-client")
        if client and present.get("sap-client", client) != client:
            raise RunError(f"{self.name} pointed to another SAP client. Check `sap_client`.")
        return with_options(url, {k: v for k, v in self._options.items() if k not in present})

    def _worded(self, error: Exception) -> Exception:
        # Silence in the middle of a body comes wrapped as a broken connection.
        if isinstance(error, requests.Timeout) or any(isinstance(a, ReadTimeoutError) for a in error.args):
            return Setback(
                f"was silent for {self._timeout_seconds:g} seconds",
                "Run again later, lower `page_size` or raise `timeout_seconds`.",
            )
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return RunError(
                f"The certificate of {self.name} is not trusted. "
                "Check `url`, or set REQUESTS_CA_BUNDLE to your company's CA file."
            )
        if isinstance(error, requests.RequestException) and not isinstance(error, ValueError):
            return Setback(
                "could not be reached, or dropped the connection", "Check `url`, or run again later."
            )
        return RunError(
            f"No request could be made to {self.name} ({type(error).__name__}). "
            "Check `url`, and the variables HTTPS_PROXY and REQUESTS_CA_BUNDLE."
        )


def is_same_origin(url: str, other: str) -> bool:
    def origin(address: str) -> tuple[object, ...]:
        parts = urlsplit(address)
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)

    return origin(url) == origin(other)


def with_options(url: str, options: Mapping[str, str]) -> str:
    if not options:
        return url
    # In OData a space is %20, never a plus.
    return url + ("&" if "?" in url else "?") + urlencode(options, quote_via=quote, safe="$,/:'()")


def status_of(response: requests.Response) -> str:
    """The status and any error code. The error's text is left out, as it may quote data or secrets."""
    code: Any = None
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(response.content)["error"]
        code = error["code"] if isinstance(error, dict) else error
    is_code = isinstance(code, str) and re.fullmatch(r"[\w/.]{1,60}", code)
    return f"HTTP {response.status_code}" + (f" ({code})" if is_code else "")
