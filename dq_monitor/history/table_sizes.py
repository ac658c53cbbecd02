"""Whether a table has lost more rows than can be believed. Loads and scans both ask."""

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
    """The sizes that a table was believed to have, the oldest first."""

    counts: list[int]

    @property
    def last(self) -> int:
        return self.counts[-1] if self.counts else 0

    def doubts(self, rows: int, max_shrink: float | None, *, is_load: bool = False) -> bool:
        lost = self.last - rows
        if max_shrink is not None:
            return lost > max_shrink * self.last
        swings = [1 - after / before for before, after in pairwise(self.counts) if _is_much(before, after)]
        if (
            len(swings) >= _SWINGS
            and lost <= max(swings) * _SWING_MARGIN * self.last
            and (rows or 1 in swings)
        ):
            return False
        # Even of a tiny table, a load that is refused costs less than one that replaces good rows.
        return _is_much(self.last, rows) or (is_load and lost * 2 > self.last)


def _is_much(before: int, after: int) -> bool:
    return before - after > max(_USUAL_LOSS * before, _HANDFUL) or after == 0 < before


class SizeHistory:
    def __init__(self, history: History) -> None:
        self._sizes: dict[tuple[str, str | None], list[tuple[date, int]]] = defaultdict(list)
        for day, size in history.sizes(_DATES_REMEMBERED):
            self._sizes[size.table_id, size.source_system].append((day, size.row_count))

    def up_to(self, day: date, table_id: str, source_system: str | None = None) -> Sizes:
        return Sizes([rows for counted_on, rows in self._sizes[table_id, source_system] if counted_on <= day])
