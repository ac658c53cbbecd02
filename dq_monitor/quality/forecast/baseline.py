"""The value of an ordinary period: a level times a profile by weekday and hour."""

from collections.abc import Iterable
from copy import copy
from statistics import median
from typing import NamedTuple

from dq_monitor.quality.forecast.calendars import Slot

# The profile averages over so many rounds.
_ROUNDS = 8


class Shift(NamedTuple):
    """A change of level. A ratio keeps the pattern, and idle periods idle."""

    ratio: float = 1.0
    offset: float = 0.0

    def of(self, value: float) -> float:
        return value * self.ratio + self.offset


class Baseline:
    def __init__(self, history: Iterable[tuple[Slot, float]], level: float = 1.0) -> None:
        # It stays positive. Zeros and signs are in the profile.
        self.level = level
        groups: dict[int, list[float]] = {}
        for slot, value in history:
            groups.setdefault(slot.group, []).append(value)
        self._profile = {group: median(values) / level for group, values in groups.items()}
        self._seen = {group: len(values) for group, values in groups.items()}

    def seen(self, slot: Slot) -> int:
        return self._seen.get(slot.group, 0)

    def at(self, slot: Slot) -> float:
        total = 0.0
        for part in slot.parts:
            total += self._profile.get(part, 0.0)
        return self.level * total

    def extremes(self) -> tuple[float, float]:
        """What a slot that was never seen may hold."""
        values = [0.0, *(self.level * self._profile[group] for group in self._seen)]
        return min(values), max(values)

    def learn(self, slot: Slot, miss: float) -> None:
        seen = self._seen[slot.group] = self.seen(slot) + 1
        self.correct(slot.group, miss / min(seen, _ROUNDS))
        if len(slot.parts) > 1 and seen > 1:
            self.correct(slot.parts[1], miss / _ROUNDS)

    def correct(self, part: int, miss: float) -> None:
        self._profile[part] = self._profile.get(part, 0.0) + miss / self.level

    def shifted(self, shift: Shift) -> "Baseline":
        new = copy(self)
        new._seen = dict(self._seen)
        new._profile = dict(self._profile) if shift.ratio else dict.fromkeys(self._profile, 0.0)
        new.level *= shift.ratio or 1
        for group in new._seen:
            new.correct(group, shift.offset)
        return new
