"""Chooses the rows that carry a defect in a week.

A row is handed out for one defect only. So no defect can hide or cause another, and a story need not
evaluate any rule to know what fails.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from dq_monitor.authoring.sample.extract import STORY_WEEKS, Extract, Row, Table

# A number of rows from each story week on: {0: 5, 3: 9, 8: 0} is five, then nine, and none from week 8.
Course = dict[int, int]

# Documents stay in the extracts for this many weeks.
WINDOW_WEEKS = 6


def _rows_in(course: Course, story_week: int) -> int:
    begun = [week for week in course if week <= story_week]
    return course[max(begun)] if begun else 0


class Defects(ABC):
    """Hands out clean rows of a table. The candidates must be the same in every week that has them."""

    def __init__(self, extract: Extract, table: Table, candidates: Iterable[Row], *purpose: object) -> None:
        self._table = table
        self._unused = list(candidates)
        extract.random("defects", table.name, *purpose).shuffle(self._unused)

    @abstractmethod
    def take(self, course: Course) -> list[Row]:
        """The rows that have a defect this week, for the caller to spoil and record."""

    def plant(self, rule: str, course: Course, *also_failing: str, **spoiled: str | date) -> list[Row]:
        """Take rows, overwrite the `spoiled` fields, and record the rows as failing the rules."""
        rows = self.take(course)
        for row in rows:
            row.update(spoiled)
        for name in (rule, *also_failing):
            self._table.record(name, rows)
        return rows

    def repeat(self, rule: str, course: Course, *also_failing: str, **changes: str | date) -> list[Row]:
        """Take rows and add a copy of each, with `changes`. Both fail the rules. Returns the copies."""
        copies = [self._table.copy(row, **changes) for row in self.plant(rule, course, *also_failing)]
        for name in (rule, *also_failing):
            self._table.record(name, copies)
        return copies

    def _reserve(self, count: int) -> list[Row]:
        if count > len(self._unused):
            raise ValueError(f"The story needs more clean rows than {self._table.name} has.")
        reserved, self._unused = self._unused[:count], self._unused[count:]
        return reserved


class Backlog(Defects):
    """Defects in master data. A course counts the open ones: a rise adds rows, a fall fixes the oldest."""

    def __init__(self, extract: Extract, table: Table, candidates: Iterable[Row]) -> None:
        super().__init__(extract, table, candidates)
        self._story_week = extract.story_week

    def take(self, course: Course) -> list[Row]:
        rises = [max(0, _rows_in(course, week) - _rows_in(course, week - 1)) for week in range(STORY_WEEKS)]
        # Rows for the whole story are set aside, so that the next defect gets the same rows every week.
        rows = self._reserve(sum(rises))
        appeared = sum(rises[: self._story_week + 1])
        return rows[appeared - _rows_in(course, self._story_week) : appeared]


@dataclass(frozen=True)
class EntryWeek:
    """A week whose documents are in the extract."""

    sunday: date
    story_week: int
    age: int

    def workday(self, position: int) -> date:
        """Monday to Friday in turn, so that every day has documents."""
        return self.sunday - timedelta(days=6 - position % 5)

    def document_number(self, prefix: str, position: int) -> str:
        return f"{prefix}{self.sunday.toordinal() // 7 % 100_000:05}{position:03}"


def entry_weeks(extract: Extract) -> Iterator[EntryWeek]:
    for age in reversed(range(WINDOW_WEEKS)):
        story_week = extract.story_week - age
        yield EntryWeek(extract.sunday(story_week), story_week, age)


class Batch(Defects):
    """Defects in one week's documents. A course counts the new ones, which stay for `lasting` weeks."""

    def __init__(
        self, extract: Extract, table: Table, candidates: Iterable[Row], week: EntryWeek, lasting: int
    ) -> None:
        super().__init__(extract, table, candidates, week.sunday)
        # The weeks before the story are like its first.
        self._story_week = max(week.story_week, 0)
        self._fixed = week.age >= lasting

    def take(self, course: Course) -> list[Row]:
        return [] if self._fixed else self._reserve(_rows_in(course, self._story_week))
