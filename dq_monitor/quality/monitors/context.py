"""What judging one monitor's segments has in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from dq_monitor.history import Metric
from dq_monitor.quality.monitors.periods import Calendar
from dq_monitor.quality.rules.shapes import Rule, Series

# One segment's, by period, in order.
Metrics = dict[datetime, Metric]


@dataclass(frozen=True)
class Watch:
    rule: Rule
    series: Series
    calendar: Calendar
    country: str | None
    # A backfill holds older data, which must not replace what is stored.
    may_revise: bool
    # The first period in which the table has a row now.
    table_start: datetime | None
    # People's verdicts, by segment and period.
    feedback: Mapping[tuple[str | None, str | None], str]

    @cached_property
    def declaration(self) -> str:
        return self.series.monitor.declaration

    @cached_property
    def closed_periods(self) -> list[datetime]:
        return self.calendar.due(self.calendar.length + self.series.monitor.lag)

    def metric(
        self, segment: str, period: datetime, rows: int, value: float | None, buckets: str | None = None
    ) -> Metric:
        return Metric(self.rule.key, self.declaration, segment, str(period), rows, value, buckets)
