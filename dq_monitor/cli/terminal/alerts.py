"""Prints the alerts, for `dq alerts`."""

from dq_monitor.cli.terminal import print_json
from dq_monitor.common.errors import plural
from dq_monitor.stewardship.alerts import Problem
from dq_monitor.stewardship.alerts.log import LoggedAlert, by_cause

# The fields of an alert that --json prints.
_SUBJECT = ("alert_number", "rule_name", "table_name", "cause_table_name", "domain", "owner")
_DETAILS = ("opened_on", "message", "how_to_fix", "file_url")


def print_alerts(entries: list[LoggedAlert], about_runs: list[Problem], *, as_json: bool) -> None:
    if as_json:
        print_json({"alerts": list(map(_as_json, entries)), "problems": [p.as_json() for p in about_runs]})
        return
    for heading, group in by_cause(entries).items():
        print(f"== {heading}", *group, sep="\n\n", end="\n\n")
    if about_runs:
        print(f"== {plural(len(about_runs), 'alert')} about runs", *about_runs, sep="\n\n", end="\n\n")
    print(f"{plural(sum(not entry.closure for entry in entries) + len(about_runs), 'alert')} open.")


def _as_json(entry: LoggedAlert) -> dict[str, object]:
    """Returns an alert under the names that DM.FACT_alert has, with what the latest scan found."""
    return {name: getattr(entry.alert, name) for name in (*_SUBJECT, *_DETAILS)} | {
        "quality_rule_key": entry.alert.rule_key,
        "latest_message": entry.latest,
        "is_open": not entry.closure,
        "closed_on": entry.closure and entry.closure.closed_on,
        "feedback": entry.feedback and entry.feedback.verdict,
    }
