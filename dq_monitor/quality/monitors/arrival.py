"""Whether each period's data came by its deadline. The value is the delay in minutes."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from dq_monitor.quality.forecast import is_workday
from dq_monitor.quality.monitors.context import Metrics, Watch
from dq_monitor.quality.monitors.measuring import Reading


def judge_arrivals(watch: Watch, segment: str, stored: Metrics, seen: Mapping[datetime, Reading]) -> Metrics:
    monitor, calendar = watch.series.monitor, watch.calendar
    wait = deadline_of(watch, calendar.current) - calendar.current
    due = [
        period
        for period in calendar.due(wait)
        if not monitor.workdays or calendar.grain == "week" or is_workday(period.date(), watch.country)
    ]
    # A table that has no rows at all has missed the last deadline.
    first, metrics = min([*stored, *seen, *due[-1:]], default=calendar.current), {}
    for period in (period for period in due if period >= first):
        old, reading = stored.get(period), seen.get(period, Reading())
        arrived = datetime.fromisoformat(reading.value) if reading.value else None
        rows = 0 if arrived and arrived > calendar.now else reading.rows
        # Rows arrive once, whatever a later load stamps them with. Only the last delay goes on growing.
        if old and (old.row_count or not watch.may_revise or not (rows or period == due[-1])):
            metrics[period] = old
            continue
        deadline = deadline_of(watch, period)
        # Rows that do not tell their time count as late only if a run has missed them.
        until = (arrived or (calendar.now if old else deadline)) if rows else calendar.now
        delay = max(0.0, round(calendar.minutes_between(deadline, until), 1))
        verdict = "anomaly" if delay or not rows else "normal"
        metric = watch.metric(segment, period, rows, delay)
        metrics[period] = replace(metric, verdict=verdict, expected=0.0, lower_bound=0.0, upper_bound=0.0)
    return metrics


def deadline_of(watch: Watch, period: datetime) -> datetime:
    monitor = watch.series.monitor
    return period + monitor.lag + timedelta(hours=monitor.by.hour, minutes=monitor.by.minute)
