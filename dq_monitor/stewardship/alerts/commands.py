"""dq alerts and dq feedback"""

from contextlib import closing
from dataclasses import replace
from datetime import datetime

from dq_monitor.history import History, results_on
from dq_monitor.history.lock import RunLock, reading
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts import Book, Entry, describe_result, give_feedback


def list_alerts(project: Project, *, with_closed: bool) -> list[Entry]:
    with reading(project) as warehouse:
        history = History(warehouse)
        entries = Book(history, project.url_of).entries.values() if history.last_run() else []
        # Monitors may have run since the last scan of all rules.
        days = {day for kind in (False, True) for day in history.scanned_dates(with_grains=kind)[-1:]}
        results = {key: (day, one) for day in sorted(days) for key, one in results_on(history, day).items()}

        def updated(entry: Entry) -> Entry:
            day, stored = results.get(entry.alert.rule_key, (None, None))
            if entry.closure or not stored or stored.result.status != "fail":
                return entry
            found = describe_result(history, stored)
            return (
                entry if entry.alert.message.endswith(found) else replace(entry, latest=f"On {day}: {found}")
            )

        return [updated(entry) for entry in entries if with_closed or not entry.closure]


def record_feedback(project: Project, number: int, verdict: str, note: str | None) -> str:
    zone = project.settings.time_zone
    warehouse = project.open_warehouse()
    with RunLock(project, warehouse).held(), closing(warehouse):
        return give_feedback(History(warehouse), number, verdict, note, datetime.now(zone).date())
