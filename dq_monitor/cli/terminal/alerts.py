"""The alerts."""

from dq_monitor.cli.terminal import print_json
from dq_monitor.common.errors import plural
from dq_monitor.stewardship.alerts import Entry, Problem, by_cause, describe

_FIELDS = (
    "alert_number",
    "rule_name",
    "table_name",
    "cause_table_name",
    "domain",
    "owner",
    "opened_on",
    "message",
    "how_to_fix",
    "file_url",
)


def print_alerts(entries: list[Entry], about_runs: list[Problem], *, as_json: bool) -> None:
    if as_json:
        print_json(
            {"alerts": list(map(_as_json, entries)), "problems": [one.as_json() for one in about_runs]}
        )
        return
    for heading, group in by_cause(entries).items():
        print(f"== {heading}", *map(describe, group), sep="\n\n", end="\n\n")
    if about_runs:
        print(f"== {plural(len(about_runs), 'alert')} about runs", *about_runs, sep="\n\n", end="\n\n")
    print(f"{plural(sum(not entry.closure for entry in entries) + len(about_runs), 'alert')} open.")


def _as_json(entry: Entry) -> dict[str, object]:
    """With the names that DM.FACT_alert has, and what the latest scan found."""
    return {
        **{name: getattr(entry.alert, name) for name in _FIELDS},
        "quality_rule_key": entry.alert.rule_key,
        "latest_message": entry.latest,
        "is_open": not entry.closure,
        "closed_on": entry.closure and entry.closure.closed_on,
        "feedback": entry.feedback and entry.feedback.verdict,
    }
