"""What a series has done on holidays and at the year's end, and so what it may do on the next."""

from collections import deque
from statistics import median
from typing import NamedTuple

from dq_monitor.quality.forecast.calendars import Occasion, Period

# So many days of a kind are remembered, and so many of them make a habit.
_PEERS_REMEMBERED, _HABIT = 9, 2
# Days within so many hours may share one fault, so they do not vouch for each other.
_SPELL = 10 * 24
# Two days agree if their dips differ by less than this share of an ordinary day.
_AGREEMENT = 0.15
# A day off counts as no more than so many ordinary days.
_HIGHEST = 3.0


class Outlook(NamedTuple):
    expected: float
    # Whether the series' history vouches for the expected value.
    is_shown: bool
    # The least that the calendar could explain.
    least: float


class DaysOff:
    """Keeps each occasion's dip: the share of an ordinary period that was missing, for each day off in it."""

    def __init__(self) -> None:
        # Both go by the hour, and keep weekends apart, which have less to lose.
        self._own: dict[tuple[str, int, bool], deque[float]] = {}
        self._peers: dict[tuple[str, int, bool], deque[tuple[int, float]]] = {}

    def remember(self, period: Period, occasion: Occasion, ratio: float) -> None:
        dip, when = (1 - max(0.0, min(ratio, _HIGHEST))) / period.lull, (period.hours % 24, period.is_weekend)
        self._own.setdefault((occasion.name, *when), deque(maxlen=2)).append(dip)
        peers = self._peers.setdefault((occasion.kind, *when), deque(maxlen=_PEERS_REMEMBERED))
        peers.append((period.hours, dip))

    def outlook(
        self, period: Period, occasion: Occasion, usual: float, sunday: float, rests: bool
    ) -> Outlook:
        """`rests` tells whether the series dips at weekends. If not, only its own history can excuse it."""

        def less(dip: float) -> float:
            return usual * max(0.0, 1 - period.lull * dip)

        when = period.hours % 24, period.is_weekend
        peers = self._peers.get((occasion.kind, *when), ())
        earlier = [dip for hours, dip in peers if hours < period.hours - _SPELL]
        habit = median(earlier) if len(earlier) >= _HABIT else None
        if own := self._own.get((occasion.name, *when)):
            # Last year's may have been a fault, so it needs a second witness.
            witnesses = list(own)[:-1] + ([habit] if habit is not None and len(earlier) > _HABIT else [])
            is_shown = any(abs(own[-1] - other) < _AGREEMENT for other in witnesses)
            return Outlook(less(own[-1]), is_shown, less(max(own)))
        deepest = less(max((dip for _, dip in peers), default=1.0 if rests else 0.0))
        if not rests or (occasion.kind == "between the years" and len(peers) >= _HABIT):
            least = deepest
        elif occasion.kind in ("holiday", "eve"):
            # Christmas is quieter than other holidays, but hardly empty if those and Sundays are not.
            least = min(deepest, sunday, key=abs) / 2
        else:
            least = usual + period.lull * (sunday - usual)
        if habit is not None:
            return Outlook(less(habit), True, least)
        return Outlook(sunday if occasion.kind == "holiday" else usual, False, least)
