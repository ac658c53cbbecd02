"""Which of a monitor's periods must be stored, and which count towards today's result."""

import math
from dataclasses import replace
from itertools import takewhile

from dq_monitor.history import Metric
from dq_monitor.quality.monitors.context import Metrics
from dq_monitor.quality.monitors.periods import Calendar


class Findings:
    def __init__(self, calendar: Calendar, *, is_first_run: bool) -> None:
        self.changed: list[Metric] = []
        # The periods that were first judged today, and each segment's last one.
        self.todays: list[Metric] = []
        # Whether an incident is open, or was found just now.
        self.is_ongoing = False
        self.has_rows = False
        self._today, self._recent, self._is_first_run = calendar.as_of.date(), calendar.recent, is_first_run

    def take(self, stored: Metrics, judged: Metrics) -> None:
        """One segment. An old period keeps its verdict, since its own past has left the forecast's memory."""
        last = max(judged, default=None)
        incident = set(takewhile(lambda period: judged[period].verdict == "anomaly", reversed(judged)))
        self.has_rows |= any(metric.row_count for metric in judged.values())
        for period, fresh in judged.items():
            old, is_last = stored.get(period), period == last
            is_recent = is_last or period >= self._recent
            if old and _has_same_reading(old, fresh) and (old.verdict == fresh.verdict or not is_recent):
                metric, is_news = old, False
            else:
                is_news = (
                    (is_recent and fresh.verdict == "anomaly" != old.verdict)
                    if old
                    else (is_last or period in incident or not self._is_first_run)
                )
                judged_on = self._today if is_news else old.judged_on if old else None
                metric = fresh if fresh.judged_on == judged_on else replace(fresh, judged_on=judged_on)
                self.changed.append(metric)
            if is_last or metric.judged_on == self._today:
                self.todays.append(metric)
            self.is_ongoing |= (is_last or is_news) and metric.verdict == "anomaly"


def _has_same_reading(old: Metric, fresh: Metric) -> bool:
    if old.row_count != fresh.row_count or old.buckets != fresh.buckets:
        return False
    if old.buckets or old.value == fresh.value:
        return True
    # The order of a sum changes its last digits.
    return (
        old.value is not None
        and fresh.value is not None
        and math.isclose(old.value, fresh.value, rel_tol=1e-12)
    )
