"""Surprises that may come again: on a day of the month, on a date, on a holiday, or at random."""

from collections import deque
from math import log
from statistics import median
from typing import NamedTuple

from dq_monitor.quality.forecast.calendars import Period
from dq_monitor.quality.forecast.ruler import clamp
from dq_monitor.quality.forecast.terms import Grain

_MONTHS = 5
_FIRST_CLOSING = log(4)
# So much of a surprise is allowed a year later, if nobody has vouched for it.
_DOUBTFUL = 0.3


class Effect(NamedTuple):
    """By the ruler: how far to move the forecast, and how far from there the band must reach."""

    shift: float = 0.0
    below: float = 0.0
    above: float = 0.0


NO_EFFECT = Effect()


class Monthly:
    def __init__(self) -> None:
        self._surprises: dict[tuple[int, ...], list[float]] = {}
        self._effects: dict[tuple[int, ...], Effect] = {}
        self._peak = _FIRST_CLOSING

    def effect(self, period: Period, follows_work: bool = False) -> Effect:
        """A series that follows the working week may peak at the first closing that it meets."""
        unseen = Effect(above=self._peak) if period.is_closing and follows_work else NO_EFFECT
        return self._effects.get(period.place_in_month, unseen)

    def remember(self, period: Period, surprise: float, notable: float) -> None:
        place = period.place_in_month
        last = self._surprises.setdefault(place, [])
        last.append(surprise)
        del last[:-_MONTHS]
        if period.is_closing:
            self._peak = max(self._peak, surprise)
        self._effects[place] = _monthly_effect(last, period.is_closing, notable)


def _monthly_effect(last: list[float], is_closing: bool, notable: float) -> Effect:
    """Months that agree move the forecast. Less evidence only makes room for a peak."""
    usual = sorted(last)[len(last) // 2]
    if abs(usual) > notable:
        agreeing = sum(abs(surprise - usual) < abs(usual) / 2 for surprise in last)
        if agreeing >= max(len(last) - 1, 2 if is_closing else 3):
            # A peak varies in proportion to its size.
            return Effect(median(last), abs(usual) / 8, abs(usual) / 8)
        if usual > 0 and (is_closing or agreeing > 1):
            return Effect(above=max(last))
    return NO_EFFECT


class Annual:
    """Last year's surprise widens the band, and two years that agree move the forecast."""

    def __init__(self, grain: Grain) -> None:
        # By the hour at which each is due again.
        self._due: dict[int, float] = {}
        # An event keeps its weekday or its date.
        self._years = [24 * days for days in ((364, 371) if grain == "week" else (364, 365, 366))]

    def effect(self, period: Period) -> Effect:
        last = self._due.get(period.hours)
        if not last:
            return NO_EFFECT
        shift = median([0.0, last, self._due.get(period.hours - self._years[0], 0.0)])
        return Effect(shift, shift - min(0, last), max(0, last) - shift)

    def remember(self, period: Period, surprise: float, is_doubtful: bool) -> None:
        # One lost or doubled load must not hide the next, a year later.
        if is_doubtful and surprise * self._due.get(period.hours, 0.0) <= 0:
            surprise = clamp(surprise / 2, _DOUBTFUL)
        for year in self._years:
            due = period.hours + year
            self._due[due] = max(surprise, self._due.get(due, 0.0), key=abs)


class Holidays:
    """What each holiday had last time, as a share of an ordinary day."""

    def __init__(self) -> None:
        self._ratios: dict[tuple[str | None, int], float] = {}

    def forecast(self, period: Period, usual: float, day_off: float) -> tuple[float, float, float]:
        """With the least and the most to expect. A new holiday may close the business."""
        ratio = self._ratios.get((period.holiday, period.hours % 24))
        plausible = usual, day_off, usual * (ratio or 0.0)
        return day_off if ratio is None else usual * ratio, min(plausible), max(plausible)

    def remember(self, period: Period, usual: float, value: float) -> None:
        if usual:
            self._ratios[period.holiday, period.hours % 24] = max(0.0, min(value / usual, 3.0))


class Spikes:
    """A series that rests near zero and has lately spiked twice will spike again."""

    def __init__(self, span: int) -> None:
        self._span, self._now = span, 0
        self._recent: deque[tuple[int, float]] = deque()
        # Plain, since a ruler has no scale while all is zero.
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
        self.headroom = 2 * sorted([0.0, 0.0, *(height for _, height in self._recent)])[-2]
