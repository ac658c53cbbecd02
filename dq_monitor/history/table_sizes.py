"""Decides whether a table has lost more rows than is plausible. Loads and scans both ask this."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from dq_monitor.history import History

_USUAL_LOSS, _HANDFUL = 0.1, 5
# One accepted loss is an event, such as archiving. Two are a habit, and the next may be a little larger.
_SWINGS, _SWING_MARGIN = 2, 1.25
_DATES_REMEMBERED = 60


@dataclass(frozen=True)
class Sizes:
    """The numbers of rows that were accepted for a table, the oldest first."""

    counts: list[int]

    @property
    def last(self) -> int:
        return self.counts[-1] if self.counts else 0

    def doubts(self, rows: int, max_shrink: float | None, *, is_load: bool = False) -> bool:
        """Returns whether shrinking to `rows` is implausible, by `max_shrink` or else by the table's past."""
        lost = self.last - rows
        if max_shrink is not None:
            return lost > max_shrink * self.last
        swings = [1 - after / before for before, after in pairwise(self.counts) if _lost_much(before, after)]
        is_habit = len(swings) >= _SWINGS and lost <= max(swings) * _SWING_MARGIN * self.last
        # An empty table is plausible only if it has been emptied before.
        if is_habit and (rows or 1 in swings):
            return False
        # Even for a tiny table, refusing a load costs less than replacing good rows.
        return _lost_much(self.last, rows) or (is_load and lost * 2 > self.last)


def _lost_much(before: int, after: int) -> bool:
    return before - after > max(_USUAL_LOSS * before, _HANDFUL) or after == 0 < before


class SizeHistory:
    def __init__(self, history: History) -> None:
        self._sizes: dict[tuple[str, str | None], list[tuple[date, int]]] = defaultdict(list)
        for day, size in history.sizes(_DATES_REMEMBERED):
            self._sizes[size.table_id, size.source_system].append((day, size.row_count))

    def up_to(self, day: date, table_id: str, source_system: str | None = None) -> Sizes:
        return Sizes([rows for counted_on, rows in self._sizes[table_id, source_system] if counted_on <= day])
