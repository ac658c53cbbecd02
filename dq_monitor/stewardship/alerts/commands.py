"""`dq alerts` lists the alerts, and `dq feedback` stores what a person makes of one."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from dq_monitor.common.errors import ConfigError, plural, suggest
from dq_monitor.history import History, results_on
from dq_monitor.history.lock import RunLock, reading
from dq_monitor.history.records import Closure, Feedback, RuleDefinition
from dq_monitor.history.run_state import user_name
from dq_monitor.project import Project
from dq_monitor.stewardship.alerts.decisions import FORECAST_KINDS, describe_result
from dq_monitor.stewardship.alerts.log import AlertLog, LoggedAlert

_VERDICTS = {"real": "real", "false_alarm": "a false alarm", "new_normal": "the new normal"}


def list_alerts(project: Project, *, with_closed: bool) -> list[LoggedAlert]:
    with reading(project) as warehouse:
        history = History(warehouse)
        entries = AlertLog(history, project.url_of).entries.values() if history.last_run() else []
        # Monitors may have run since the last scan of all rules.
        days = {day for kind in (False, True) for day in history.scanned_dates(with_grains=kind)[-1:]}
        results = {key: stored for day in sorted(days) for key, stored in results_on(history, day).items()}
        for entry in entries:
            stored = results.get(entry.alert.rule_key)
            if stored and stored.result.status == "fail" and not entry.closure:
                found = describe_result(history, stored)
                if not entry.alert.message.endswith(found):
                    entry.latest = f"On {stored.run_date}: {found}"
    return [entry for entry in entries if with_closed or not entry.closure]


def record_feedback(project: Project, number: int, written: str, note: str | None) -> str:
    """Stores a verdict on an alert and on the periods of its incident. Returns what follows from it."""
    if (verdict := written.lower().replace("-", "_")) not in _VERDICTS:
        raise ConfigError(f"There is no verdict '{written}'. {suggest(written, _VERDICTS)}")
    history = History(project.open_warehouse())
    with RunLock(project, history.warehouse).held(), closing(history.warehouse):
        if not (history.exists() and (entry := AlertLog(history).entries.get(number))):
            raise ConfigError(f"There is no alert {number}. See `dq alerts --all`.")
        now = datetime.now(UTC)
        [rule] = history.latest(RuleDefinition, "attempt_id", "rule_key", entry.alert.rule_key)
        feedback = Feedback(number, rule.rule_key, verdict, note, user_name(), now)
        periods = _incident_periods(history, entry) if rule.test_kind in FORECAST_KINDS else set()
        history.add([feedback, *(replace(feedback, segment=s, period_start=p) for s, p in periods)])
        if rule.test_kind not in FORECAST_KINDS:
            advice = "edit the rule, or waive its rows"
            return f"Stored. {rule.rule_name} has no forecast to learn from it: {advice}."
        segments = ", ".join(sorted({segment for segment, _ in periods if segment}))
        where = f" in {segments}" if segments else ""
        stored = f"Stored for {plural(len(periods), 'period')}{where}. The next run's bands follow it."
        if verdict == "real" or entry.closure:
            return stored
        history.add([Closure(number, now, project.today, f"It was marked as {_VERDICTS[verdict]}.")])
        return f"{stored} The alert is closed."


def _incident_periods(history: History, entry: LoggedAlert) -> set[tuple[str | None, str | None]]:
    """Returns each segment and period that the alert is about."""
    alert, closure, incident = entry.alert, entry.closure, []
    is_within: dict[str, bool] = {}
    for metric in sorted(history.metrics(alert.rule_key), key=lambda m: m.period_start, reverse=True):
        if day := metric.judged_on:
            belongs = alert.opened_on <= day and (not closure or day <= closure.closed_on)
        else:
            # An incident may have begun in the past that the first run filled in.
            belongs = is_within.get(metric.segment, False)
        is_within[metric.segment] = belongs and metric.verdict == "anomaly"
        incident += [metric] if is_within[metric.segment] else []
    # A segment that failed later, or an outage that followed, was not in the alert and gets one of its own.
    told = [metric for metric in incident if (metric.judged_on or alert.opened_on) == alert.opened_on]
    kinds = {(metric.segment, has_rows) for metric in told for has_rows in (True, bool(metric.row_count))}
    periods = [metric for metric in incident if (metric.segment, bool(metric.row_count)) in kinds]
    # Earlier feedback may have cleared periods, which then are no anomalies any more.
    cleared = [f for f in history.read(Feedback) if f.alert_number == alert.alert_number and f.period_start]
    return {(m.segment, m.period_start) for m in periods} | {(f.segment, f.period_start) for f in cleared}
