"""Tells a file's column names from titles above them and from records."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from dq_monitor.privacy.personal import why_values_are_personal

_MOST_TITLE_ROWS = 50
# Above a lone column, only Excel's hint and a comment such as `# Source: SAP` are surely not its name.
_PREAMBLE = re.compile(r"sep=.?$|#.+: ")
_SORTS = {
    "year": r"(19|20)\d\d",
    "date": r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([ T].*)?|\d\d?[-./]\d{4}|\d{4}[-./]\d\d",
    "number": r"[-+(]?[\d.,' ]*\d[-)]?",
    "address": r"\S+@\S+",
    "code": r"[A-Za-z]{1,4}[-_]?\d{3,}",
}


@dataclass(frozen=True)
class TopRow:
    line: int
    cells: list[str]

    @cached_property
    def filled(self) -> list[int]:
        return [position for position, cell in enumerate(self.cells) if cell.strip()] or [0]

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""


def find_header(rows: list[TopRow]) -> int:
    """The first row that has a name for most of the columns in use."""
    lower_half = rows[len(rows) // 2 :]
    uses = Counter(position for row in lower_half for position in row.filled)
    # A cell too many on one line, or a note beside the table, makes no column.
    used = {position for position, count in uses.items() if count > 1 or len(lower_half) < 3}
    used = used or set(uses)
    covering = [
        n for n, row in enumerate(rows[:_MOST_TITLE_ROWS]) if len(used & set(row.filled)) * 2 > len(used)
    ]
    if len(used) == 1:
        return next((n for n, row in enumerate(rows) if not _PREAMBLE.match(row.cell(0))), 0)
    return next((n for n in covering if not _is_detail(rows, n, used)), covering[0] if covering else 0)


def looks_like_a_record(rows: list[TopRow]) -> bool:
    """Whether the first row holds the same sorts of values as the rest."""
    # One personal column is enough, since its first value would be printed as its name.
    for position in rows[0].filled:
        first, *below = [row.cell(position) for row in rows[:50]]
        if why_values_are_personal([first]) and why_values_are_personal(list(filter(None, below))):
            return True
    sorts = _column_sorts(rows[1:])
    found = {position: _sort(rows[0].cell(position)) for position in sorts if rows[0].cell(position)}
    return bool(found) and all(sort == sorts[position] for position, sort in found.items())


def is_second_header(body: list[TopRow]) -> bool:
    """Labels or units below the names, as SuccessFactors writes them. One odd value is only a defect."""
    sorts = _column_sorts(body[1:])
    if len(body) < 3 or not sorts:
        return False
    cells = [body[0].cell(position) for position in sorts]
    if any(re.search(r"\d", cell) for cell in cells):
        return False
    are_units = all(re.fullmatch(r"[(\[].*[)\]]", body[0].cell(position)) for position in body[0].filled)
    words = {cell for cell in cells if re.search(r"[^\W\d]{2}|[%€$]", cell)}
    has_only_those = set(body[0].filled) <= set(sorts) and 0 not in body[0].filled
    return are_units or len(words) > 1 or (bool(words) and has_only_those)


def _is_detail(rows: list[TopRow], index: int, used: set[int]) -> bool:
    """As `Created on: | 31.01.2026` is, above a narrow table."""
    row = rows[index]
    if len(row.filled) > 2 or index + 2 >= len(rows):
        return False
    gaps = [
        n for n in range(index + 1, min(index + 10, len(rows) - 1)) if rows[n].line > rows[n - 1].line + 1
    ]
    names_follow = any(
        used <= set(rows[n].filled)
        and rows[n].cells != row.cells
        and not any(map(_sort, rows[n].cells))
        and (len(row.filled) < len(rows[n].filled) or _column_sorts(rows[n + 1 :]))
        for n in gaps
    )
    return names_follow or (
        row.cell(row.filled[0]).endswith(":") and not row.cell(row.filled[-1]).endswith(":")
    )


def _column_sorts(rows: list[TopRow]) -> dict[int, str]:
    """For the columns in which most values are of one sort, and that is not plain text."""
    sorts = {}
    for position in {position for row in rows[:50] for position in row.filled}:
        counts = Counter(_sort(row.cell(position)) for row in rows[:50] if row.cell(position))
        for sort, count in counts.most_common(1):
            if sort and count * 2 > counts.total():
                sorts[position] = sort
    return sorts


def _sort(cell: str) -> str | None:
    return next((sort for sort, pattern in _SORTS.items() if re.fullmatch(pattern, cell.strip())), None)
