"""`dq alerts` lists the alerts, and `dq feedback` stores what a person makes of one."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime

from more_itertools import map_reduce

from dq_monitor.common.errors import ConfigError, UsageError, listed, plural, suggest
from dq_monitor.history import History
from dq_monitor.history.lock import RunLock, reading
from dq_monitor.history.records import Closure, Feedback, Metric, RuleDefinition
from dq_monitor.history.run_state import user_name
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.findings import FORECAST_KINDS
from dq_monitor.stewardship.alerts.log import AlertLog, LoggedAlert

_VERDICTS = {"real": "real", "false_alarm": "a false alarm", "new_normal": "the new normal"}
# So many empty periods of one segment are a long outage.
_LONG_OUTAGE = 3


def list_alerts(project: Project, *, with_closed: bool) -> list[LoggedAlert]:
    with reading(project) as warehouse:
        history = History(warehouse)
        entries = AlertLog(history, project.url_of).with_causes() if history.last_run() else []
    return [entry for entry in entries if with_closed or not entry.closure]


def record_feedback(
    project: Project, number: int, written: str, note: str | None, *, is_confirmed: bool
) -> str:
    """Stores a verdict on an alert and on the periods of its incident. Returns what follows from it."""
    if (verdict := written.lower().replace("-", "_")) not in _VERDICTS:
        raise ConfigError(f"There is no verdict '{written}'. {suggest(written, _VERDICTS)}")
    history = History(project.open_warehouse())
    with RunLock(project, history.warehouse).held(), closing(history.warehouse):
        if not (history.exists() and (entry := AlertLog(history).entries.get(number))):
            raise ConfigError(f"There is no alert {number}. See `dq alerts --all`.")
        feedback = Feedback(number, entry.alert.rule_key, verdict, note, user_name(), datetime.now(UTC))
        rules = history.latest(RuleDefinition, "attempt_id", "rule_key", feedback.rule_key)
        if feedback.rule_key not in history.current_rule_names() and not any(
            r.is_default_check for r in rules
        ):
            history.add([feedback])
            said = [f"Stored. {entry.alert.rule_name} has left the project, so nothing learns from it."]
        elif rules[0].test_kind not in FORECAST_KINDS:
            history.add([feedback])
            advice = "edit the rule, or waive its rows"
            said = [f"Stored. {rules[0].rule_name} has no forecast to learn from it: {advice}."]
        else:
            said = _teach(history, entry, feedback, project.today, is_confirmed=is_confirmed)
    if (earlier := entry.feedback) and earlier.verdict != verdict:
        by = f" by {earlier.given_by}" if earlier.given_by else ""
        said.append(f"This replaces the verdict {earlier.verdict}, given{by} on {earlier.given_at:%Y-%m-%d}.")
    return " ".join(said)


def _teach(
    history: History, entry: LoggedAlert, feedback: Feedback, today: date, *, is_confirmed: bool
) -> list[str]:
    """Stores a verdict on a forecast's periods, and closes the alert unless it was real. Says what it did."""
    number, verdict = feedback.alert_number, feedback.verdict
    by_segment = map_reduce(history.metrics(feedback.rule_key), lambda metric: metric.segment)
    incident = [metric for series in by_segment.values() for metric in _anomalies(series, entry)]
    # Whoever excuses how it began has not excused a segment that failed later, or an outage that followed.
    first = [metric for metric in incident if (metric.judged_on or date.min) <= entry.alert.opened_on]
    kinds = {(metric.segment, has_rows) for metric in first for has_rows in (True, bool(metric.row_count))}
    periods = {(m.segment, m.period_start) for m in incident if (m.segment, bool(m.row_count)) in kinds}
    # Earlier feedback may have cleared periods, which then are no anomalies any more.
    given = [one for one in history.read(Feedback) if one.alert_number == number]
    periods |= {(one.segment or "", one.period_start) for one in given if one.period_start}
    if verdict == "false_alarm" and not is_confirmed:
        for segment, series in by_segment.items():
            _refuse_outage(number, [metric for metric in series if (segment, metric.period_start) in periods])
    history.add([feedback, *(replace(feedback, segment=s, period_start=p) for s, p in periods)])

    if periods:
        where = _in_segments([segment for segment, _ in periods])
        said = [f"Stored for {plural(len(periods), 'period')}{where}. The next run's bands follow it."]
    else:
        said = [
            "Stored. The bands stay as they are, since the periods that it began with are no longer unusual."
        ]
    if verdict == "real":
        if entry.closure and any(one.verdict != "real" for one in given):
            said.append("The alert stays closed. If the monitor fails again, a new one opens.")
    elif not entry.closure:
        history.add([Closure(number, feedback.given_at, today, f"It was marked as {_VERDICTS[verdict]}.")])
        said.append("The alert is closed.")
        if later := [m.segment for m in incident if (m.segment, m.period_start) not in periods]:
            left_out = f"{plural(len(later), 'later period')}{_in_segments(later)}"
            said.append(f"The verdict leaves out {left_out}. If that goes on, it gets an alert of its own.")
    return said


def _anomalies(series: Sequence[Metric], entry: LoggedAlert) -> Iterator[Metric]:
    """Yields a segment's anomalies of the alert's time, and those that led up to it without a break."""
    opened_on, closed_on = entry.alert.opened_on, entry.closure.closed_on if entry.closure else date.max
    is_unbroken = True
    for metric in sorted(series, key=lambda metric: metric.period_start, reverse=True):
        day, is_anomaly = metric.judged_on or date.min, metric.verdict == "anomaly"
        if is_anomaly and day <= closed_on and (day >= opened_on or is_unbroken):
            yield metric
        if day <= opened_on and metric.verdict in ("anomaly", "normal"):
            is_unbroken = is_anomaly and (day == opened_on or is_unbroken)


def _refuse_outage(number: int, covered: Sequence[Metric]) -> None:
    empty = [metric.segment for metric in covered if not metric.row_count and (metric.lower_bound or 0) > 0]
    if len(empty) >= _LONG_OUTAGE:
        raise UsageError(
            f"Alert {number} is about {len(empty):,} periods with no rows{_in_segments(empty)}, and "
            "false_alarm would teach the forecast that an empty load is fine. Nothing was stored. If the "
            f"rows are missing or the pause was planned, give `dq feedback {number} real`: the alert closes "
            f"when they are back. If the feed has ended for good, give `dq feedback {number} new_normal`. "
            "To insist, add --yes."
        )


def _in_segments(segments: Sequence[str]) -> str:
    names = sorted(set(filter(None, segments)))
    return f" in {listed(names)}" if names else ""
