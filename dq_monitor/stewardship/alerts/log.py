"""The alert log: every alert with what became of it, and how it reads in a message and in `dq alerts`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from operator import attrgetter

from dq_monitor.common.errors import plural
from dq_monitor.history import History
from dq_monitor.history.records import Alert, Closure, Feedback, Finding

_ESCALATIONS_SHOWN = 3


@dataclass
class LoggedAlert:
    alert: Alert
    closure: Closure | None
    feedback: Feedback | None
    # The newest one. An alert of format 1 has none until its rule fails again.
    finding: Finding | None
    # The findings with which it spoke again, the oldest first.
    escalations: list[Finding]
    # The whole URL of the newest finding's rows, for as long as the file is kept.
    last_file_url: str | None
    # Where an open alert's failures gather. It quotes a value, so it is looked up and not stored with it.
    failure_cause: str | None = None

    @property
    def latest(self) -> str | None:
        """What was found last, if that differs from how the alert began."""
        if not self.finding or self.alert.message.endswith(self.finding.message):
            return None
        return f"On {self.finding.found_on}: {self.finding.message}"

    def __str__(self) -> str:
        alert, feedback, closure = self.alert, self.feedback, self.closure
        table = f" on {alert.table_name}" if alert.table_name else ""
        verdict = f"{feedback.verdict.replace('_', ' ')}. {feedback.note or ''}".strip() if feedback else None
        description = self.finding.description if self.finding else ""
        began = f"At first: {alert.message.removeprefix(description).strip()}"
        lines = [
            f"Alert {alert.alert_number}: {alert.rule_name}{table}, since {alert.opened_on}",
            *([description, self.latest, began] if self.latest else [alert.message]),
            self.failure_cause,
            *(
                f"Escalated on {one.found_on}. {one.escalation}"
                for one in self.escalations[-_ESCALATIONS_SHOWN:]
            ),
            alert.owner and f"Owner: {alert.owner}",
            alert.how_to_fix and f"To fix: {alert.how_to_fix}",
            self.last_file_url and f"Rows: {self.last_file_url}",
            verdict and f"Feedback: {verdict}",
            f"Closed on {closure.closed_on}. {closure.reason}" if closure else None,
        ]
        return "\n".join(filter(None, lines))


class AlertLog:
    """All alerts, by number. `url_of` turns a stored file's path into a whole URL, for people to follow."""

    def __init__(self, history: History, url_of: Callable[[str], str] = str) -> None:
        self._history = history
        closures = {closure.alert_number: closure for closure in history.read(Closure)}
        verdicts = sorted(history.read(Feedback), key=attrgetter("given_at"))
        feedback = {one.alert_number: one for one in verdicts if not one.period_start}
        findings = {
            one.alert_number: one for one in history.read_newest(Finding, "found_at", per="alert_number")
        }
        escalations = defaultdict(list)
        for one in sorted(history.read(Finding, "escalation is not null"), key=attrgetter("found_at")):
            escalations[one.alert_number].append(one)
        without_files = history.dates_without_files()

        def link(url: str | None, day: date) -> str | None:
            return url_of(url) if url and day not in without_files else None

        self.entries: dict[int, LoggedAlert] = {}
        for alert in sorted(history.read(Alert), key=attrgetter("alert_number")):
            number, last = alert.alert_number, findings.get(alert.alert_number)
            linked = replace(alert, file_url=link(alert.file_url, alert.opened_on))
            last_url = link(last.file_url, last.found_on) if last else linked.file_url
            self.entries[number] = LoggedAlert(
                linked, closures.get(number), feedback.get(number), last, escalations[number], last_url
            )
        self.latest_by_rule = {entry.alert.rule_key: entry for entry in self.entries.values()}
        self.open = [entry.alert for entry in self.entries.values() if not entry.closure]

    def with_causes(self) -> list[LoggedAlert]:
        """Returns all entries as people are to read them."""
        causes = self._history.first_causes(min(one.opened_on for one in self.open)) if self.open else {}
        return [
            entry if entry.closure else replace(entry, failure_cause=causes.get(entry.alert.rule_key))
            for entry in self.entries.values()
        ]


def by_cause(entries: Iterable[LoggedAlert]) -> dict[str, list[LoggedAlert]]:
    """Groups alerts under a heading such as "3 alerts that start at LFA1", with that table's own first."""
    groups, headed = defaultdict(list), {}
    for entry in sorted(entries, key=lambda e: e.alert.table_name != e.alert.cause_table_name):
        groups[entry.alert.cause_table_name or entry.alert.rule_name].append(entry)
    for cause, group in groups.items():
        has_spread = any(entry.alert.table_name not in (cause, None) for entry in group)
        headed[f"{plural(len(group), 'alert')} {'that start at' if has_spread else 'on'} {cause}"] = group
    return headed
