"""A logged-on session with one OData service."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import parse_qsl, urlsplit

from requests import Response

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.ingest.odata.logon import authorization
from dq_monitor.ingest.odata.transport import Transport, status_of
from dq_monitor.project.feeds import Feed

_CSRF = "X-CSRF-Token"
_SNAPSHOT_LOST = b"COE0019"
_WEB_PAGE = re.compile(rb"<(!doctype\s+html|html|head|body|form)\b", re.IGNORECASE)
_FIXES = {
    400: "Check `filter`, `select`, `sap_client`, `paging` and `check_count`.",
    401: "Check `auth`, its variables and `sap_client`.",
    403: "Have the user authorised for this service and entity set.",
    404: "Check `url`, and that the service is active.",
}

T = TypeVar("T")


class Service:
    def __init__(self, feed: Feed) -> None:
        options = dict(parse_qsl(urlsplit(feed.url).query, keep_blank_values=True))
        if feed.sap_client:
            options["sap-client"] = feed.sap_client
        self._transport = Transport(feed.url, feed.timeout_seconds, options)
        self._feed = feed
        self._headers = {"OData-MaxVersion": "4.0"} if feed.protocol == "v4" else {}
        self.name = self._transport.name
        self.resolve = self._transport.resolve
        self.close = self._transport.close

    def get(self, url: str, headers: Mapping[str, str], parse: Callable[[Response], T]) -> T:
        """`parse` raises a Setback to have the request repeated."""
        return self._transport.retrying(lambda: parse(self._checked(self._logged_on(url, headers))))

    def _logged_on(self, url: str, headers: Mapping[str, str]) -> Response:
        auth = self._feed.auth
        if not auth:
            return self._send(url, headers)
        if "Authorization" in self._headers:
            response = self._send(url, headers)
            # A token may have expired. A refused password is not sent again, which could lock the user.
            if auth.method == "basic" or response.status_code not in (401, 403):
                return response
        self._headers["Authorization"] = authorization(self._feed, auth)
        return self._send(url, headers)

    def _send(self, url: str, headers: Mapping[str, str]) -> Response:
        response = self._transport.send(url, {**self._headers, **headers})
        # With the cookies, this keeps SuccessFactors from opening a session for each page.
        if (token := response.headers.get(_CSRF)) and token.lower() != "required":
            self._headers[_CSRF] = token
        return response

    def _checked(self, response: Response) -> Response:
        # Even on the same host, a redirect could drop the filter or the offset.
        if response.is_redirect:
            raise RunError(
                f"{self.name} answered with a redirect, which was not followed. "
                "Write the final address in `url`, and give `auth` a user that needs no single sign-on."
            )
        if response.status_code != 200:
            if _SNAPSHOT_LOST in response.content:
                raise TransientFault(f"{self.name} lost its snapshot before the last page. Run again.")
            # An error 500 is not repeated at once, as each try may leave a dump in SAP.
            kind = TransientFault if response.status_code == 500 else RunError
            fix = _FIXES.get(response.status_code, "Look it up in the service's error log.")
            raise kind(f"{self.name} answered {status_of(response)}. {fix}")
        start = response.content[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
        if start.startswith(b"<") and _WEB_PAGE.search(start):
            raise RunError(
                f"{self.name} answered with a web page, probably a login form. "
                "Check `url`, and give `auth` a technical user that needs no single sign-on."
            )
        return response
