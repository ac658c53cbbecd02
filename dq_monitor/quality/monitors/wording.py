"""The sentences in which a monitor's result speaks of its periods."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dq_monitor.common.errors import listed
from dq_monitor.history.records import Metric
from dq_monitor.quality.monitors.series import MonitoredSeries, NewLevel


@dataclass(frozen=True)
class Wording:
    series: MonitoredSeries

    def anomaly(self, metric: Metric) -> str:
        monitor, period = self.series.shape.monitor, start_of(metric)
        place, upper = self._place(period, metric.segment), _number(metric.upper_bound)
        if monitor.kind == "arrival":
            hours, minutes = divmod(round(metric.value or 0), 60)
            delay = f"{hours} h {minutes} min" if hours else f"{minutes} min"
            state = f"came {delay} late" if metric.row_count else f"is still missing {delay} later"
            return f"{place}, the data was due at {self.series.deadline(period):%a %H:%M}, and {state}."
        if monitor.kind == "distribution":
            psi = f"its PSI is {_number(metric.value)}, and up to {upper} was expected"
            return f"{place}, {monitor.column} has shifted: {psi}."
        if metric.value is None:
            return f"{place}, {monitor.measure} has no value, though there are rows."
        expected = f"{_number(metric.expected)} was expected ({_number(metric.lower_bound)} to {upper})"
        return f"{self._seen(period, metric.segment, metric.value)}, and {expected}."

    def doubt(self, undecided: Sequence[Metric]) -> str:
        *others, latest = sorted(undecided, key=start_of)
        more = f" The same holds for {self.span(others)}." if others else ""
        return (
            f"{self._seen(start_of(latest), latest.segment, latest.value)}. A day off could explain that, "
            f"but so could a faulty load, and the series' past does not tell which.{more}"
        )

    def new_level(self, segment: str, level: NewLevel) -> str:
        return (
            f"{self._seen(level.period, segment, level.value)}, where it used to be about "
            f"{_number(level.former)}. That has lasted so long that it is taken as the new level."
        )

    def span(self, metrics: Sequence[Metric]) -> str:
        """As in "3 periods from Mon 2026-03-09 to Wed 2026-03-11 in A"."""
        starts = sorted(set(map(start_of, metrics)))
        first, last = map(self.series.calendar.label, (starts[0], starts[-1]))
        span = f"{len(starts):,} periods from {first} to {last}" if starts[1:] else first
        names = sorted({metric.segment for metric in metrics})
        return f"{span} in {listed(names)}" if self.series.shape.segment else span

    def _seen(self, period: datetime, segment: str, value: float | None) -> str:
        measure = self.series.shape.monitor.measure or "the row count"
        return f"{self._place(period, segment)}, {measure} is {_number(value)}"

    def _place(self, period: datetime, segment: str) -> str:
        where = f" in {segment}" if self.series.shape.segment else ""
        return f"For {self.series.calendar.label(period)}{where}"


def start_of(metric: Metric) -> datetime:
    return datetime.fromisoformat(metric.period_start)


def _number(value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"
