"""Calls BigQuery as the target asks: labelled, capped, retried where that is safe, and with our errors."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO, TypeVar
from zoneinfo import ZoneInfo

from google.api_core.exceptions import GoogleAPICallError, NotFound, RetryError
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery
from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY, DEFAULT_RETRY
from google.cloud.bigquery.table import RowIterator
from requests import RequestException

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.warehouse.base import OWNERSHIP_LABEL, AccessError, QueryError, Row
from dq_monitor.warehouse.target import Target

_Result = TypeVar("_Result")
_REQUEST_SECONDS, _RETRY_SECONDS = 120, 300
_TRANSIENT = {"backendError", "internalError", "rateLimitExceeded", "jobBackendError", "jobRateLimitExceeded"}
_ACCESS_ADVICE = {
    "accessDenied": "Grant that to the target's account. `dq doctor` checks the rest.",
    "bytesBilledLimitExceeded": "Raise maximum_bytes_billed in profiles.yml, or give the rules a `window`.",
    "quotaExceeded": "Raise that quota, or wait for it to refill.",
}


class BigQueryApi:
    def __init__(self, target: Target, time_zone: ZoneInfo) -> None:
        setting = target.connection.get
        endpoint = setting("api_endpoint")
        self.client = bigquery.Client(
            setting("execution_project") or target.database,
            target.google_credentials(endpoint),
            location=setting("location"),
            client_options={"api_endpoint": endpoint, "quota_project_id": setting("quota_project")},
        )
        deadline = float(setting("job_retry_deadline_seconds") or _RETRY_SECONDS)
        self._retry = DEFAULT_RETRY.with_timeout(deadline)
        # This one runs a whole job again, once it has failed and so has written nothing.
        self._job_retry = DEFAULT_JOB_RETRY.with_timeout(deadline)
        self._job_seconds = setting("job_execution_timeout_seconds") or setting("timeout_seconds")
        self.max_bytes = int(setting("maximum_bytes_billed") or 0) or None
        self._session = [bigquery.ConnectionProperty("time_zone", time_zone.key)]

    def call(self, method: Callable[..., _Result], *arguments: object, **options: object) -> _Result:
        """Calls one of the client's methods, as in `call(client.delete_table, name)`."""
        with _translated_errors():
            return method(*arguments, **options, retry=self._retry, timeout=_REQUEST_SECONDS)

    def try_call(
        self, method: Callable[..., _Result], *arguments: object, error: type[Exception] = NotFound
    ) -> _Result | None:
        """Does the same, but returns None on that error of Google's."""
        with _translated_errors(), suppress(error):
            return method(*arguments, retry=self._retry, timeout=_REQUEST_SECONDS)
        return None

    def query(self, sql: str, labels: Mapping[str, str]) -> RowIterator:
        config = bigquery.QueryJobConfig(connection_properties=self._session)
        config.labels = {**OWNERSHIP_LABEL, **labels}
        if self.max_bytes:
            config.maximum_bytes_billed = self.max_bytes
        if self._job_seconds:
            config.job_timeout_ms = 1000 * int(self._job_seconds)
        with _translated_errors():
            return self.client.query_and_wait(
                sql,
                job_config=config,
                api_timeout=_REQUEST_SECONDS,
                retry=self._retry,
                job_retry=self._job_retry,
            )

    def dry_run(self, sql: str) -> bigquery.QueryJob:
        config = bigquery.QueryJobConfig(
            connection_properties=self._session, dry_run=True, use_query_cache=False
        )
        return self.call(self.client.query, sql, config, job_retry=None)

    def load(
        self, file: IO[bytes], table: bigquery.Table, labels: Mapping[str, str], *, append: bool
    ) -> None:
        """Loads JSON Lines, which unlike CSV cannot mistake NULL for an empty text."""
        config = bigquery.LoadJobConfig(
            schema=table.schema,
            source_format=bigquery.SourceFormat.NEWLINE_DELIMITED_JSON,
            write_disposition="WRITE_APPEND" if append else "WRITE_TRUNCATE",
            create_disposition="CREATE_NEVER",
            labels={**OWNERSHIP_LABEL, **labels},
        )

        # A table takes only five loads in ten seconds. A load whose outcome is unknown is never sent again.
        @self._job_retry.with_predicate(lambda error: isinstance(error, _RetryableLoadError))
        def run() -> None:
            job = self.client.load_table_from_file(
                file, table.reference, rewind=True, job_config=config, timeout=_REQUEST_SECONDS
            )
            try:
                job.result(retry=self._retry)
            except GoogleAPICallError as error:
                if job.error_result and _reason(error) in _TRANSIENT:
                    raise _RetryableLoadError(error) from None
                raise

        with _translated_errors():
            run()


def read_rows(result: RowIterator) -> Iterator[Row]:
    with _translated_errors():
        yield from (row.values() for row in result)


class _RetryableLoadError(Exception):
    """A load job has ended without writing anything, for a reason that may pass."""


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except GoogleAuthError as error:
        raise RunError(f"Google refuses the target's login ({type(error).__name__}). Renew it.") from None
    except (RetryError, RequestException) as error:
        raise _unavailable(error.cause if isinstance(error, RetryError) else error) from None
    except GoogleAPICallError as error:
        raise _translated(error) from None


def _translated(error: GoogleAPICallError) -> RunError:
    reason = _reason(error)
    message = next((one["message"] for one in error.errors if "message" in one), error.message)
    message = "BigQuery error: " + message.partition("\n\nLocation:")[0]
    if reason in _ACCESS_ADVICE:
        return AccessError(f"{message.rstrip('.')}. {_ACCESS_ADVICE[reason]}", may_quote_data=False)
    if reason in _TRANSIENT or (error.code or 0) >= 500:
        return _unavailable(error)
    if error.code == 401:
        return RunError("Google refuses the target's login. Renew it.")
    # Only an error that is found before any row is read has a place in the SQL.
    is_dataless = reason == "notFound" or re.search(r"at \[\d+:\d+\]$", message)
    return QueryError(message, may_quote_data=not is_dataless)


def _unavailable(error: Exception) -> TransientFault:
    reason = _reason(error) if isinstance(error, GoogleAPICallError) else type(error).__name__
    return TransientFault(f"BigQuery is out of reach or busy ({reason}). Try again later.")


def _reason(error: GoogleAPICallError) -> str:
    return next((one["reason"] for one in error.errors if "reason" in one), f"HTTP {error.code}")
