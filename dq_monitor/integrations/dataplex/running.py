"""Runs scans, and reads each rule's counts from their jobs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dq_monitor.common.errors import RunError, TransientFault
from dq_monitor.integrations.dataplex.checks import Check
from dq_monitor.integrations.dataplex.scans import JUDGED, DataScan
from dq_monitor.integrations.dataplex.syncing import connect, make_changes, plan_changes
from dq_monitor.privacy.policy import WITHHELD
from dq_monitor.project import Project

if TYPE_CHECKING:
    from dq_monitor.integrations.dataplex.service import Service

_ACTIVE = ("STATE_UNSPECIFIED", "PENDING", "RUNNING", "CANCELING")
_LONGEST_PAUSE = 30.0


@dataclass(frozen=True)
class Count:
    """What Dataplex found for a rule."""

    selected: int
    failed: int
    # None if only a pass of ours can complete the result.
    skipped: int | None


@dataclass
class Findings:
    # By rule key. A rule that is missing here has to be scanned by dq.
    counts: dict[str, Count] = field(default_factory=dict)
    # By scan id: why it gave no counts, or not all.
    failures: dict[str, str] = field(default_factory=dict)
    # By scan id: why its counts are not in the results table.
    unexported: dict[str, str] = field(default_factory=dict)


def run_scans(project: Project, scans: Sequence[DataScan]) -> Findings:
    """Each scan is first brought up to date."""
    service, findings = connect(project), Findings()
    unfinished = {scan.id: scan for scan in scans}
    try:
        changes = plan_changes(service, scans)
        make_changes(service, changes)
        findings.failures |= {change.scan_id: change.fault for change in changes if change.fault}
        _Jobs(service, unfinished, findings).run(project.settings.dataplex.timeout_minutes)
    except RunError as fault:
        findings.failures = dict.fromkeys(unfinished, str(fault)) | findings.failures
    return findings


class _Jobs:
    def __init__(self, service: "Service", unfinished: dict[str, DataScan], findings: Findings) -> None:
        self._service, self._unfinished, self._findings = service, unfinished, findings
        # By scan id.
        self._names: dict[str, str] = {}

    def run(self, timeout_minutes: float) -> None:
        self._advance()
        deadline, pause = time.monotonic() + timeout_minutes * 60, 2.0
        while self._unfinished and time.monotonic() < deadline:
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)
            self._advance()
        for scan_id in self._unfinished:
            self._service.cancel(self._names[scan_id])
            self._findings.failures[scan_id] = (
                f"The job did not end within dataplex.timeout_minutes ({timeout_minutes:g}), and is given up."
            )

    def _advance(self) -> None:
        """Starts each scan's job, or looks whether it has ended."""
        for scan in list(self._unfinished.values()):
            try:
                if scan.id in self._findings.failures or self._has_ended(scan):
                    del self._unfinished[scan.id]
            except TransientFault:
                raise
            except RunError as fault:
                self._findings.failures[scan.id] = str(fault)
                del self._unfinished[scan.id]

    def _has_ended(self, scan: DataScan) -> bool:
        if scan.id not in self._names:
            self._names[scan.id] = self._service.start(scan)
            return False
        job = self._service.job(self._names[scan.id])
        state = getattr(job.state, "name", f"state {job.state}")
        if state in _ACTIVE:
            return False
        if state != "SUCCEEDED":
            # After errors, there is no telling which of the counts are whole.
            raise RunError(
                f"The job ended as {state}. {_quoted(job.partial_failure_message or job.message, scan)}"
            )
        if "data_quality_result" not in job:
            raise RunError(
                "The job came without its result. Give the login roles/dataplex.dataScanDataViewer."
            )
        if not self._service.ran_as_specified(job, scan):
            raise RunError("The scan was changed just before its job began.")
        self._read(scan, job.data_quality_result)
        return True

    def _read(self, scan: DataScan, result: Any) -> None:
        export = result.post_scan_actions_result.bigquery_export_result
        if export.state.name == "FAILED":
            self._findings.unexported[scan.id] = export.message
        # What Dataplex makes of no rows is not documented, and dq has little to read then.
        if not result.row_count:
            return
        by_name = {outcome.rule.name: outcome for outcome in result.rules}
        try:
            self._findings.counts |= {
                check.rule.key: _count(check, name, by_name, result.row_count)
                for name, check in scan.checks.items()
            }
        except KeyError as missing:
            raise RunError(f"The job has no result for the rule {missing}.") from None


def _count(check: Check, name: str, by_name: dict[str, Any], rows: int) -> Count:
    outcome = by_name[name]
    if "sqlAssertion" in check.expectation:
        failed = max(outcome.assertion_row_count, int(not outcome.passed))
    elif "tableConditionExpectation" in check.expectation:
        failed = int(not outcome.passed)
    else:
        failed = rows - outcome.passed_count
    skipped = rows - by_name[name + JUDGED].passed_count if check.is_judged else 0
    return Count(rows, failed, skipped if check.is_complete else None)


def _quoted(message: str, scan: DataScan) -> str:
    if message and any(check.rule.reads_sensitive_table for check in scan.checks.values()):
        return f"{WITHHELD} Dataplex's console shows it."
    return message
