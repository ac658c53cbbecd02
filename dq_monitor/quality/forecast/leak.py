"""Notices a drift that the level follows too smoothly for any one point to leave the band."""

from math import exp, log

from dq_monitor.quality.forecast.terms import Pace

# The gap moves this many times as fast as the level, since a leak is worst at its end.
_QUICKNESS = 2.5
# In usual gaps.
_LIMIT = 4.5
_FLOOR = 0.17
# Growth is seldom a fault, so it may go this many times as far.
_GROWTH = 2


class Anchor:
    """A slow copy of the level and its trend, on the log scale, and the series' smoothed gap to it."""

    def __init__(self, pace: Pace, deviation: float) -> None:
        self._pace = pace
        self._position = self._trend = self.gap = 0.0
        self._usual_gap, self._count = deviation, pace.level

    @property
    def level(self) -> float:
        return exp(self._position)

    def limits(self) -> tuple[float, float]:
        limit = max(_LIMIT * self._usual_gap, _FLOOR)
        return -limit, _GROWTH * limit

    def follow(self, level: float, error: float) -> None:
        span = self._pace.noise
        self._count += 1
        self.gap += (log(level) + error - self._position - self.gap) * _QUICKNESS / self._pace.level
        # The cap keeps a leak from widening its own limit.
        capped = min(abs(self.gap), 2 * self._usual_gap + 0.01)
        self._usual_gap += (capped - self._usual_gap) / min(self._count, 2 * self._pace.noise)
        self._trend += self.gap / (2 * span * span)
        self._position += self._trend + self.gap / min(self._count, span)

    def move_to(self, level: float) -> None:
        self._position, self.gap = log(level), 0.0
