"""The few requests that we send to Google Drive. None is about permissions, and none deletes for good."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from http.client import HTTPException
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from dq_monitor.common.errors import RunError
from dq_monitor.common.retrying import Setback, retried

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

# A file or folder as Drive describes it.
Item = dict[str, Any]

FOLDER = "application/vnd.google-apps.folder"
_TYPES = {".csv": "text/csv", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
_FIELDS = "id,name,mimeType,md5Checksum,properties,webViewLink"
_TIMEOUT_SECONDS = 60.0
# Drive wants a multiple of 256 KiB.
_CHUNK_BYTES = 8 << 20
_RATE_LIMITS = {"rateLimitExceeded", "userRateLimitExceeded"}
_ADVICE = {
    "storageQuotaExceeded": "Free some space. A service account has none, and needs a shared drive.",
    "accessNotConfigured": "Enable the Google Drive API in the login's Google Cloud project.",
    "insufficientPermissions": "Sign in with the scope https://www.googleapis.com/auth/drive.",
    "insufficientFilePermissions": "Make the login a Content manager of the folder.",
    "authError": "Sign in again.",
}


class Refusal(RunError):
    """An answer that asking again would not change."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class DriveApi:
    def __init__(self, credentials: "Credentials", endpoint: str) -> None:
        from google_auth_httplib2 import AuthorizedHttp
        from googleapiclient.discovery import build_from_document
        from googleapiclient.discovery_cache import get_static_doc
        from googleapiclient.http import build_http

        self._http = build_http()
        self._http.timeout = _TIMEOUT_SECONDS
        # The client's own endpoint option does not fully apply to uploads.
        document = json.loads(get_static_doc("drive", "v3")) | {"rootUrl": f"{endpoint}/"}
        self._service = build_from_document(document, http=AuthorizedHttp(credentials, self._http))
        self._files = self._service.files()
        self._ids: list[str] = []

    def close(self) -> None:
        self._http.close()

    def login(self) -> str:
        about = self._retried(self._service.about().get(fields="user(emailAddress)").execute)
        return str(about.get("user", {}).get("emailAddress", "the login"))

    def get(self, item_id: str, fields: str = _FIELDS) -> Item:
        return self._retried(self._files.get(fileId=item_id, fields=fields, supportsAllDrives=True).execute)

    def children(self, folder_id: str, drive_id: str | None, **wanted: str) -> Iterator[Item]:
        """Those outside the bin whose fields have the wanted values, oldest first."""
        terms = [f"{field} = {_quoted(value)}" for field, value in wanted.items()]
        request = self._files.list(
            q=" and ".join([f"{_quoted(folder_id)} in parents", "trashed = false", *terms]),
            fields=f"nextPageToken,files({_FIELDS})",
            orderBy="createdTime",
            pageSize=1000,
            supportsAllDrives=True,
            includeItemsFromAllDrives=True,
            **({"corpora": "drive", "driveId": drive_id} if drive_id else {}),
        )
        while request:
            page = self._retried(request.execute)
            yield from page.get("files", [])
            request = self._files.list_next(request, page)

    def new_id(self) -> str:
        if not self._ids:
            self._ids = self._retried(self._files.generateIds(count=100).execute)["ids"]
        return self._ids.pop()

    def create(self, item: Item, contents: Path | None = None) -> Item:
        """It has an id from `new_id`, so a request that is sent again cannot make a second one."""
        # Only its folder decides who sees it, even where new files are open to the whole company.
        arguments = {"body": item, "ignoreDefaultVisibility": True}
        try:
            return self._write(self._files.create, arguments, contents)
        except Refusal as refusal:
            if refusal.status != 409:
                raise
        return self.get(item["id"])

    def update(self, item_id: str, changes: Item, contents: Path | None = None) -> Item:
        return self._write(self._files.update, {"fileId": item_id, "body": changes}, contents)

    def delete_earlier_versions(self, item_id: str) -> None:
        revisions = self._service.revisions()
        listed = self._retried(revisions.list(fileId=item_id, fields="revisions(id)", pageSize=1000).execute)
        head = self.get(item_id, "headRevisionId")["headRevisionId"]
        for revision in listed["revisions"]:
            if revision["id"] != head:
                request = revisions.delete(fileId=item_id, revisionId=revision["id"])
                self._retried(partial(_without_answer, request))

    def _write(self, method: Callable[..., Any], arguments: Item, contents: Path | None) -> Item:
        from googleapiclient.http import MediaIoBaseUpload

        arguments = arguments | {"fields": _FIELDS, "supportsAllDrives": True}
        if not contents:
            return self._retried(method(**arguments).execute)
        with contents.open("rb") as file:
            media = MediaIoBaseUpload(file, _TYPES[contents.suffix], chunksize=_CHUNK_BYTES, resumable=True)
            # httplib2 sends a request again when a connection drops, and a stream would be empty by then.
            media.has_stream = lambda: False
            upload = _Upload(lambda: method(**arguments, media_body=media))
            # It has new tries whenever it gets further.
            while not (item := self._retried(upload.get_further)):
                pass
            return item

    def _retried(self, send: Callable[[], Item]) -> Item:
        def attempt() -> Item:
            try:
                return _sent(send)
            except Setback:
                # A connection that has timed out cannot be used again.
                self.close()
                raise

        return retried("Google Drive", attempt)


class _Upload:
    def __init__(self, start: Callable[[], Any]) -> None:
        self._start, self._request = start, start()
        self._furthest = 0

    def get_further(self) -> Item:
        """Sends until Drive has more than ever before. It gives nothing until the file is whole."""
        from googleapiclient.errors import HttpError

        while self._request.resumable_progress <= self._furthest:
            before = self._request.resumable_progress
            try:
                # After an error, the client asks Drive how far it had got.
                _, item = self._request.next_chunk()
            except HttpError as error:
                if self._request.resumable_uri and error.status_code in (404, 410):
                    self._request = self._start()
                    raise Setback("dropped the upload") from None
                raise
            if item:
                return cast(Item, item)
            if self._request.resumable_progress <= before:
                raise Setback("took no more of the upload")
        self._furthest = self._request.resumable_progress
        return {}


def _without_answer(request: Any) -> Item:
    request.execute()
    return {}


def _sent(send: Callable[[], Item]) -> Item:
    from google.auth.exceptions import GoogleAuthError, TransportError
    from googleapiclient.errors import HttpError
    from httplib2 import HttpLib2Error

    try:
        answer = send()
    except HttpError as error:
        raise _understood(error) from None
    except (OSError, HTTPException, HttpLib2Error, TransportError) as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise Setback(f"did not answer ({cause})") from None
    except GoogleAuthError as error:
        if error.retryable:
            raise Setback("could not check the login") from None
        # Its text may quote a token.
        raise Refusal(f"Google refuses the login ({type(error).__name__}). Sign in again.", 401) from None
    if not isinstance(answer, dict):
        raise Setback("did not answer as its API does", "Check `drive: endpoint`, and any proxy.")
    return answer


def _understood(error: Any) -> Setback | Refusal:
    """In words that leave out the request's address, which for an upload is as good as a token."""
    status = error.status_code
    try:
        reason = json.loads(error.content)["error"]["errors"][0]["reason"]
    except (ValueError, LookupError, TypeError):
        reason = ""
    if status >= 500 or status in (408, 429) or reason in _RATE_LIMITS:
        return Setback(f"answered HTTP {status}", retry_after=error.resp.get("retry-after"))
    advice = _ADVICE.get(reason, error.reason)
    return Refusal(f"Google Drive refuses ({f'{status} {reason}'.strip()}). {advice}", status)


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
