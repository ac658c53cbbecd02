"""HTTP with one Qlik site: logon, patience, and faults in words that are safe to log."""

import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar

import requests

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import Setback, retried
from dq_monitor.project.settings.services import Qlik

_REQUEST_SECONDS = 30
_POLL_SECONDS = 5
_CERTIFICATES = ("client.pem", "client_key.pem", "root.pem")
_PENDING = "RELOADS-007"
_TRY_LATER = "Check `url`, or try again later."
_FIXES: dict[int | str, str] = {
    "RELOADS-013": "The tenant's quota of reloads is spent.",
    401: "Renew the token or the certificates.",
    403: "Let that user read and reload the app.",
    404: "Check `url`, and `app_id` or `task_id`.",
}

T = TypeVar("T")


class Busy(Exception):
    """Qlik is at work, and should be asked again. The text says at what."""


class Site:
    def __init__(self, qlik: Qlik) -> None:
        self._qlik = qlik
        self._deadline = monotonic() + 60 * qlik.timeout_minutes
        self._session = requests.Session()
        # Without an auth of its own, requests would replace the Authorization header from ~/.netrc.
        self._session.auth = lambda request: request
        # Plain http is allowed on loopback, so it must not leave through a proxy.
        self._session.trust_env = qlik.url.startswith("https://")
        self._verify: str | None = None
        if qlik.token_env:
            self._session.headers["Authorization"] = f"Bearer {_read(qlik.token_env)}"
        elif qlik.certificates_env and qlik.user:
            certificate, key, self._verify = _certificates(qlik.certificates_env)
            self._session.cert = certificate, key
            self._session.headers["X-Qlik-User"] = "UserDirectory={}; UserId={}".format(
                *qlik.user.split("\\")
            )
        if qlik.task_id:
            xrf_key = secrets.token_hex(8)
            self._session.params = {"xrfkey": xrf_key}
            self._session.headers["X-Qlik-Xrfkey"] = xrf_key

    def close(self) -> None:
        self._session.close()

    def until_done(self, attempt: Callable[[], T]) -> T:
        """Repeats it while Qlik is busy, and a few times in a row while it fails in a way that may pass."""

        def in_time() -> T:
            try:
                return attempt()
            except Setback as setback:
                self._need_time(setback.wait_seconds, f"{self._qlik.url} {setback}")
                raise
            except (LookupError, TypeError, AttributeError):
                raise self._not_qlik() from None

        while True:
            try:
                return retried(self._qlik.url, in_time)
            except Busy as busy:
                self._need_time(_POLL_SECONDS, str(busy))
                sleep(_POLL_SECONDS)

    def send(self, method: str, path: str, *, may_be_gone: bool = False, **options: Any) -> Any:
        """The answer's JSON, or None for what is gone. Call it within `until_done`."""
        response = self._request(method, path, options)
        status, code = response.status_code, _error_code(response)
        if status == 404 and may_be_gone:
            return None
        if code == _PENDING:
            raise Busy("an earlier reload of the app is still pending")
        answered = f"answered HTTP {status}" + (f" ({code})" if code else "")
        if status == 429 or status >= 500:
            raise Setback(answered, _TRY_LATER, response.headers.get("Retry-After"))
        if status >= 400:
            fix = _FIXES.get(code) or _FIXES.get(status, "Check the keys under `qlik`.")
            raise RunError(f"{self._qlik.url} {answered}. {fix}")
        with suppress(ValueError):
            if status < 300:
                return response.json()
        raise self._not_qlik()

    def _request(self, method: str, path: str, options: dict[str, Any]) -> requests.Response:
        url = self._qlik.url
        try:
            return self._session.request(
                method,
                url + path,
                timeout=_REQUEST_SECONDS,
                allow_redirects=False,
                verify=self._verify,
                **options,
            )
        # An error's own text may quote a header.
        except requests.Timeout:
            raise Setback(f"was silent for {_REQUEST_SECONDS} seconds", _TRY_LATER) from None
        except (OSError, ValueError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise RunError(
                    f"The certificate of {url} is not trusted. Write the host as the certificate names it, "
                    f"and check {'root.pem' if self._verify else 'REQUESTS_CA_BUNDLE'}."
                ) from None
            if isinstance(error, ValueError):
                raise RunError(f"No request could be made to {url}. Check `url` and the token.") from None
            if isinstance(error, requests.exceptions.SSLError):
                raise Setback(
                    "did not take the TLS connection or the client's certificate", _TRY_LATER
                ) from None
            raise Setback("could not be reached, or dropped the connection", _TRY_LATER) from None

    def _need_time(self, seconds: float, cause: str) -> None:
        if monotonic() + seconds > self._deadline:
            minutes = self._qlik.timeout_minutes
            raise RunError(f"`timeout_minutes` ({minutes:g}) is not enough: {cause}.") from None

    def _not_qlik(self) -> RunError:
        return RunError(
            f"{self._qlik.url} did not answer as Qlik's API does, and may have asked for a login. "
            "Check `url`, which for a virtual proxy ends with its prefix."
        )


def _read(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise RunError(f"The variable {variable} is not set. Set it where dq runs.")
    return value


def _certificates(variable: str) -> list[str]:
    paths = [Path(_read(variable), name) for name in _CERTIFICATES]
    if missing := [path.name for path in paths if not os.access(path, os.R_OK)]:
        raise RunError(
            f"{variable} must name a folder with a readable {missing[0]}. "
            "Export the certificates from the QMC in PEM format, with no password."
        )
    return list(map(str, paths))


def _error_code(response: requests.Response) -> str:
    """An error's text is left out, as it may quote data."""
    with suppress(ValueError, LookupError, TypeError):
        return as_code(response.json()["errors"][0]["code"])
    return ""


def as_code(value: object) -> str:
    return value if isinstance(value, str) and re.fullmatch(r"[\w.:-]{1,60}", value) else ""
