"""Puts the parts together into a forecast with a band, and trains them."""

from collections.abc import Sequence
from itertools import pairwise
from math import exp, hypot
from typing import NamedTuple

from dq_monitor.quality.forecast.baseline import Baseline, Shift
from dq_monitor.quality.forecast.calendars import Period, Slot
from dq_monitor.quality.forecast.leak import Anchor
from dq_monitor.quality.forecast.memory import Annual, Holidays, Monthly, Spikes
from dq_monitor.quality.forecast.noise import Allowance, Noise, confirming
from dq_monitor.quality.forecast.ruler import Ruler
from dq_monitor.quality.forecast.terms import PACES, Grain

# The share of the last error that the next forecast takes over.
_CARRY = 0.4
# Around holidays the band reaches down so many times as far, and a small width triples, up to the second.
_LULL_FACTOR, _LULL_WIDTH = 1.5, 0.5
# A surprise of so many deviations is worth remembering.
_NOTABLE = 2.5
# Where a series has never come near zero, less than this share of the forecast is out, whatever the noise.
_EMPTY = 0.05
# An alert up to so many widths from its forecast is marginal.
MARGINAL = 2.0


class Forecast(NamedTuple):
    period: Period
    ruler: Ruler
    # Of an ordinary period in this slot.
    usual: float
    # How far the last error moved it, on the log scale.
    carry: float
    expected: float
    lower: float
    upper: float
    # What noise alone adds to a side of the band, by the ruler.
    width: float
    # Whether the calendar may explain an error, which then says little about ordinary periods.
    is_special: bool
    # Whether last year had a surprise here that noise does not explain.
    is_seasonal: bool

    def holds(self, value: float) -> bool:
        return self.lower <= value <= self.upper

    def error(self, value: float) -> float:
        return self.ruler.distance(self.expected, value)

    def excess(self, value: float) -> float:
        """How far out a value lies, in widths. The edge of the band is 1."""
        if value > self.expected:
            return 1 + self.ruler.distance(self.upper, value) / self.width
        return 1 + self.ruler.distance(value, self.lower) / self.width


class Model:
    def __init__(self, history: Sequence[tuple[Period, float]], grain: Grain, band_width: float) -> None:
        pace = self._pace = PACES[grain]
        ordinary = [(period.slot, value) for period, value in history if not period.is_off]
        if len(ordinary) < len(history) / 3:
            ordinary = [(period.slot, value) for period, value in history]
        self.baseline = Baseline(ordinary)
        self._noise, self._band_width = Noise(pace, _with_predecessors(ordinary)), band_width
        self._alerted, self._excused = Allowance(2 * pace.noise, 1.6), Allowance(10 * pace.noise, MARGINAL)
        self._anchor = Anchor(pace, self._noise.deviation)
        self._monthly, self._annual, self._holidays = Monthly(), Annual(grain), Holidays()
        self._spikes = Spikes(max(pace.noise, PACES["day"].noise))
        self._carry = self._last_error = 0.0
        self._is_hourly = grain == "hour"
        self._is_count, self._is_signed = True, False
        self._dipping_groups: set[int] = set()
        for period, value in history:
            forecast = self.forecast(period)
            self.observe(value)
            self.remember(forecast, value, is_doubtful=True)
            self.remember_spike(forecast, value)
            if not period.is_off:
                self._follow(forecast, value)
        self.settle()

    def forecast(self, period: Period) -> Forecast:
        baseline, slot = self.baseline, period.slot
        ruler, usual, seen = self._noise.ruler(baseline.level), baseline.at(slot), baseline.seen(slot)
        monthly = self._monthly.effect(period, period.is_closing and self._follows_work(period, usual))
        annual = self._annual.effect(period)
        if not usual and not period.is_closing:
            # A date's peak does not wake an idle weekend.
            monthly, annual = monthly._replace(shift=0.0), annual._replace(shift=0.0)
        expected = low = high = ruler.move(usual * exp(self._carry), monthly.shift + annual.shift)
        below, above = self._widths(slot, hypot(expected, ruler.unit), seen)
        width = (below + above) / 2
        if self._is_hourly:
            below, above = confirming(below, -self._last_error), confirming(above, self._last_error)
        if not seen:
            low, high = baseline.extremes()
            expected = (low + high) / 2
        elif period.holiday or period.lull:
            expected, low, high = self._around_holidays(period, usual, expected)
            # Short of a day off, the lull has widened the band already. The two do not add up.
            lull = 0.0 if period.is_off else ruler.distance(low, high)
            below = max(below, max(_LULL_FACTOR * below, min(3 * below, _LULL_WIDTH)) - lull)
        lower = ruler.move(low, -_reach(below, monthly.below + annual.below))
        upper = ruler.move(high, _reach(above, monthly.above + annual.above))
        upper = max(upper, high + self._spikes.headroom * self._band_width)
        if not self._is_signed:
            # A series that has never dipped at any time of the week needs less distance from zero.
            is_sizable = low > (10 if self._is_count else ruler.unit / (1 if self._dipping_groups else 3))
            is_never_empty = is_sizable and seen > 2 and slot.group not in self._dipping_groups
            lower, expected = max(lower, _EMPTY * low if is_never_empty else 0.0), max(expected, 0.0)
            upper = max(upper, expected)
        is_seasonal = annual.below + annual.above > width
        is_special = bool(period.holiday or period.lull or monthly.shift or is_seasonal)
        return Forecast(
            period, ruler, usual, self._carry, expected, lower, upper, width, is_special, is_seasonal
        )

    def _follows_work(self, period: Period, usual: float) -> bool:
        return abs(self.baseline.at(period.day_off)) < 0.7 * abs(usual) if period.day_off else self._is_count

    def _widths(self, slot: Slot, size: float, seen: int) -> tuple[float, float]:
        below, above = self._noise.widths(slot.group, size if self._is_count else None)
        factor = self._band_width * (1 + 0.5 / seen if 0 < seen < 3 else 1)
        alerted, excused = self._alerted, self._excused
        return below * factor * alerted.below * excused.below, above * factor * alerted.above * excused.above

    def _around_holidays(self, period: Period, usual: float, expected: float) -> tuple[float, float, float]:
        """The forecast, and the least and the most that the calendar explains."""
        day_off = self.baseline.at(period.day_off) if period.day_off else 0.0
        if period.holiday:
            return self._holidays.forecast(period, usual, day_off)
        quiet = expected + period.lull * (day_off - expected)
        return expected, min(expected, quiet), max(expected, quiet)

    def observe(self, value: float) -> None:
        """Call it once for every point, clean or not."""
        self._spikes.tick()
        self._carry = self._last_error = 0.0
        self._is_count = self._is_count and value.is_integer()
        self._is_signed = self._is_signed or value < 0

    def remember(self, forecast: Forecast, value: float, is_doubtful: bool) -> None:
        """Keeps a surprise for the same place in the calendar. It changes no other forecast."""
        period, usual = forecast.period, forecast.usual
        if period.holiday:
            self._holidays.remember(period, usual, value)
        elif self.baseline.seen(period.slot) and not forecast.ruler.is_void:
            surprise = forecast.ruler.distance(usual, value)
            notable = max(_NOTABLE * self._noise.deviation, 0.02)
            unexplained = surprise - self._monthly.effect(period).shift
            if abs(unexplained) > notable:
                self._annual.remember(period, unexplained, is_doubtful)
            if not period.is_off if period.is_closing else (usual or value) and not period.lull:
                self._monthly.remember(period, surprise, notable)

    def remember_season(self, period: Period, surprise: float) -> None:
        self._annual.remember(period, surprise, is_doubtful=surprise < 0)

    def remember_spike(self, forecast: Forecast, value: float) -> None:
        ruler = forecast.ruler
        is_high = abs(forecast.expected) < ruler.unit and forecast.error(value) > 0.7 * forecast.width
        if is_high and not forecast.is_special and (ruler.is_void or forecast.excess(value) < MARGINAL):
            self._spikes.remember(value - forecast.expected)

    def learn(self, forecast: Forecast, value: float) -> None:
        """Trains on a clean point."""
        period, ruler, usual = forecast.period, forecast.ruler, forecast.usual
        self.remember_spike(forecast, value)
        if period.is_off:
            return
        if not self.baseline.seen(period.slot):
            self.baseline.learn(period.slot, value)
        elif not value and not usual:
            # An idle weekend says nothing about the noise or the level.
            self.baseline.learn(period.slot, 0.0)
        elif not ruler.is_void:
            if not forecast.is_special:
                self._learn_noise(forecast, value)
                error = self._noise.clip(ruler.distance(usual, value))
                self.baseline.learn(period.slot, ruler.move(usual, error) - usual)
            error = self._follow(forecast, value)
            self._anchor.follow(self.baseline.level, 0.0 if forecast.is_special else error)
            self._alerted.fade()
            self._excused.fade()

    def _learn_noise(self, forecast: Forecast, value: float) -> None:
        expected, level = forecast.expected, self.baseline.level
        error = self._noise.clip(forecast.error(value))
        miss = forecast.ruler.move(expected, error) - expected
        self._noise.learn(forecast.period.slot.group, error, miss / level, expected / level)

    def _follow(self, forecast: Forecast, value: float) -> float:
        """Moves the level and the carry. Returns the level's error."""
        if abs(value) < 2 * _EMPTY * abs(forecast.expected):
            self._dipping_groups.add(forecast.period.slot.group)
        # A level that climbed with the season would be wrong at its end.
        trust = 0.0 if forecast.is_seasonal else 0.3 if forecast.is_special else 1.0
        weight = trust * forecast.ruler.leverage(forecast.expected)
        error = forecast.carry + weight * self._noise.clip(forecast.error(value))
        self.baseline.level *= exp(error / self._pace.level)
        self._carry = _CARRY * error
        self._last_error = 0.0 if forecast.is_special else forecast.error(value)
        return error

    def note_alert(self, forecast: Forecast, value: float) -> None:
        """Marginal alerts are how a band finds out that it is too narrow."""
        if value and forecast.excess(value) < MARGINAL:
            self._learn_noise(forecast, value)
            self._alerted.widen(1.2, value > forecast.expected)

    def excuse(self, forecast: Forecast, value: float) -> None:
        """Stretches the band over a false alarm, unless that would blind it."""
        if 1 < (excess := forecast.excess(value)) < MARGINAL:
            self._excused.widen(1.25 * excess, value > forecast.expected)

    def correct(self, part: int, miss: float, value: float) -> None:
        """Changes one part of the profile for good."""
        self.baseline.correct(part, miss)
        if self._noise.ruler(1.0).is_void:
            self._guess_noise(value)

    def _guess_noise(self, value: float) -> None:
        """The old noise tells nothing of a value that is no multiple of the old forecast."""
        size = value / self.baseline.level
        self._noise.widen_to([(1.1 * size, size)])

    def leak(self, period: Period) -> float:
        """How far the series has drifted on the log scale, if that is too far, or else 0."""
        gap, (lowest, highest) = self._anchor.gap, self._anchor.limits()
        shift, below, above = self._annual.effect(period)
        is_usual = (
            lowest * self._band_width + shift - below <= gap <= highest * self._band_width + shift + above
        )
        return 0.0 if is_usual else gap

    def undo_drift(self) -> None:
        self.baseline.level = self._anchor.level
        self.rebase(self.baseline)

    def settle(self) -> None:
        """Takes the level as it is now to be the right one."""
        self._anchor.move_to(self.baseline.level)

    def rebase(self, baseline: Baseline) -> None:
        self.baseline, self._carry = baseline, 0.0
        self.settle()

    def adopt(self, shift: Shift, points: Sequence[tuple[Forecast, float]]) -> None:
        """Takes the new level that these points show."""
        level = self.baseline.level * (shift.ratio or 1)
        history = [(forecast.period.slot, value) for forecast, value in points]
        if len(points) == 1:
            self.rebase(self.baseline.shifted(shift))
            if shift.offset:
                self._guess_noise(points[0][1])
        elif shift.offset:
            # The old pattern tells nothing of a level that is no multiple of the old one.
            self.rebase(Baseline(history, level))
            self._noise.widen_to(_with_predecessors([(slot, value / level) for slot, value in history]))
        else:
            self.rebase(self.baseline.shifted(shift))
            # Steps between errors leave out a slide that is still going on.
            errors = [
                (shift.of(f.expected) / level, (value - shift.of(f.expected)) / level) for f, value in points
            ]
            self._noise.widen_to(
                [(new + (now - before) / 2, new) for (_, before), (new, now) in pairwise(errors)]
            )


def _reach(width: float, surprise: float) -> float:
    """A surprise that comes again has noise of its own."""
    return max(width, surprise + width / 2)


def _with_predecessors(history: Sequence[tuple[Slot, float]]) -> list[tuple[float, float]]:
    """Each value with the last one of its group, which is the plainest forecast."""
    last: dict[int, float] = {}
    pairs = []
    for slot, value in history:
        if slot.group in last:
            pairs.append((value, last[slot.group]))
        last[slot.group] = value
    return pairs if len(pairs) > 2 else [(now, before) for (_, before), (_, now) in pairwise(history)]
