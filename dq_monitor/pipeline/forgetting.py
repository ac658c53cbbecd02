"""dq forget: removes a date that should never have been run."""

from contextlib import closing
from datetime import UTC, date, datetime

from dq_monitor.common.errors import UsageError, plural
from dq_monitor.history import (
    Alert,
    Attempt,
    Closure,
    DataModel,
    Delivery,
    Feedback,
    History,
    Load,
    Run,
    results_on,
)
from dq_monitor.history.lock import RunLock
from dq_monitor.history.records import TABLE_NAMES, Expiry, Salt
from dq_monitor.pipeline.domain_views import write_domain_views
from dq_monitor.pipeline.publishing import write_pages
from dq_monitor.pipeline.retention import delete_files
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts import Book

# The salt serves all dates, and the alerts have been sent.
_KEPT = (Salt, Expiry, Alert, Closure, Delivery, Feedback)


def forget(project: Project, day: date, *, is_confirmed: bool) -> list[str]:
    """Gives what to tell the operator. If it is cut off, the same command finishes it."""
    with closing(project.open_warehouse()) as warehouse, RunLock(project, warehouse).held():
        history, on_day = History(warehouse), f"run_date = {warehouse.dialect.literal(day)}"
        runs = history.read(Run, on_day) if history.exists() else []
        if not runs:
            raise UsageError(
                f"Target '{project.target.name}' has no run for {day}. `dq status` lists the runs."
            )
        stored = f"{plural(len(runs), 'run')}, {plural(len(results_on(history, day)), 'result')}"
        if not is_confirmed:
            raise UsageError(
                f"On target '{project.target.name}', {day} has {stored} and their failing rows and files. "
                "Add --yes to remove them for good."
            )
        history.set_up()
        notes = delete_files(project, history, day)
        now, reason = datetime.now(UTC), f"Its date, {day}, was removed."
        # The tables that it filled must not pass for those of the date before.
        filled = [
            one.table_id
            for one in history.last_loads()[0].values()
            if day in (one.loaded_for, one.extract_date)
        ]
        history.add([Load(table_id, now, reason) for table_id in filled])
        # With its attempts gone nothing of the date counts, and by its runs this command finds it again.
        for kind in dict.fromkeys([Attempt, *(kind for kind in TABLE_NAMES if kind not in (*_KEPT, Run))]):
            history.remove(kind, on_day)
        today = now.astimezone(project.settings.time_zone).date()
        book = Book(history)
        _reopen_alerts(history, book, day)
        history.add(
            [Closure(one.alert_number, now, today, reason) for one in book.open if one.opened_on == day]
        )
        project.build_dm(warehouse)
        _, faults = write_domain_views(DataModel(warehouse, project.settings.dm_schema), history, adopt=False)
        write_pages(project, warehouse)
        history.remove(Run, on_day)
    return [
        *notes,
        *faults,
        f"Removed {day} from target '{project.target.name}': {stored}. DM and the scorecards are rebuilt.",
    ]


def _reopen_alerts(history: History, book: Book, day: date) -> None:
    """Those that the date's results closed, unless their rule has had another since."""
    kept_dates = history.scanned_dates(with_grains=True)
    numbers = ", ".join(
        str(entry.alert.alert_number)
        for entry in book.latest_by_rule.values()
        if entry.closure and entry.closure.closed_on == day
        if entry.alert.opened_on in kept_dates and not entry.feedback
    )
    if numbers:
        history.remove(Delivery, f"event = 'closed' and alert_number in ({numbers})")
        history.remove(Closure, f"alert_number in ({numbers})")
