"""Deletes failing rows, and their files, once they are older than dq.yml allows."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import date, timedelta

from dq_monitor.errors import Fault, plural
from dq_monitor.export import CSV, WORK_LIST, DriveFolder, LocalFolder, file_paths
from dq_monitor.pipeline.job import Job


def delete_old_rows(job: Job) -> None:
    if first_kept := _first_kept_day(job):
        due = job.history.unexpired_scans("rows", first_kept)
        # DM must learn of it first, or it would take the next date's rows for new ones.
        job.history.mark_expired("rows", due)
        job.history.delete_failing_rows(first_kept)
        job.notes += [f"The failing rows of the dates before {first_kept} are deleted."] if due else []


def delete_old_files(job: Job) -> list[str]:
    """Gives the faults. The next run tries those dates again."""
    if not (first_kept := _first_kept_day(job)):
        return []
    due, faults = job.history.unexpired_scans("files", first_kept), []
    cleared = {}
    for day, scans in due.items():
        try:
            job.notes += _clear(job, day)
            cleared[day] = scans
        except Fault as fault:
            faults.append(f"The files of {day} are past their retention, but were not deleted. {fault}")
            break
    job.history.mark_expired("files", cleared)
    return faults


def _first_kept_day(job: Job) -> date | None:
    if not (days := job.project.settings.failing_rows_retention_days):
        return None
    # The scorecard's own date stays, however long only monitors have run.
    return min([job.run.run_date - timedelta(days), *job.history.scanned_dates()[-1:]])


def _clear(job: Job, day: date) -> Iterator[str]:
    if job.project.settings.drive:
        with closing(DriveFolder(job.project, day)) as drive:
            drive.remove_outdated(set(), {CSV, WORK_LIST})
    folder = job.project.exports_dir / day.isoformat()
    # Also those of an export that was killed, or of a project that has moved since.
    paths = file_paths([stored.rule for stored in job.history.results_on(day)])
    ours = job.history.exported_urls(day) | {(folder / path).as_uri() for path in paths.values()}
    LocalFolder(folder, ours).remove_outdated(set(), {CSV, WORK_LIST})
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        with suppress(OSError):
            path.rmdir()
    if left := [path for path in folder.rglob("*") if path.is_file()]:
        yield (
            f"{folder} is past its retention, but keeps {plural(len(left), 'file')} that someone has added, "
            "edited or moved. Delete the folder when they are no longer needed."
        )
