"""Deletes what runs have stored: failing rows and files past their retention, and a date for `dq forget`."""

from contextlib import closing
from datetime import UTC, date, datetime, timedelta

from dq_monitor.common.errors import RunError, UsageError, plural
from dq_monitor.history import DataModel, History, records, results_on
from dq_monitor.history.lock import RunLock
from dq_monitor.history.records import Attempt, Closure, Delivery, Expiry, Load, Run
from dq_monitor.integrations.drive.folder import DriveFolder
from dq_monitor.pipeline.context import RunContext
from dq_monitor.pipeline.domain_views import write_domain_views
from dq_monitor.pipeline.modelling import build_dm
from dq_monitor.pipeline.publishing import write_pages
from dq_monitor.project import Project
from dq_monitor.reporting.destination import CSV, WORK_LIST, LocalFolder
from dq_monitor.stewardship.alerts.log import AlertLog

# The tables that hold the key of a failing row, each with the column that dates it.
_ROW_TABLES = {records.FailingRow: "run_date", records.Waiver: "run_date", records.Departure: "failed_on"}
# `dq forget` leaves these: the salt serves all dates, and the alerts have been sent.
_NOT_FORGOTTEN = (records.Salt, Expiry, records.Alert, Closure, Delivery, records.Feedback)


def delete_old_rows(context: RunContext) -> None:
    """Deletes the rows and values that are older than dq.yml allows, even those of scans that never ended."""
    if first_kept := _first_kept_day(context):
        history, due = context.history, context.history.unexpired_scans("rows", first_kept)
        # DM must learn of it first, or it would take the next date's rows for new ones.
        history.add([Expiry(scan, "rows", datetime.now(UTC)) for scans in due.values() for scan in scans])
        for kind, column in _ROW_TABLES.items():
            history.remove(kind, history.sql(f"{column} < $day", day=first_kept), has_expired=True)
        is_old = history.sql("run_date < $day", day=first_kept)
        history.remove(records.FailureCause, is_old)
        history.blank_profiles(is_old)
        context.notes += [f"The failing rows of the dates before {first_kept} are deleted."] if due else []


def delete_old_files(context: RunContext) -> list[str]:
    """Deletes the files that are older than dq.yml allows. After a failure, the next run tries again."""
    history, first_kept, expiries, failures = context.history, _first_kept_day(context), [], []
    for day, scans in history.unexpired_scans("files", first_kept).items() if first_kept else ():
        try:
            context.notes += _delete_files(context.project, history, day)
        except RunError as error:
            failures.append(f"The files of {day} are past their retention, but were not deleted. {error}")
            break
        expiries += [Expiry(scan, "files", datetime.now(UTC)) for scan in scans]
    history.add(expiries)
    return failures


def _first_kept_day(context: RunContext) -> date | None:
    days = context.project.settings.failing_rows_retention_days
    # The scorecard's own date stays, however long only monitors have run.
    return min([context.day - timedelta(days), *context.history.scanned_dates()[-1:]]) if days else None


def _delete_files(project: Project, history: History, day: date) -> list[str]:
    """Deletes a date's files, except those that someone has edited. Returns a note on those."""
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


def forget(project: Project, day: date, *, is_confirmed: bool) -> list[str]:
    """Removes a date, and returns notes for the operator. If it is cut off, the same command finishes it."""
    with closing(project.open_warehouse()) as warehouse, RunLock(project, warehouse).held():
        history, target = History(warehouse), project.target.name
        on_day = history.sql("run_date = $day", day=day)
        if not (runs := history.read(Run, on_day) if history.exists() else []):
            raise UsageError(f"Target '{target}' has no run for {day}. `dq status` lists the runs.")
        stored = f"{plural(len(runs), 'run')}, {plural(len(results_on(history, day)), 'result')}"
        if not is_confirmed:
            raise UsageError(
                f"On target '{target}', {day} has {stored} and their failing rows and files. "
                "Add --yes to remove them for good."
            )
        history.set_up()
        notes = _delete_files(project, history, day)
        now, reason = datetime.now(UTC), f"Its date, {day}, was removed."
        # The tables that were filled for it must not pass for those of the date before.
        loads = history.last_loads().succeeded
        filled = [table_id for table_id, load in loads.items() if day in (load.loaded_for, load.extract_date)]
        history.add([Load(table_id, now, reason) for table_id in filled])
        # Attempts go first, so that nothing of the date counts. Runs go last, so that a retry finds the date.
        for kind in [Attempt, *(k for k in records.TABLE_NAMES if k not in (*_NOT_FORGOTTEN, Attempt, Run))]:
            history.remove(kind, on_day)
        alerts = AlertLog(history)
        _reopen_alerts(history, alerts, day)
        opened = [alert.alert_number for alert in alerts.open if alert.opened_on == day]
        history.add([Closure(number, now, project.today, reason) for number in opened])
        build_dm(project, warehouse)
        notes += write_domain_views(DataModel(warehouse, project.settings.dm_schema), adopt=False)[1]
        write_pages(project, warehouse)
        history.remove(Run, on_day)
    return [*notes, f"Removed {day} from target '{target}': {stored}. DM and the scorecards are rebuilt."]


def _reopen_alerts(history: History, alerts: AlertLog, day: date) -> None:
    """Reopens the alerts that the date's results closed, unless their rule has had another since."""
    kept_dates = history.scanned_dates(with_grains=True)
    closed = (one for one in alerts.latest_by_rule.values() if one.closure and one.closure.closed_on == day)
    unanswered = (entry.alert for entry in closed if not entry.feedback)
    if numbers := [alert.alert_number for alert in unanswered if alert.opened_on in kept_dates]:
        history.remove(Delivery, history.sql("event = 'closed' and alert_number in ($all)", all=numbers))
        history.remove(Closure, history.sql("alert_number in ($all)", all=numbers))
