"""Hours, days and weeks, by the local clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from dq_monitor.project import Grain

_LENGTHS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(weeks=1)}
# In periods: how far a forecast looks back, and how long a period may still lose rows.
_REMEMBERED = {"hour": 12 * 168, "day": 800, "week": 160}
_RECENT = {"hour": 48, "day": 14, "week": 4}


@dataclass(frozen=True)
class Calendar:
    """Its periods are named by their start, which has no zone."""

    grain: Grain
    # In the project's time zone.
    as_of: datetime

    @property
    def length(self) -> timedelta:
        return _LENGTHS[self.grain]

    @property
    def now(self) -> datetime:
        return self.as_of.replace(tzinfo=None)

    @property
    def current(self) -> datetime:
        return self.start_of(self.now)

    @property
    def horizon(self) -> datetime:
        return self.current - _REMEMBERED[self.grain] * self.length

    @property
    def recent(self) -> datetime:
        return self.current - _RECENT[self.grain] * self.length

    def start_of(self, moment: datetime) -> datetime:
        if self.grain == "hour":
            return moment.replace(minute=0, second=0, microsecond=0, fold=0)
        day = moment.date() - timedelta(days=moment.weekday() if self.grain == "week" else 0)
        return datetime.combine(day, time.min)

    def due(self, wait: timedelta) -> list[datetime]:
        """Those that started at least so long ago. The end of a date is a microsecond before midnight."""
        last = self.start_of(self.now + timedelta(microseconds=1) - wait)
        periods = (self.horizon + n * self.length for n in range((last - self.horizon) // self.length + 1))
        return [period for period in periods if self.grain != "hour" or self._shift(period) >= timedelta()]

    def is_doubled(self, period: datetime) -> bool:
        """When the clocks go back, one hour holds the rows of two."""
        return self.grain == "hour" and self._shift(period) > timedelta()

    def minutes_between(self, start: datetime, end: datetime) -> float:
        return (self._instant(end) - self._instant(start)) / timedelta(minutes=1)

    def label(self, period: datetime) -> str:
        forms = {"hour": "%Y-%m-%d %H:%M", "day": "%a %Y-%m-%d", "week": "the week of %Y-%m-%d"}
        return period.strftime(forms[self.grain])

    def _shift(self, period: datetime) -> timedelta:
        """Negative for the hour that the clocks skip, and positive for the one that they repeat."""
        return self._instant(period.replace(fold=1)) - self._instant(period)

    def _instant(self, local: datetime) -> datetime:
        return local.replace(tzinfo=self.as_of.tzinfo).astimezone(UTC)
