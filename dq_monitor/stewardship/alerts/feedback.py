"""Stores what a person makes of an alert."""

from dataclasses import replace
from datetime import UTC, date, datetime

from dq_monitor.common.errors import ConfigError, plural, suggest
from dq_monitor.history import Closure, Feedback, History, RuleDefinition, user_name
from dq_monitor.stewardship.alerts.log import Book, Entry

VERDICTS = {"real": "real", "false_alarm": "a false alarm", "new_normal": "the new normal"}
_FORECAST_KINDS = ("dq.volume", "dq.metric", "dq.distribution")


def give_feedback(history: History, number: int, written: str, note: str | None, today: date) -> str:
    """Gives what follows from it."""
    verdict = written.lower().replace("-", "_")
    if verdict not in VERDICTS:
        raise ConfigError(f"There is no verdict '{written}'. {suggest(written, VERDICTS)}")
    entry = Book(history).entries.get(number) if history.exists() else None
    if not entry:
        raise ConfigError(f"There is no alert {number}. See `dq alerts --all`.")
    key, now = entry.alert.rule_key, datetime.now(UTC)
    feedback = Feedback(number, key, verdict, note, user_name(), now)
    [rule] = history.read(
        RuleDefinition,
        f"rule_key = {history.warehouse.dialect.literal(key)} order by attempt_id desc limit 1",
    )
    if rule.test_kind not in _FORECAST_KINDS:
        history.add([feedback])
        return f"Stored. {rule.rule_name} has no forecast to learn from it: edit the rule, or waive its rows."
    periods = _periods(history, entry)
    history.add([feedback, *(replace(feedback, segment=s, period_start=p) for s, p in periods)])
    segments = ", ".join(sorted({segment for segment, _ in periods if segment}))
    where = f" in {segments}" if segments else ""
    stored = f"Stored for {plural(len(periods), 'period')}{where}. The next run's bands follow it."
    if verdict == "real" or entry.closure:
        return stored
    history.add([Closure(number, now, today, f"It was marked as {VERDICTS[verdict]}.")])
    return f"{stored} The alert is closed."


def _periods(history: History, entry: Entry) -> set[tuple[str | None, str | None]]:
    """The segments and periods of its incident. Earlier feedback may have cleared them already."""
    alert, closure = entry.alert, entry.closure
    earlier = history.read(Feedback, f"alert_number = {alert.alert_number} and period_start is not null")
    found = {(one.segment, one.period_start) for one in earlier}
    is_within: dict[str, bool] = {}
    incident = []
    for metric in sorted(history.metrics(alert.rule_key), key=lambda m: m.period_start, reverse=True):
        day = metric.judged_on
        is_its_own = bool(day and alert.opened_on <= day and (not closure or day <= closure.closed_on))
        # An incident may have begun in the past that the first run filled in.
        is_within[metric.segment] = metric.verdict == "anomaly" and (
            is_its_own or (not day and is_within.get(metric.segment, False))
        )
        if is_within[metric.segment]:
            incident.append(metric)
    # A segment that failed later, or an outage that followed, was not in the alert and gets one of its own.
    told = [metric for metric in incident if (metric.judged_on or alert.opened_on) == alert.opened_on]
    kinds = {(metric.segment, has_rows) for metric in told for has_rows in (True, bool(metric.row_count))}
    return found | {(m.segment, m.period_start) for m in incident if (m.segment, bool(m.row_count)) in kinds}
