"""Runs BigQuery's jobs as the target asks: labelled, capped, and tried again where that is safe."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from zoneinfo import ZoneInfo

from google.api_core.exceptions import GoogleAPICallError, RetryError
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery
from google.cloud.bigquery.retry import DEFAULT_JOB_RETRY, DEFAULT_RETRY
from google.cloud.bigquery.table import RowIterator
from requests import RequestException

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.warehouse.base import OWNERSHIP_LABEL, AccessError, QueryError
from dq_monitor.warehouse.target import Target

_REQUEST_SECONDS, _RETRY_SECONDS = 120, 300
_PASSING = {"backendError", "internalError", "rateLimitExceeded", "jobBackendError", "jobRateLimitExceeded"}
_REFUSALS = {
    "accessDenied": "Grant that to the target's account. `dq doctor` checks the rest.",
    "bytesBilledLimitExceeded": "Raise maximum_bytes_billed in profiles.yml, or give the rules a `window`.",
    "quotaExceeded": "Raise that quota, or wait for it to refill.",
}


class Jobs:
    def __init__(self, target: Target, time_zone: ZoneInfo) -> None:
        profile = target.connection
        self.client = bigquery.Client(
            profile.get("execution_project") or target.database,
            target.google_credentials(profile.get("api_endpoint")),
            location=profile.get("location"),
            client_options={
                "api_endpoint": profile.get("api_endpoint"),
                "quota_project_id": profile.get("quota_project"),
            },
        )
        deadline = float(profile.get("job_retry_deadline_seconds") or _RETRY_SECONDS)
        # For each request.
        self.patience: dict[str, Any] = {
            "retry": DEFAULT_RETRY.with_timeout(deadline),
            "timeout": _REQUEST_SECONDS,
        }
        # For a job that has failed, and so has written nothing.
        self._job_retry = DEFAULT_JOB_RETRY.with_timeout(deadline)
        self.max_bytes = int(profile.get("maximum_bytes_billed") or 0) or None
        self._profile, self._time_zone = profile, time_zone

    def query(self, sql: str, labels: Mapping[str, str]) -> RowIterator:
        config = self._query_config()
        config.labels = {**OWNERSHIP_LABEL, **labels}
        if self.max_bytes:
            config.maximum_bytes_billed = self.max_bytes
        if seconds := self._profile.get("job_execution_timeout_seconds") or self._profile.get(
            "timeout_seconds"
        ):
            config.job_timeout_ms = 1000 * int(seconds)
        return self.client.query_and_wait(
            sql,
            job_config=config,
            api_timeout=_REQUEST_SECONDS,
            retry=self.patience["retry"],
            job_retry=self._job_retry,
        )

    def dry_run(self, sql: str) -> bigquery.QueryJob:
        config = self._query_config()
        config.dry_run, config.use_query_cache = True, False
        return self.client.query(sql, config, job_retry=None, **self.patience)

    def load(
        self,
        file: IO[bytes],
        table: bigquery.TableReference,
        fields: list[bigquery.SchemaField],
        labels: Mapping[str, str],
        *,
        append: bool,
    ) -> None:
        """From JSON Lines, which unlike CSV cannot mistake NULL for an empty text."""
        config = bigquery.LoadJobConfig(
            schema=fields,
            source_format=bigquery.SourceFormat.NEWLINE_DELIMITED_JSON,
            write_disposition="WRITE_APPEND" if append else "WRITE_TRUNCATE",
            create_disposition="CREATE_NEVER",
            labels={**OWNERSHIP_LABEL, **labels},
        )

        def run() -> None:
            job = self.client.load_table_from_file(
                file, table, rewind=True, job_config=config, timeout=_REQUEST_SECONDS
            )
            try:
                job.result(retry=self.patience["retry"])
            except GoogleAPICallError as error:
                raise (
                    _FailedLoad(error) if job.error_result and _reason(error) in _PASSING else error
                ) from None

        # A table takes only five loads in ten seconds. One whose end is unknown is never sent again.
        self._job_retry.with_predicate(lambda error: isinstance(error, _FailedLoad))(run)()

    def _query_config(self) -> bigquery.QueryJobConfig:
        # As on DuckDB, an instant's date is taken in the project's zone.
        zone = bigquery.ConnectionProperty("time_zone", self._time_zone.key)
        return bigquery.QueryJobConfig(connection_properties=[zone])


class _FailedLoad(Exception):
    pass


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except GoogleAuthError as error:
        raise RunError(f"Google refuses the target's login ({type(error).__name__}). Renew it.") from None
    except (RetryError, RequestException) as error:
        cause = error.cause if isinstance(error, RetryError) else error
        reason = _reason(cause) if isinstance(cause, GoogleAPICallError) else type(cause).__name__
        raise TransientFault(f"BigQuery is out of reach or busy ({reason}). Try again later.") from None
    except GoogleAPICallError as error:
        raise _translated(error) from None


def _translated(error: GoogleAPICallError) -> RunError:
    reason = _reason(error)
    message = next((one["message"] for one in error.errors if "message" in one), error.message)
    message = "BigQuery error: " + message.partition("\n\nLocation:")[0]
    if reason in _REFUSALS:
        return AccessError(f"{message.rstrip('.')}. {_REFUSALS[reason]}", may_quote_data=False)
    if reason in _PASSING or (error.code or 0) >= 500:
        return TransientFault(f"BigQuery is out of reach or busy ({reason}). Try again later.")
    if error.code == 401:
        return RunError("Google refuses the target's login. Renew it.")
    # Only an error that is found before any row is read has a place in the SQL.
    is_dataless = reason == "notFound" or re.search(r"at \[\d+:\d+\]$", message)
    return QueryError(message, may_quote_data=not is_dataless)


def _reason(error: GoogleAPICallError) -> str:
    return next((one["reason"] for one in error.errors if "reason" in one), f"HTTP {error.code}")
