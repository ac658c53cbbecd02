"""Google's client, kept within Dataplex's quotas. Its errors become faults that say what to do."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests
from google.api_core import exceptions
from google.api_core.retry import Retry
from google.auth.credentials import Credentials
from google.auth.exceptions import GoogleAuthError, TransportError
from google.cloud import dataplex_v1 as api
from google.cloud.dataplex_v1.services.data_scan_service.transports import DataScanServiceRestTransport

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.integrations.dataplex.scans import DataScan
from dq_monitor.integrations.dataplex.site import Site, resource_of

# What one user may ask in a minute.
_QUOTAS = {"read": 600, "write": 100, "run": 30}
_ANSWER_SECONDS = 60.0
_OPERATION_SECONDS = 600.0
_PASSING = (
    exceptions.TooManyRequests,
    exceptions.ServerError,
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    TransportError,
)

# Waits for a change to take effect.
Pending = Callable[[], None]


class Service:
    def __init__(self, site: Site, endpoint: str, credentials: Credentials, retry_seconds: float) -> None:
        self.site = site
        transport = DataScanServiceRestTransport(host=endpoint.rstrip("/"), credentials=credentials)
        self._client = api.DataScanServiceClient(transport=transport)
        self._retry = Retry(lambda error: isinstance(error, _PASSING), maximum=30, timeout=retry_seconds)
        self._sent: dict[str, deque[float]] = defaultdict(deque)

    def list_scans(self) -> dict[str, api.DataScan]:
        """By id, without their specs."""
        request = {"parent": self.site.parent, "page_size": 1000}
        with self._errors():
            scans = list(self._call("read", self._client.list_data_scans, request))
        return {scan.name.rpartition("/")[2]: scan for scan in scans}

    def is_current(self, scan: DataScan) -> bool:
        request = {"name": self._name(scan.id), "view": api.GetDataScanRequest.DataScanView.FULL}
        with self._errors():
            found = self._call("read", self._client.get_data_scan, request)
        return _what_we_set(found.data_quality_spec) == _what_we_set(_spec_of(scan))

    def create(self, scan: DataScan) -> Pending:
        body = api.DataScan(
            display_name=f"{scan.relation.name}{scan.row_filter and ' where '}{scan.row_filter}"[:256],
            description="Made by dq-monitor from dbt tests. Edit those, since a run undoes an edit here.",
            labels=self.site.labels,
            data={"resource": resource_of(scan.relation)},
            data_quality_spec=_spec_of(scan),
        )
        request = {"parent": self.site.parent, "data_scan_id": scan.id, "data_scan": body}
        # A try whose answer was lost may have made it.
        return self._change(self._client.create_data_scan, request, done_if=409)

    def update(self, scan: DataScan) -> Pending:
        body = api.DataScan(name=self._name(scan.id), data_quality_spec=_spec_of(scan))
        request = {"data_scan": body, "update_mask": {"paths": ["data_quality_spec"]}}
        return self._change(self._client.update_data_scan, request)

    def remove(self, scan_id: str) -> Pending:
        request = {"name": self._name(scan_id), "force": True}
        return self._change(self._client.delete_data_scan, request, done_if=404)

    def start(self, scan: DataScan) -> str:
        """The job's name. A retry may start a second job, which nothing reads."""
        with self._errors():
            return str(self._call("run", self._client.run_data_scan, {"name": self._name(scan.id)}).job.name)

    def job(self, name: str) -> api.DataScanJob:
        request = {"name": name, "view": api.GetDataScanJobRequest.DataScanJobView.FULL}
        with self._errors():
            job: api.DataScanJob = self._call("read", self._client.get_data_scan_job, request)
        return job

    def cancel(self, name: str) -> None:
        with suppress(RunError), self._errors():
            self._client.cancel_data_scan_job({"name": name}, timeout=_ANSWER_SECONDS)

    def ran_as_specified(self, job: api.DataScanJob, scan: DataScan) -> bool:
        """Someone may have changed the scan just before the job began."""
        return _what_is_counted(job.data_quality_spec) == _what_is_counted(_spec_of(scan))

    def _name(self, scan_id: str) -> str:
        return f"{self.site.parent}/dataScans/{scan_id}"

    def _change(
        self, method: Callable[..., Any], request: dict[str, Any], done_if: int | None = None
    ) -> Pending:
        with self._errors():
            try:
                operation = self._call("write", method, request)
            except exceptions.ClientError as error:
                if error.code != done_if:
                    raise
                return lambda: None

        def wait() -> None:
            with self._errors():
                operation.result(_OPERATION_SECONDS, retry=self._retry)

        return wait

    def _call(self, quota: str, method: Callable[..., Any], request: dict[str, Any]) -> Any:
        sent = self._sent[quota]
        if len(sent) == _QUOTAS[quota]:
            time.sleep(max(0.0, sent.popleft() + 60 - time.monotonic()))
        try:
            return method(request, retry=self._retry, timeout=_ANSWER_SECONDS)
        finally:
            sent.append(time.monotonic())

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.RetryError, TimeoutError, requests.RequestException, TransportError) as error:
            cause = getattr(error, "cause", None) or error
            reason = (
                _reason(cause) if isinstance(cause, exceptions.GoogleAPICallError) else "no answer in time"
            )
            raise TransientFault(f"Dataplex is out of reach: {reason}. Try again later.") from None
        except (GoogleAuthError, exceptions.Unauthorized):
            raise RunError(
                "Dataplex does not accept the target's login. Run `gcloud auth application-default login`, "
                "or correct the target's method in profiles.yml."
            ) from None
        except exceptions.Forbidden as error:
            raise RunError(
                f"Dataplex refuses: {_reason(error)}. In the project {self.site.project}, enable "
                "dataplex.googleapis.com, and give the target's login roles/dataplex.dataScanEditor "
                "and roles/dataplex.dataScanDataViewer."
            ) from None
        except exceptions.GoogleAPICallError as error:
            raise RunError(f"Dataplex refuses: {_reason(error)}.") from None


def _reason(error: exceptions.GoogleAPICallError) -> str:
    """Without the request's URL, so that one cause reads the same for every scan."""
    text = str(error.message)
    return (text.partition(": ")[2] if "://" in text.partition(": ")[0] else text).strip().rstrip(".")


def _spec_of(scan: DataScan) -> api.DataQualitySpec:
    spec: api.DataQualitySpec = api.DataQualitySpec.from_json(json.dumps(scan.spec()))
    return spec


def _what_we_set(spec: api.DataQualitySpec) -> object:
    """Dataplex may fill in defaults and fields of its own."""
    described = sorted(
        (rule.name, rule.description, rule.dimension, rule.threshold or 1) for rule in spec.rules
    )
    return _what_is_counted(spec), described, spec.post_scan_actions.bigquery_export.results_table


def _what_is_counted(spec: api.DataQualitySpec) -> object:
    rules = [
        (
            (rule.name, rule.column, rule.suspended, rule.ignore_null, "non_null_expectation" in rule),
            rule.row_condition_expectation.sql_expression,
            rule.table_condition_expectation.sql_expression,
            rule.sql_assertion.sql_statement,
        )
        for rule in spec.rules
    ]
    return sorted(rules), spec.row_filter, spec.sampling_percent or 100, spec.filter
