"""The hours, days or weeks that a monitor judges in a run."""

from datetime import UTC, datetime, time, timedelta
from functools import cached_property

from dq_monitor.project.declarations import Grain

# A period's length, how many periods a forecast looks back at most, and for how many one may still lose rows.
_GRAINS = {
    "hour": (timedelta(hours=1), 12 * 168, 48),
    "day": (timedelta(days=1), 800, 14),
    "week": (timedelta(weeks=1), 160, 4),
}
_LABELS = {"hour": "%Y-%m-%d %H:%M", "day": "%a %Y-%m-%d", "week": "the week of %Y-%m-%d"}
# The look-back moves on by this share at a time, since each move has every series replayed from its start.
_STEPS, _A_MONDAY = 16, datetime.fromisoformat("2001-01-01")


class Calendar:
    """The periods up to a moment in the project's time zone. Each is named by its start, without a zone."""

    def __init__(self, grain: Grain, as_of: datetime) -> None:
        self.grain, self.now, self._zone = grain, as_of.replace(tzinfo=None), as_of.tzinfo
        self.length, looked_back, revisable = _GRAINS[grain]
        self.current = self._start_of(self.now)
        earliest = self.current - looked_back * self.length
        self.first = earliest + (_A_MONDAY - earliest) % (looked_back // _STEPS * self.length)
        self.first_recent = self.current - revisable * self.length

    def due(self, wait: timedelta) -> list[datetime]:
        """Lists the periods that started at least so long ago. A date ends a microsecond before midnight."""
        periods = self._up_to(self._start_of(self.now + timedelta(microseconds=1) - wait))
        return [period for period in periods if self.grain != "hour" or self.odd_lengths.get(period, 1) >= 1]

    @cached_property
    def odd_lengths(self) -> dict[datetime, float]:
        """The periods in which the clocks change, with their lengths as a share of the usual one."""
        usual = self.length
        lengths = {p: self._instant(p + usual) - self._instant(p) for p in self._up_to(self.current)}
        return {period: length / usual for period, length in lengths.items() if length != usual}

    def minutes_between(self, start: datetime, end: datetime) -> float:
        return (self._instant(end) - self._instant(start)) / timedelta(minutes=1)

    def label(self, period: datetime) -> str:
        return period.strftime(_LABELS[self.grain])

    def _up_to(self, last: datetime) -> list[datetime]:
        return [self.first + n * self.length for n in range((last - self.first) // self.length + 1)]

    def _start_of(self, moment: datetime) -> datetime:
        if self.grain == "hour":
            return moment.replace(minute=0, second=0, microsecond=0, fold=0)
        day = moment.date() - timedelta(days=moment.weekday() if self.grain == "week" else 0)
        return datetime.combine(day, time.min)

    def _instant(self, local: datetime) -> datetime:
        return local.replace(tzinfo=self._zone).astimezone(UTC)
