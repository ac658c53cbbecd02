"""Deletes failing rows, and their files, once they are older than dq.yml allows."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta

from dq_monitor.common.errors import RunError, plural
from dq_monitor.history import Departure, FailingRow, History, Waiver
from dq_monitor.history.records import Expiry
from dq_monitor.integrations.drive.folder import DriveFolder
from dq_monitor.pipeline.job import Job
from dq_monitor.project import Project
from dq_monitor.reporting.export import CSV, WORK_LIST, LocalFolder


def delete_old_rows(job: Job) -> None:
    if first_kept := _first_kept_day(job):
        due = job.history.unexpired_scans("rows", first_kept)
        # DM must learn of it first, or it would take the next date's rows for new ones.
        _record_expiry(job.history, "rows", due)
        before = job.warehouse.dialect.literal(first_kept)
        # Also those of scans that never ended, and all else that holds a row's key.
        for kind, column in ((FailingRow, "run_date"), (Waiver, "run_date"), (Departure, "failed_on")):
            job.history.remove(kind, f"{column} < {before}")
        job.notes += [f"The failing rows of the dates before {first_kept} are deleted."] if due else []


def delete_old_files(job: Job) -> list[str]:
    """Gives the faults. The next run tries those dates again."""
    if not (first_kept := _first_kept_day(job)):
        return []
    due, faults = job.history.unexpired_scans("files", first_kept), []
    cleared = {}
    for day, scans in due.items():
        try:
            job.notes += delete_files(job.project, job.history, day)
            cleared[day] = scans
        except RunError as fault:
            faults.append(f"The files of {day} are past their retention, but were not deleted. {fault}")
            break
    _record_expiry(job.history, "files", cleared)
    return faults


def _first_kept_day(job: Job) -> date | None:
    if not (days := job.project.settings.failing_rows_retention_days):
        return None
    # The scorecard's own date stays, however long only monitors have run.
    return min([job.run.run_date - timedelta(days), *job.history.scanned_dates()[-1:]])


def delete_files(project: Project, history: History, day: date) -> list[str]:
    """A date's, but for those that someone has edited. Gives a note on them."""
    if project.settings.drive:
        with closing(DriveFolder(project, day)) as drive:
            drive.remove_outdated(set(), {CSV, WORK_LIST})
    local = LocalFolder(project, history, day)
    local.remove_outdated(set(), {CSV, WORK_LIST})
    if not (left := local.remove_if_empty()):
        return []
    return [
        f"{local.folder} is no longer needed, but keeps {plural(len(left), 'file')} that someone has added, "
        "edited or moved. Delete the folder when you can."
    ]


def _record_expiry(history: History, part: str, scans: dict[date, list[str]]) -> None:
    now = datetime.now(UTC)
    history.add([Expiry(attempt_id, part, now) for ids in scans.values() for attempt_id in ids])
