"""The alert log: every alert with what became of it, and how it reads in a message and in `dq alerts`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from dq_monitor.common.errors import plural
from dq_monitor.history import History
from dq_monitor.history.records import Alert, Closure, Feedback


@dataclass
class LoggedAlert:
    alert: Alert
    closure: Closure | None
    feedback: Feedback | None
    # What the latest scan found, if that differs from the alert's message. Only `dq alerts` fills it in.
    latest: str | None = None

    def __str__(self) -> str:
        alert, feedback, closure = self.alert, self.feedback, self.closure
        table = f" on {alert.table_name}" if alert.table_name else ""
        verdict = f"{feedback.verdict.replace('_', ' ')}. {feedback.note or ''}".strip() if feedback else None
        lines = [
            f"Alert {alert.alert_number}: {alert.rule_name}{table}, since {alert.opened_on}",
            alert.message,
            self.latest,
            alert.owner and f"Owner: {alert.owner}",
            alert.how_to_fix and f"To fix: {alert.how_to_fix}",
            alert.file_url and f"Rows: {alert.file_url}",
            verdict and f"Feedback: {verdict}",
            f"Closed on {closure.closed_on}. {closure.reason}" if closure else None,
        ]
        return "\n".join(filter(None, lines))


class AlertLog:
    """All alerts, by number. `url_of` turns a stored file's path into a whole URL, for people to follow."""

    def __init__(self, history: History, url_of: Callable[[str], str] = str) -> None:
        closures = {closure.alert_number: closure for closure in history.read(Closure)}
        verdicts = sorted(history.read(Feedback), key=attrgetter("given_at"))
        feedback = {one.alert_number: one for one in verdicts if not one.period_start}
        without_files = history.dates_without_files()
        self.entries: dict[int, LoggedAlert] = {}
        for alert in sorted(history.read(Alert), key=attrgetter("alert_number")):
            number = alert.alert_number
            url = url_of(alert.file_url) if alert.file_url and alert.opened_on not in without_files else None
            linked = replace(alert, file_url=url)
            self.entries[number] = LoggedAlert(linked, closures.get(number), feedback.get(number))
        self.latest_by_rule = {entry.alert.rule_key: entry for entry in self.entries.values()}
        self.open = [entry.alert for entry in self.entries.values() if not entry.closure]


def by_cause(entries: Iterable[LoggedAlert]) -> dict[str, list[LoggedAlert]]:
    """Groups alerts under a heading such as "3 alerts that start at LFA1", with that table's own first."""
    groups, headed = defaultdict(list), {}
    for entry in sorted(entries, key=lambda e: e.alert.table_name != e.alert.cause_table_name):
        groups[entry.alert.cause_table_name or entry.alert.rule_name].append(entry)
    for cause, group in groups.items():
        has_spread = any(entry.alert.table_name not in (cause, None) for entry in group)
        headed[f"{plural(len(group), 'alert')} {'that start at' if has_spread else 'on'} {cause}"] = group
    return headed
