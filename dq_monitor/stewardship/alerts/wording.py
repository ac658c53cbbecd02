"""Alerts as people read them, in a message and in `dq alerts`."""

from collections import defaultdict
from collections.abc import Sequence

from dq_monitor.common.errors import plural
from dq_monitor.stewardship.alerts.log import Entry


def describe(entry: Entry) -> str:
    alert, feedback, closure = entry.alert, entry.feedback, entry.closure
    table = f" on {alert.table_name}" if alert.table_name else ""
    lines = [
        f"Alert {alert.alert_number}: {alert.rule_name}{table}, since {alert.opened_on}",
        alert.message,
        entry.latest,
        alert.owner and f"Owner: {alert.owner}",
        alert.how_to_fix and f"To fix: {alert.how_to_fix}",
        alert.file_url and f"Rows: {alert.file_url}",
        f"Feedback: {feedback.verdict.replace('_', ' ')}. {feedback.note or ''}".strip()
        if feedback
        else None,
        f"Closed on {closure.closed_on}. {closure.reason}" if closure else None,
    ]
    return "\n".join(filter(None, lines))


def by_cause(entries: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Under a heading for each, with the alerts on the cause itself first."""
    groups = defaultdict(list)
    for entry in sorted(entries, key=lambda e: e.alert.table_name != e.alert.cause_table_name):
        groups[entry.alert.cause_table_name or entry.alert.rule_name].append(entry)
    headed = {}
    for cause, group in groups.items():
        below = any(entry.alert.table_name not in (cause, None) for entry in group)
        headed[f"{plural(len(group), 'alert')} {'that start at' if below else 'on'} {cause}"] = group
    return headed
