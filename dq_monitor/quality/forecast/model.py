"""Puts the components together into a forecast with a band, and trains them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp, hypot, log

from dq_monitor.quality.forecast import components
from dq_monitor.quality.forecast.calendars import Period, Slot
from dq_monitor.quality.forecast.components import (
    BandInflation,
    Baseline,
    DriftDetector,
    LevelShift,
    Noise,
    Scale,
    clip,
)
from dq_monitor.quality.forecast.days_off import DaysOff
from dq_monitor.quality.forecast.series import HYPERPARAMETERS, Grain

# The carry is the share of the last error that the next forecast takes over, as in an AR(1) model.
_CARRY = 0.4
# Around holidays the lower band widens by _LULL_FACTOR, and a narrow one triples, up to _LULL_WIDTH.
_LULL_FACTOR, _LULL_WIDTH = 1.5, 0.5
# One odd hour is common, and two are not, so an hourly band narrows after an hour that went halfway out.
_LONE_HOUR, _SECOND_HOUR = 1.25, 0.65
# A residual of so many deviations is worth remembering.
_NOTABLE = 2.5
# Where a series has never come near zero, less than this share of the forecast is out, whatever the noise.
_EMPTY = 0.05
# An alert up to so many widths from its forecast is marginal.
_MARGINAL = 2.0
# A value of so many times its forecast is a spike. A double load is none.
_SPIKE = 3.0


@dataclass(slots=True)
class Forecast:
    period: Period
    scale: Scale
    # The value of an ordinary period in this slot.
    usual: float
    # How far the last error moved the forecast, on the log scale.
    carry: float
    expected: float
    lower: float
    upper: float
    # The usual size of an error at this time of the week.
    deviation: float
    # What noise alone adds to a side of the band, on the scale.
    width: float
    # Whether the calendar may explain an error, which then says little about ordinary periods.
    is_special: bool
    # Whether last year had a residual here that noise does not explain.
    is_seasonal: bool
    # On a day off, the ranges that history vouches for. The rest of the band is the calendar's guess.
    shown: tuple[tuple[float, float], ...] = ()

    def is_guess(self, value: float) -> bool:
        return bool(self.shown) and not any(lower <= value <= upper for lower, upper in self.shown)

    def holds(self, value: float) -> bool:
        return self.lower <= value <= self.upper

    def error(self, value: float) -> float:
        return self.scale.distance(self.expected, value)

    def excess(self, value: float) -> float:
        """Returns how far out a value lies, in widths. The edge of the band is 1."""
        ends = (self.upper, value) if value > self.expected else (value, self.lower)
        return 1 + self.scale.distance(*ends) / self.width


class Model:
    """All that has been learnt of one series. It starts from the series' first points."""

    def __init__(self, history: Sequence[tuple[Period, float]], grain: Grain, band_width: float) -> None:
        spans = self.spans = HYPERPARAMETERS[grain]
        ordinary = [(period.slot, value) for period, value in history if not period.occasion]
        if len(ordinary) < len(history) / 3:
            ordinary = [(period.slot, value) for period, value in history]
        self.baseline, self._noise = Baseline(ordinary), Noise(spans, _with_predecessors(ordinary))
        self._monthly, self.annual = components.MonthlyEffects(), components.AnnualEffects(grain)
        # A short anchor sees a leak within a season's swing, and a long one sees a slower leak.
        self._drifts = [
            DriftDetector(spans, span, self._noise.deviation) for span in (spans.anchor, spans.noise)
        ]
        self._spikes = components.Spikes(max(spans.noise, HYPERPARAMETERS["day"].noise))
        self._after_alerts = BandInflation(2 * spans.noise, 1.6)
        self._after_false_alarms = BandInflation(10 * spans.noise, _MARGINAL)
        self._days_off = DaysOff()
        self._dipping_groups: set[int] = set()
        self._carry = self._last_error = 0.0
        self._band_width, self._is_hourly = band_width, grain == "hour"
        self._is_count, self._is_signed = True, False
        for period, value in history:
            forecast = self.forecast(period)
            self.observe(value)
            self.remember(forecast, value, is_doubtful=True)
            self.remember_spike(forecast, value)
            if not period.occasion:
                self._follow(forecast, value, forecast.error(value))
        self.settle()

    def forecast(self, period: Period) -> Forecast:
        baseline, group, seen = self.baseline, period.slot[0], self.baseline.seen.get(period.slot[0], 0)
        scale, usual = self._noise.scale(baseline.level), baseline.at(period.slot)
        # A series that follows the working week may peak at the first month's closing that it meets.
        monthly = self._monthly.effect(period, period.is_closing and self._follows_work(period, usual))
        annual = self.annual.effect(period)
        # A date's peak does not wake an idle weekend.
        if not usual and not period.is_closing:
            monthly, annual = monthly._replace(shift=0.0), annual._replace(shift=0.0)
        expected = low = high = scale.move(usual * exp(self._carry), monthly.shift + annual.shift)
        deviation = self._noise.deviation_of(group)
        below, above = self._widths(deviation, hypot(expected, scale.unit), seen)
        width = (below + above) / 2
        if self._is_hourly:
            below *= _SECOND_HOUR if -self._last_error > below / 2 else _LONE_HOUR
            above *= _SECOND_HOUR if self._last_error > above / 2 else _LONE_HOUR
        shown: tuple[tuple[float, float], ...] = ()
        if not seen:
            low, high = baseline.extremes()
            expected = (low + high) / 2
        elif period.lull:
            sunday = baseline.at(period.day_off) if period.day_off else 0.0
            wider = max(_LULL_FACTOR * below, min(3 * below, _LULL_WIDTH))
            if period.occasion:
                rests = baseline.rests(period.hours % 24)
                outlook = self._days_off.outlook(period, period.occasion, usual, sunday, rests)
                reach = max(above, monthly.above + above / 2)
                known = (usual, expected, outlook.expected) if outlook.is_shown else (usual, expected)
                shown = tuple((scale.move(one, -below), scale.move(one, reach)) for one in known)
                # What is busier on Sundays may be so on any day off.
                ends = usual, expected, outlook.expected, outlook.least, max(usual, sunday, key=abs)
                expected, low, high, below = outlook.expected, min(ends), max(ends), wider
            else:
                low, high = sorted((expected, expected + period.lull * (sunday - expected)))
                # The lull has widened the band already. The two do not add up.
                below = max(below, wider - scale.distance(low, high))
        # An effect that comes again has noise of its own, which takes half a width.
        lower = scale.move(low, -max(below, monthly.below + annual.below + below / 2))
        upper = scale.move(high, max(above, monthly.above + annual.above + above / 2))
        if self._spikes.headroom:
            upper = max(upper, high + self._spikes.headroom * self._band_width)
        if not self._is_signed:
            # A series that has never dipped at any time of the week needs less distance from zero.
            is_sizable = low > (10 if self._is_count else scale.unit / (1 if self._dipping_groups else 3))
            is_never_empty = is_sizable and seen > 2 and group not in self._dipping_groups
            lower = max(lower, _EMPTY * low if is_never_empty else 0.0)
            if expected < 0:
                expected, upper = 0.0, max(upper, 0.0)
        seasonal = annual.below + annual.above > width
        special = bool(period.lull or monthly.shift or seasonal)
        return Forecast(
            period,
            scale,
            usual,
            self._carry,
            expected,
            lower,
            upper,
            deviation,
            width,
            special,
            seasonal,
            shown,
        )

    def _follows_work(self, period: Period, usual: float) -> bool:
        return abs(self.baseline.at(period.day_off)) < 0.7 * abs(usual) if period.day_off else self._is_count

    def _widths(self, deviation: float, size: float, seen: int) -> tuple[float, float]:
        below, above = self._noise.widths(deviation, size if self._is_count else None)
        factor = self._band_width * (1 + 0.5 / seen if 0 < seen < 3 else 1)
        one, other = self._after_alerts, self._after_false_alarms
        return below * factor * one.below * other.below, above * factor * one.above * other.above

    def observe(self, value: float) -> None:
        """Moves on by one point. Call it for every point, whether that is an anomaly or not."""
        self._spikes.tick()
        self._carry = self._last_error = 0.0
        self._is_count, self._is_signed = self._is_count and value.is_integer(), self._is_signed or value < 0

    def remember(self, forecast: Forecast, value: float, is_doubtful: bool) -> None:
        """Keeps a residual for the same place in the calendar. It changes no other forecast."""
        period, usual = forecast.period, forecast.usual
        if period.occasion:
            if usual:
                self._days_off.remember(period, period.occasion, value / usual)
        elif period.slot[0] in self.baseline.seen and not forecast.scale.is_void:
            residual = forecast.scale.distance(usual, value)
            notable = max(_NOTABLE * self._noise.deviation, 0.02)
            if abs(unexplained := residual - self._monthly.effect(period).shift) > notable:
                self.annual.remember(period, unexplained, is_doubtful)
            if period.is_closing or (period.place_in_month and (usual or value) and not period.lull):
                self._monthly.remember(period, residual, notable)

    def remember_spike(self, forecast: Forecast, value: float) -> bool:
        """Tells whether the point is a spike, and if so keeps its height."""
        is_high = value > _SPIKE * forecast.expected >= 0 and forecast.error(value) > 0.7 * forecast.width
        if is_spike := is_high and not forecast.is_special:
            self._spikes.remember(value - forecast.expected)
        return is_spike

    def learn(self, forecast: Forecast, value: float) -> None:
        """Trains on a point that is no anomaly."""
        slot, scale, usual = forecast.period.slot, forecast.scale, forecast.usual
        is_spike = self.remember_spike(forecast, value)
        if forecast.period.occasion or (is_spike and slot[0] not in self.baseline.seen):
            return
        # Neither a new slot nor an idle weekend says anything about the noise or the level.
        if slot[0] not in self.baseline.seen or not (value or usual):
            self.baseline.learn(slot, value)
        elif not scale.is_void:
            error = forecast.error(value)
            if not forecast.is_special:
                self.baseline.learn(slot, self._learn_noise(forecast, error))
            error = self._follow(forecast, value, error)
            log_value = log(self.baseline.level) + (0.0 if forecast.is_special else error)
            for drift in self._drifts:
                drift.follow(log_value)
            self._after_alerts.fade()
            self._after_false_alarms.fade()

    def _learn_noise(self, forecast: Forecast, error: float) -> float:
        """Returns the error as a plain difference, clipped."""
        expected, level, error = forecast.expected, self.baseline.level, clip(error, forecast.deviation)
        miss = forecast.scale.move(expected, error) - expected
        self._noise.learn(forecast.period.slot[0], error, miss / level, expected / level)
        return miss

    def _follow(self, forecast: Forecast, value: float, error: float) -> float:
        """Moves the level and the carry towards a value, and returns the level's error."""
        if abs(value) < 2 * _EMPTY * abs(forecast.expected):
            self._dipping_groups.add(forecast.period.slot[0])
        # A level that climbed with the season would be wrong at its end.
        trust = 0.0 if forecast.is_seasonal else 0.3 if forecast.is_special else 1.0
        # A forecast of zero tells nothing of the level. Far from zero, the leverage is 1 or -1.
        leverage = forecast.expected / hypot(forecast.expected, forecast.scale.unit)
        off = forecast.carry + trust * leverage * clip(error, forecast.deviation)
        self.baseline.level *= exp(off / self.spans.level)
        self._carry, self._last_error = _CARRY * off, 0.0 if forecast.is_special else error
        return off

    def note_alert(self, forecast: Forecast, value: float) -> None:
        """Widens the band after a marginal alert, which is how a band finds out that it is too narrow."""
        if value and forecast.excess(value) < _MARGINAL:
            self._learn_noise(forecast, forecast.error(value))
            self._after_alerts.widen(1.2, value > forecast.expected)

    def note_false_alarm(self, forecast: Forecast, value: float) -> None:
        """Learns from a false alarm, and stretches the band over it unless that would blind it."""
        if 1 < (excess := forecast.excess(value)) < _MARGINAL:
            self._after_false_alarms.widen(1.25 * excess, value > forecast.expected)
        self.learn(forecast, value)
        self.settle()

    def correct(self, part: int, miss: float, value: float) -> None:
        """Adds a lasting miss to one part of the weekly profile."""
        self.baseline.correct(part, miss)
        if self._noise.scale(1.0).is_void:
            self._guess_noise(value)

    def _guess_noise(self, value: float) -> None:
        """Assumes 10% of noise, as the old noise tells nothing of what is no multiple of the old forecast."""
        size = value / self.baseline.level
        self._noise.widen_to([(1.1 * size, size)])

    def drift(self, period: Period) -> float:
        """Returns how far the series has drifted on the log scale if that is too far, and otherwise 0."""
        season = self.annual.effect(period)
        for drift in self._drifts:
            if drift.is_excessive(self._band_width, season):
                return drift.gap
        return 0.0

    def undo_drift(self) -> None:
        self.baseline.level = exp(max(self._drifts, key=lambda drift: abs(drift.gap)).anchor)
        self.rebase(self.baseline)

    def settle(self) -> None:
        """Takes the level as it is now to be the right one, from which any drift is measured."""
        for drift in self._drifts:
            drift.anchor, drift.gap = log(self.baseline.level), 0.0

    def rebase(self, baseline: Baseline) -> None:
        self.baseline, self._carry = baseline, 0.0
        self.settle()

    def adopt(self, shift: LevelShift, points: Sequence[tuple[Forecast, float]]) -> None:
        """Takes the new level that these points show."""
        self.rebase(self.baseline.shifted(shift))
        level = self.baseline.level
        if shift.offset and len(points) == 1:
            self._guess_noise(points[0][1])
        elif shift.offset:
            # The old pattern tells nothing of a level that is no multiple of the old one.
            history = [(forecast.period.slot, value) for forecast, value in points]
            self.baseline = Baseline(history, level)
            self._noise.widen_to(_with_predecessors([(slot, value / level) for slot, value in history]))
        elif len(points) > 1:
            # Steps between errors leave out a slide that is still going on.
            errors = [(shift.of(f.expected) / level, (v - shift.of(f.expected)) / level) for f, v in points]
            pairs = [(new + (now - last) / 2, new) for (_, last), (new, now) in pairwise(errors)]
            self._noise.widen_to(pairs)
        for drift in self._drifts:
            drift.restart(self._noise.deviation)


def _with_predecessors(history: Sequence[tuple[Slot, float]]) -> list[tuple[float, float]]:
    """Pairs each value with the last one of its group, which is the seasonal naive forecast."""
    last: dict[int, float] = {}
    pairs = []
    for (group, *_), value in history:
        if group in last:
            pairs.append((value, last[group]))
        last[group] = value
    return pairs if len(pairs) > 2 else [(now, before) for (_, before), (_, now) in pairwise(history)]
