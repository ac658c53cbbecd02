"""The sample's tables: what specs/*.yml declares of each, its rows in one week, and which of them fail."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from functools import cache
from operator import itemgetter, methodcaller
from pathlib import Path
from random import Random
from typing import Any, Literal

import yaml

from dq_monitor.common.validation import Declared, Names

# A fixed text or date, a template such as "U{number}", or a list to draw from at random.
Value = str | date | list[str]
Row = dict[str, str | date]
RowKey = tuple[str | None, ...]

STORY_WEEKS = 12
OPEN_END = date(9999, 12, 31)
# The SAP systems, with their clients.
_CLIENTS = {"WP1": "100", "PF1": "200", "BW": "001"}


class Defect(Declared):
    """Something that is wrong with some rows of a table, and the rules that those rows then fail."""

    rules: Names = ()
    # How many rows have it from each week on: {0: 5, 3: 9, 8: 0} is five, then nine, and none from week 8.
    rows: Mapping[int, int]
    # New values by column. A template may also name the row's own columns.
    set: Mapping[str, Value] = {}
    # By column, the name of a function in defects.EDITS.
    edit: Mapping[str, str] = {}
    # Changes a copy of each row instead. With `duplicate` both rows fail, and with `extra` only the copy.
    copy_as: Literal["duplicate", "extra"] | None = None
    # Moves the defect to the related rows of another table, or to those that have the values in `where`.
    in_table: str | None = None
    where: Mapping[str, str] = {}
    # The layer in which standardization repairs it.
    repaired_in: Literal["silver", "gold"] | None = None
    # The domain's module gets the rows under this name, to do what the keys above cannot.
    name: str = ""

    def count(self, story_week: int) -> int:
        begun = [week for week in self.rows if week <= story_week]
        return self.rows[max(begun)] if begun else 0


class TableSpec(Declared):
    """A table of the sample. `key` matches the row_key of its staging view."""

    key: Names
    columns: Mapping[str, Value]
    # Grouped by the rows that they are planted in, which the domain's module selects.
    defects: Mapping[str, list[Defect]] = {}
    # Rules that have twins on silver and gold, and the one whose failure holds the gold table back.
    layered: Names = ()
    gold_held_by: str = ""
    # Rules on its rows that never fail.
    passing: Names = ()
    # For each rule about the whole table, the weeks in which it fails.
    failing_weeks: Mapping[str, list[int]] = {}


_FOLDER = Path(__file__).parent
WORDS: dict[str, Any] = yaml.safe_load((_FOLDER / "words.yml").read_bytes())
SPECS = {
    name: TableSpec.read(spec, f"{path.name}: {name}")
    for path in sorted(_FOLDER.glob("specs/*.yml"))
    for name, spec in yaml.safe_load(path.read_bytes()).items()
}


class SampleWeek:
    """Everything that the systems send on one Sunday. After its last week, the story starts again."""

    def __init__(self, start: date, week: int, seed: int) -> None:
        self.today = start + timedelta(weeks=week)
        self.story_week = week % STORY_WEEKS
        self._seed = seed
        self.tables = {name: SampleTable(name, self) for name in SPECS}

    def sunday(self, story_week: int) -> date:
        return self.today + timedelta(weeks=story_week - self.story_week)

    def new_year(self, years_ago: int) -> date:
        """Returns a first of January that stays the same throughout the story, for dates in master data."""
        return date(self.sunday(0).year - years_ago, 1, 1)

    def random(self, *purpose: object) -> Random:
        """Returns a random stream for one purpose, so that one week's draws cannot shift another's rows."""
        return Random(" ".join(map(str, (self._seed, *purpose))))


class SampleTable:
    """A table with the rows of all its systems."""

    def __init__(self, name: str, sample: SampleWeek) -> None:
        self.name, self.sample, self.spec = name, sample, SPECS[name]
        self.random = sample.random(name)
        self.rows: list[Row] = []
        self.failing: dict[str, list[Row]] = defaultdict(list, {rule: [] for rule in self.spec.passing})

    def new_row(self, system: str, **variables: object) -> Row:
        """Returns a clean row without adding it. The variables fill the templates of the table's columns."""
        client = {"MANDT": _CLIENTS[system]} if system in _CLIENTS else {}
        row: Row = {"source_system": system, **client}
        self.fill(row, self.spec.columns, variables)
        return row

    def add(self, system: str, **variables: object) -> Row:
        return self.copy(self.new_row(system, **variables))

    def fill(self, row: Row, values: Mapping[str, Value], variables: Mapping[str, object]) -> None:
        """Sets a row's columns. A template that only names a date or a list stands for that date or list."""
        for column, value in values.items():
            if isinstance(value, str) and "{" in value:
                named = variables.get(value[1:-1])
                value = named if isinstance(named, (date, list)) else value.format_map(variables)
            row[column] = self.random.choice(value) if isinstance(value, list) else value

    def copy(self, row: Row, **changes: str | date) -> Row:
        """Adds a copy of a row, and returns it."""
        self.rows.append(row | changes)
        return self.rows[-1]

    def related(self, other: "SampleTable", rows: list[Row], **where: str) -> list[Row]:
        """Returns the rows that share their key with rows of the other table, such as a document's lines."""
        shared_key = itemgetter(*(column for column in self.spec.key if column in other.spec.key))
        keys = set(map(shared_key, rows))
        found = (row for row in self.rows if shared_key(row) in keys)
        return [row for row in found if where.items() <= row.items()] if keys else []

    def withhold(self, rows: Iterable[Row]) -> None:
        """Leaves rows out of the extract, and with them whatever was planted in them."""
        if withheld := set(map(id, rows)):
            self.rows = [row for row in self.rows if id(row) not in withheld]

    def fails(self, rule: str) -> bool:
        """Tells whether a rule about the whole table fails in this week."""
        return self.sample.story_week in self.spec.failing_weeks[rule]

    def failing_keys(self) -> dict[str, list[RowKey]]:
        """Returns the failing rows' keys by rule. A gold table that is held back has no results."""
        delivered, is_held = set(map(id, self.rows)), self.failing.get(self.spec.gold_held_by)
        keys: dict[str, list[RowKey]] = {
            rule: [tuple(str(row[name]) for name in self.spec.key) for row in rows if id(row) in delivered]
            for rule, rows in self.failing.items()
            if not (is_held and rule.endswith("_in_gold"))
        }
        return keys | {rule: [()] if self.fails(rule) else [] for rule in self.spec.failing_weeks}

    def write(self, folder: Path) -> None:
        """Writes a CSV file for each system. SAP writes a date as YYYYMMDD, and the others as YYYY-MM-DD."""
        for system in {str(row["source_system"]) for row in self.rows}:
            header = ["MANDT", *self.spec.columns] if system in _CLIENTS else list(self.spec.columns)
            as_text = cache(methodcaller("strftime", "%Y%m%d" if system in _CLIENTS else "%Y-%m-%d"))
            rows = map(itemgetter(*header), (row for row in self.rows if row["source_system"] == system))
            lines = ([cell if isinstance(cell, str) else as_text(cell) for cell in row] for row in rows)
            (folder / system).mkdir(parents=True, exist_ok=True)
            with (folder / system / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([header, *lines])
