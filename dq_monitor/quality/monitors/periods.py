"""The hours, days or weeks of a monitor, by the local clock."""

from datetime import UTC, datetime, time, timedelta

from dq_monitor.project import Grain

# A period's length, how many periods a forecast looks back, and for how many a period may still lose rows.
_GRAINS = {
    "hour": (timedelta(hours=1), 12 * 168, 48),
    "day": (timedelta(days=1), 800, 14),
    "week": (timedelta(weeks=1), 160, 4),
}
_LABELS = {"hour": "%Y-%m-%d %H:%M", "day": "%a %Y-%m-%d", "week": "the week of %Y-%m-%d"}


class Calendar:
    """The periods up to a moment in the project's time zone. Each is named by its start, without a zone."""

    def __init__(self, grain: Grain, as_of: datetime) -> None:
        self.grain, self.now, self._zone = grain, as_of.replace(tzinfo=None), as_of.tzinfo
        self.length, looked_back, revisable = _GRAINS[grain]
        self.current = self._start_of(self.now)
        self.first = self.current - looked_back * self.length
        self.first_recent = self.current - revisable * self.length

    def due(self, wait: timedelta) -> list[datetime]:
        """Lists the periods that started at least so long ago. A date ends a microsecond before midnight."""
        last = self._start_of(self.now + timedelta(microseconds=1) - wait)
        periods = (self.first + n * self.length for n in range((last - self.first) // self.length + 1))
        return [period for period in periods if self.grain != "hour" or self._shift(period) >= timedelta()]

    def is_doubled(self, period: datetime) -> bool:
        """Tells whether this is the hour that holds the rows of two, because the clocks went back."""
        return self.grain == "hour" and self._shift(period) > timedelta()

    def minutes_between(self, start: datetime, end: datetime) -> float:
        return (self._instant(end) - self._instant(start)) / timedelta(minutes=1)

    def label(self, period: datetime) -> str:
        return period.strftime(_LABELS[self.grain])

    def _start_of(self, moment: datetime) -> datetime:
        if self.grain == "hour":
            return moment.replace(minute=0, second=0, microsecond=0, fold=0)
        day = moment.date() - timedelta(days=moment.weekday() if self.grain == "week" else 0)
        return datetime.combine(day, time.min)

    def _shift(self, period: datetime) -> timedelta:
        """Is negative for the hour that the clocks skip, and positive for the one that they repeat."""
        return self._instant(period.replace(fold=1)) - self._instant(period)

    def _instant(self, local: datetime) -> datetime:
        return local.replace(tzinfo=self._zone).astimezone(UTC)
