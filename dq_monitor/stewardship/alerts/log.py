"""The alerts as they stand."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dq_monitor.history import Alert, Closure, Feedback, History


@dataclass(frozen=True)
class Entry:
    alert: Alert
    closure: Closure | None
    feedback: Feedback | None
    # What the latest scan found, if that differs and was asked for.
    latest: str | None = None


class Book:
    def __init__(self, history: History, url_of: Callable[[str], str] = str) -> None:
        """`url_of` makes a stored file's URL whole, for alerts that people are to read."""
        closures = {closure.alert_number: closure for closure in history.read(Closure)}
        feedback = {
            one.alert_number: one for one in history.read(Feedback, "period_start is null order by given_at")
        }
        without_files = history.dates_without_files()
        self.entries = {
            alert.alert_number: Entry(
                replace(
                    alert,
                    file_url=url_of(alert.file_url)
                    if alert.file_url and alert.opened_on not in without_files
                    else None,
                ),
                closures.get(alert.alert_number),
                feedback.get(alert.alert_number),
            )
            for alert in history.read(Alert, "true order by alert_number")
        }
        self.latest_by_rule = {entry.alert.rule_key: entry for entry in self.entries.values()}

    @property
    def open(self) -> list[Alert]:
        return [entry.alert for entry in self.entries.values() if not entry.closure]
