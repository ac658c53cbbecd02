"""How far a series strays from its forecast, and so how wide its band is."""

from collections.abc import Sequence
from math import pi, sqrt
from statistics import fmean

from dq_monitor.quality.forecast.ruler import Ruler, clamp
from dq_monitor.quality.forecast.terms import Pace

# A smaller change is rarely a fault, unless the series is so steady that it is _STRIKING deviations.
_FLOOR, _STRIKING, _STEADY_FLOOR = 0.25, 15, 0.03
# The standard deviation of a normal distribution, in mean absolute errors.
_MEAN_TO_DEVIATION = sqrt(pi / 2)
# An error teaches no more than one of so many deviations.
_CLIP = 3.0
# A first estimate counts as so many points.
_FIRST_WEIGHT = 8
# The rounds that a group's share of the noise averages over.
_ROUNDS = 10
# The width of an hour's band, and that after an hour that went half of the way out.
_LONE_HOUR, _SECOND_HOUR = 1.25, 0.65


class Noise:
    """The typical error, and how it differs by side and by time of the week."""

    def __init__(self, pace: Pace, pairs: Sequence[tuple[float, float]]) -> None:
        self._pace = pace
        # By the ruler.
        self.deviation = 0.0
        # Plain, and at level 1, so that they follow the level.
        self._size = self._miss = 0.0
        self._variance_below = self._variance_above = 1.0
        self._group_shares: dict[int, float] = {}
        self.widen_to(pairs)

    def widen_to(self, pairs: Sequence[tuple[float, float]]) -> None:
        """Estimates afresh from values at level 1, each with its forecast."""
        pairs = [pair for pair in pairs if any(pair)] or [(0.0, 0.0)]
        self._count = min(len(pairs), _FIRST_WEIGHT)
        self._size = max(self._size, _capped_mean([abs(expected) for _, expected in pairs]))
        self._miss = max(self._miss, _capped_mean([abs(value - expected) for value, expected in pairs]))
        ruler = self.ruler(1.0)
        error = _capped_mean([abs(ruler.distance(expected, value)) for value, expected in pairs])
        self.deviation = max(self.deviation, _MEAN_TO_DEVIATION * error)

    def ruler(self, level: float) -> Ruler:
        """Ratios mean nothing among values that the noise could bring to zero."""
        return Ruler(level * max(5 * self._miss, self._size / 50))

    def widths(self, group: int, count: float | None) -> tuple[float, float]:
        """Below and above the forecast. `count` is that forecast, if the series counts things."""
        deviation = self.deviation * sqrt(self._group_shares.get(group, 1.0))
        floor = _FLOOR if count is None else max(_FLOOR, 3 / sqrt(count + 1))
        floor = max(min(floor, _STRIKING * deviation), _STEADY_FLOOR)
        width = self._pace.deviations * deviation
        return max(width * sqrt(self._variance_below), floor), max(width * sqrt(self._variance_above), floor)

    def clip(self, error: float) -> float:
        return clamp(error, max(_CLIP * self.deviation, _STEADY_FLOOR))

    def learn(self, group: int, error: float, miss: float, size: float) -> None:
        """`error` is by the ruler and `miss` is plain. Both come clipped."""
        if self.deviation:
            score, share = min(abs(error) / self.deviation, _CLIP), self._group_shares.get(group, 1.0)
            self._group_shares[group] = share + (_MEAN_TO_DEVIATION * score - share) / _ROUNDS
            if error > 0:
                self._variance_above += (score * score - self._variance_above) / self._pace.noise
            else:
                self._variance_below += (score * score - self._variance_below) / self._pace.noise
        self._count += 1
        span = min(self._count, self._pace.noise)
        self.deviation += (_MEAN_TO_DEVIATION * abs(error) - self.deviation) / span
        self._miss += (abs(miss) - self._miss) / span
        self._size += (abs(size) - self._size) / span


def confirming(width: float, last_error: float) -> float:
    """One odd hour is common, and two in a row are not. `last_error` is towards this side of the band."""
    return width * (_SECOND_HOUR if last_error > width / 2 else _LONE_HOUR)


class Allowance:
    """Widens one side of the band after a marginal alert, and fades."""

    def __init__(self, span: float, most: float) -> None:
        self.below = self.above = 1.0
        self._kept, self._most = 1 - 1 / span, most

    def widen(self, factor: float, is_above: bool) -> None:
        if is_above:
            self.above = min(self.above * factor, self._most)
        else:
            self.below = min(self.below * factor, self._most)

    def fade(self) -> None:
        self.below **= self._kept
        self.above **= self._kept


def _capped_mean(sizes: list[float]) -> float:
    """Caps the largest sixth, which may be incidents."""
    cap = 2 * sorted(sizes)[(len(sizes) - 1) * 5 // 6]
    return fmean(min(size, cap) for size in sizes)
