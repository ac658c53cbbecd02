"""The components of a forecast: baseline, monthly and annual effects, noise, spikes and drift."""

from collections import deque
from collections.abc import Iterable, Sequence
from copy import copy
from math import asinh, log, pi, pow, sinh, sqrt
from statistics import fmean, median
from typing import NamedTuple

from more_itertools import map_reduce

from dq_monitor.quality.forecast.calendars import Period, Slot
from dq_monitor.quality.forecast.series import Grain, Hyperparameters

_TINY = 1e-100
_SINH_LIMIT = 500.0  # It overflows soon after.
# The weeks that the profile averages over, and that a group's share of the noise does.
_PROFILE_SPAN, _NOISE_SHARE_SPAN = 8, 20
_MONTHS_REMEMBERED = 5
# A day of rest has less than this share of the busiest day.
_RESTING = 0.85
# The most of a residual that is allowed again a year later, if it may have been bad data.
_DOUBTFUL = 0.3
# The least width of a band. On a steady series it shrinks to _STRIKING deviations, down to _STEADY_FLOOR.
_FLOOR, _STRIKING, _STEADY_FLOOR = 0.25, 15, 0.03
# The standard deviation of a normal distribution, in mean absolute errors.
_MEAN_TO_DEVIATION = sqrt(pi / 2)
# An error teaches no more than one of so many deviations.
_CLIP = 3.0
# A first estimate of the noise counts as so many points.
_FIRST_WEIGHT = 8
# The least gap that is a drift. On a steady series it shrinks to _STRIKING_GAPS usual ones.
_DRIFT_FLOOR, _STRIKING_GAPS = 0.17, 10
# Growth is seldom wrong, so it may go so many times as far.
_GROWTH_FACTOR = 2
# The next spike may be so many times as high as the second highest so far.
_HEADROOM = 1.3


class Scale:
    """The asinh scale of errors: logarithmic well above its unit, and linear below, through zero."""

    __slots__ = ("is_void", "unit")

    def __init__(self, unit: float) -> None:
        # A series that has only ever been zero has no scale.
        self.is_void = unit < _TINY
        self.unit = _TINY if self.is_void else unit

    def distance(self, start: float, end: float) -> float:
        return asinh(end / self.unit) - asinh(start / self.unit)

    def move(self, start: float, distance: float) -> float:
        if not distance or self.is_void:
            return start
        return self.unit * sinh(_within(asinh(start / self.unit) + distance, -_SINH_LIMIT, _SINH_LIMIT))


class LevelShift(NamedTuple):
    """A change of level. Unlike an offset, a ratio keeps the weekly pattern, and idle periods idle."""

    ratio: float = 1.0
    offset: float = 0.0

    def of(self, value: float) -> float:
        return value * self.ratio + self.offset


class Baseline:
    """The value of an ordinary period: a positive level, times a profile by weekday and hour."""

    def __init__(self, history: Iterable[tuple[Slot, float]], level: float = 1.0) -> None:
        groups = map_reduce(history, lambda point: point[0][0], lambda point: point[1])
        self.level, self._profile = level, {group: median(values) / level for group, values in groups.items()}
        # How many points each group of slots has had.
        self.seen = {group: len(values) for group, values in groups.items()}

    def at(self, slot: Slot) -> float:
        total = 0.0
        for part in slot:
            total += self._profile.get(part, 0.0)
        return self.level * total

    def extremes(self) -> tuple[float, float]:
        """Returns the least and the most to expect of a slot that was never seen."""
        values = [0.0, *(self.level * self._profile[group] for group in self.seen)]
        return min(values), max(values)

    def rests(self, hour: int) -> bool:
        """Tells whether some day of the week is clearly quieter than the busiest, at this hour."""
        sizes = [abs(self._profile[group]) for group in self.seen if group % 24 == hour]
        return len(sizes) < 2 or min(sizes) < _RESTING * max(sizes)

    def learn(self, slot: Slot, miss: float) -> None:
        seen = self.seen[slot[0]] = self.seen.get(slot[0], 0) + 1
        self.correct(slot[0], miss / min(seen, _PROFILE_SPAN))
        if len(slot) > 1 and seen > 1:
            self.correct(slot[1], miss / _PROFILE_SPAN)

    def correct(self, part: int, miss: float) -> None:
        self._profile[part] = self._profile.get(part, 0.0) + miss / self.level

    def shifted(self, shift: LevelShift) -> "Baseline":
        new = copy(self)
        new.level, new.seen = self.level * (shift.ratio or 1), dict(self.seen)
        new._profile = dict(self._profile) if shift.ratio else dict.fromkeys(self._profile, 0.0)
        for group in new.seen:
            new.correct(group, shift.offset)
        return new


class Effect(NamedTuple):
    """How far to move a forecast on the scale, and how far from there its band must reach."""

    shift: float = 0.0
    below: float = 0.0
    above: float = 0.0


NO_EFFECT = Effect()


class MonthlyEffects:
    """Residuals by place in the month. Months that agree move the forecast, and fewer only allow a peak."""

    def __init__(self) -> None:
        self._residuals: dict[tuple[int, ...], list[float]] = {}
        self._effects: dict[tuple[int, ...], Effect] = {}
        self._closing_peak = log(4)

    def effect(self, period: Period, may_peak: bool = False) -> Effect:
        """With `may_peak`, a place that was never seen is allowed the highest peak of any month's closing."""
        unseen = Effect(above=self._closing_peak) if may_peak else NO_EFFECT
        return self._effects.get(period.place_in_month, unseen)

    def remember(self, period: Period, residual: float, notable: float) -> None:
        last = [*self._residuals.get(period.place_in_month, ()), residual][-_MONTHS_REMEMBERED:]
        self._residuals[period.place_in_month] = last
        if period.is_closing:
            self._closing_peak = max(self._closing_peak, residual)
        usual, effect = sorted(last)[len(last) // 2], NO_EFFECT
        if abs(usual) > notable:
            agreeing = sum(abs(one - usual) < abs(usual) / 2 for one in last)
            if agreeing >= max(len(last) - 1, 2 if period.is_closing else 3):
                # A peak varies in proportion to its size.
                effect = Effect(median(last), abs(usual) / 8, abs(usual) / 8)
            elif usual > 0 and (period.is_closing or agreeing > 1):
                effect = Effect(above=max(last))
        self._effects[period.place_in_month] = effect


class AnnualEffects:
    """Residuals by date. Last year's widens the band, and two years that agree move the forecast."""

    def __init__(self, grain: Grain) -> None:
        # The residuals, by the hour at which each is due again. An event keeps its weekday or its date.
        self._due: dict[int, float] = {}
        self._next_purge = 0
        self._years = [24 * days for days in ((364, 371) if grain == "week" else (364, 365, 366))]

    def effect(self, period: Period) -> Effect:
        if not (last := self._due.get(period.hours)):
            return NO_EFFECT
        shift = median([0.0, last, self._due.get(period.hours - self._years[0], 0.0)])
        return Effect(shift, shift - min(0, last), max(0, last) - shift)

    def remember(self, period: Period, residual: float, is_doubtful: bool) -> None:
        if period.hours > self._next_purge:
            self._due = {due: kept for due, kept in self._due.items() if due >= period.hours - self._years[0]}
            self._next_purge = period.hours + self._years[0] // 4
        # One lost or doubled load must not hide the next, a year later.
        if is_doubtful and residual * self._due.get(period.hours, 0.0) <= 0:
            residual = _within(residual / 2, -_DOUBTFUL, _DOUBTFUL)
        for due in (period.hours + year for year in self._years):
            self._due[due] = max(residual, self._due.get(due, 0.0), key=abs)


class Noise:
    """The typical error, by side and by time of the week. It decides the width of the band.

    An error is measured on the scale. A miss is a plain difference, and like a size it is taken at level 1.
    """

    def __init__(self, spans: Hyperparameters, pairs: Sequence[tuple[float, float]]) -> None:
        self._span, self._deviations, self._own = spans.noise, spans.deviations, spans.own_noise
        self.deviation = self._size = self._miss = 0.0
        self._variance_below = self._variance_above = 1.0
        self._group_shares: dict[int, float] = {}
        self.widen_to(pairs)

    def widen_to(self, pairs: Sequence[tuple[float, float]]) -> None:
        """Raises the estimates to what these values show, each of which comes with its forecast."""
        pairs = [pair for pair in pairs if any(pair)] or [(0.0, 0.0)]
        self._count = min(len(pairs), _FIRST_WEIGHT)
        self._size = max(self._size, _capped_mean([abs(expected) for _, expected in pairs]))
        self._miss = max(self._miss, _capped_mean([abs(value - expected) for value, expected in pairs]))
        error = _capped_mean([abs(self.scale(1.0).distance(expected, value)) for value, expected in pairs])
        self.deviation = max(self.deviation, _MEAN_TO_DEVIATION * error)

    def scale(self, level: float) -> Scale:
        """Returns a scale that is linear for values that noise could bring to zero, where ratios mislead."""
        return Scale(level * max(5 * self._miss, self._size / 50))

    def deviation_of(self, group: int) -> float:
        return self.deviation * pow(self._group_shares.get(group, 1.0), self._own)

    def widths(self, deviation: float, count: float | None) -> tuple[float, float]:
        """Returns the band's width below and above. `count` is the forecast, if the series counts things."""
        floor = _FLOOR if count is None else max(_FLOOR, 3 / sqrt(count + 1))
        floor, width = _within(_STRIKING * deviation, _STEADY_FLOOR, floor), self._deviations * deviation
        return max(width * sqrt(self._variance_below), floor), max(width * sqrt(self._variance_above), floor)

    def learn(self, group: int, error: float, miss: float, size: float) -> None:
        """Updates the estimates with a point whose error and miss have been clipped."""
        if own := self.deviation_of(group):
            score, share = min(abs(error) / own, _CLIP), self._group_shares.get(group, 1.0)
            seen = _MEAN_TO_DEVIATION * score * own / self.deviation
            self._group_shares[group] = share + (seen - share) / _NOISE_SHARE_SPAN
            if error > 0:
                self._variance_above += (score * score - self._variance_above) / self._span
            else:
                self._variance_below += (score * score - self._variance_below) / self._span
        span = self._count = self._count + (self._count < self._span)
        self.deviation += (_MEAN_TO_DEVIATION * abs(error) - self.deviation) / span
        self._miss += (abs(miss) - self._miss) / span
        self._size += (abs(size) - self._size) / span


class BandInflation:
    """A factor on each side of the band. It grows after a marginal alert, and fades over `span` points."""

    def __init__(self, span: float, most: float) -> None:
        self.below = self.above = 1.0
        self._kept, self._most = 1 - 1 / span, most

    def widen(self, factor: float, is_above: bool) -> None:
        if is_above:
            self.above = min(self.above * factor, self._most)
        else:
            self.below = min(self.below * factor, self._most)

    def fade(self) -> None:
        self.below, self.above = self.below**self._kept, self.above**self._kept


class Spikes:
    """Gives headroom to a series that has lately spiked twice, as it will again."""

    def __init__(self, span: int) -> None:
        self._span, self._now = span, 0
        self._recent: deque[tuple[int, float]] = deque()
        # It is a plain difference, since a series of zeros has no scale.
        self.headroom = 0.0

    def tick(self) -> None:
        self._now += 1
        if self._recent and self._recent[0][0] < self._now - self._span:
            self._recent.popleft()
            self._measure()

    def remember(self, height: float) -> None:
        self._recent.append((self._now, height))
        self._measure()

    def _measure(self) -> None:
        self.headroom = _HEADROOM * sorted([0.0, 0.0, *(height for _, height in self._recent)])[-2]


class DriftDetector:
    """Notices a drift that the level follows too smoothly for any one point to leave the band.

    It keeps an anchor, which is a slow copy of the level on the log scale, and the smoothed gap to that.
    """

    def __init__(self, spans: Hyperparameters, span: float, deviation: float) -> None:
        self._spans, self._span = spans, span
        self.anchor = self.gap = self._usual_gap = 0.0
        self.restart(deviation)

    def restart(self, deviation: float) -> None:
        """Lets the anchor and the usual gap catch up quickly, as one change is often followed by more."""
        self._count, self._usual_gap = self._spans.level, max(self._usual_gap, deviation)

    def is_excessive(self, band_width: float, season: Effect) -> bool:
        if abs(gap := self.gap - season.shift) < (limit := self._spans.gaps * self._usual_gap * band_width):
            return False
        floor = _within(_STRIKING_GAPS * self._usual_gap, _STEADY_FLOOR, _DRIFT_FLOOR)
        limit = max(limit, floor * band_width)
        return not -limit - season.below <= gap <= _GROWTH_FACTOR * limit + season.above

    def follow(self, log_value: float) -> None:
        count = self._count = self._count + (self._count < 2 * self._spans.noise)
        gap = self.gap = self.gap + (log_value - self.anchor - self.gap) / self._spans.recent
        # The cap keeps a drift from widening its own limit.
        size, cap = abs(gap), 2 * self._usual_gap + 0.01
        self._usual_gap += ((size if size < cap else cap) - self._usual_gap) / count
        self.anchor += gap / (count if count < self._span else self._span)


def clip(error: float, deviation: float) -> float:
    limit = max(_CLIP * deviation, _STEADY_FLOOR)
    return _within(error, -limit, limit)


def _within(value: float, least: float, most: float) -> float:
    return most if value > most else least if value < least else value


def _capped_mean(sizes: list[float]) -> float:
    """Returns the mean with the largest sixth capped, since those may be incidents."""
    cap = 2 * sorted(sizes)[(len(sizes) - 1) * 5 // 6]
    return fmean(min(size, cap) for size in sizes)
