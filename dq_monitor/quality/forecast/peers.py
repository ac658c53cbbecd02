"""Finds a segment that falls behind the others: a storm moves every segment, and a broken load moves one."""

from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from functools import cache
from math import exp, log
from statistics import median
from typing import NamedTuple

from dq_monitor.quality.forecast.calendars import describe
from dq_monitor.quality.forecast.series import HYPERPARAMETERS, Grain

# A segment's ordinary value is its median at the same time of these earlier weeks.
_WEEKS = [timedelta(weeks=n) for n in range(1, 6)]
# Below this, chance alone moves a count by a large share.
_SMALLEST = 20
# A period's length, and from how many periods it is known how closely a segment follows the others.
_SPANS = {"hour": (timedelta(hours=1), 168), "day": (timedelta(days=1), 42), "week": (_WEEKS[0], 16)}
# A segment is behind at so many times the 90th percentile of its gaps, and at least at the floor.
_REACH, _FLOOR = 3.0, 0.35
# Below this share of their ordinary values, the others are too disturbed to judge by.
_UNDISTURBED = 0.75


class Shortfall(NamedTuple):
    """What a segment would have had if it had moved with the others, and the least that would have passed."""

    expected: float
    lower: float


class _Standing(NamedTuple):
    ordinary: float
    # The segment's value as a share of that, and the median of the other segments' shares.
    own: float
    others: float


class Peers:
    """Compares the counts or sums of a monitor's segments. `value` gives a segment's for a period."""

    def __init__(
        self,
        segments: Collection[str],
        value: Callable[[str, datetime], float | None],
        grain: Grain,
        country: str | None,
        band_width: float = 1.0,
    ) -> None:
        self._segments, self._value, self._band_width = segments, value, band_width
        self._grain, self._country, self._standings = grain, country, cache(self._compare)

    def shortfall(self, segment: str, period: datetime, status: str) -> Shortfall | None:
        """Takes the status that the segment's own forecast gave the period."""
        # Segments take days off in their own ways, so there they only settle what a forecast could not.
        if status != "undecided" and (
            status != "normal" or describe(period, self._grain, self._country).lull
        ):
            return None
        standing = self._standings(period).get(segment)
        if not standing or standing.others < _UNDISTURBED:
            return None
        share = min(standing.others, 1.0)
        if standing.own >= share * exp(-_FLOOR * self._band_width) or not (gap := self._gap(segment, period)):
            return None
        least = share * exp(-max(_REACH * gap, _FLOOR) * self._band_width)
        return (
            Shortfall(standing.ordinary * share, standing.ordinary * least) if standing.own < least else None
        )

    def _gap(self, segment: str, period: datetime) -> float | None:
        """Returns how far the segment has strayed from the others, before any incident that may be open."""
        (length, span), skipped = _SPANS[self._grain], HYPERPARAMETERS[self._grain].patience
        earlier = (self._standings(period - (skipped + n) * length).get(segment) for n in range(span))
        gaps = sorted(abs(log(max(one.own / one.others, 1e-3))) for one in earlier if one and one.others > 0)
        return max(gaps[len(gaps) * 9 // 10], 1e-9) if len(gaps) >= span / 4 else None

    def _compare(self, period: datetime) -> dict[str, _Standing]:
        found, weeks = [], [period - week for week in _WEEKS]
        for segment in self._segments:
            before = [one for week in weeks if (one := self._value(segment, week)) is not None]
            value = self._value(segment, period)
            if value is not None and len(before) > 2 and (ordinary := median(before)) >= _SMALLEST:
                found.append((value / ordinary, ordinary, segment))
        if len(found) < 2:
            return {}
        found.sort()
        shares, middle = [share for share, _, _ in found], (len(found) - 1) // 2
        # Leaving a segment out moves the median up if it lies below, and down if above.
        return {
            segment: _Standing(ordinary, share, shares[middle + (place <= middle)])
            for place, (share, ordinary, segment) in enumerate(found)
        }
