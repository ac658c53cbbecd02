"""The sample's tables: what specs/*.yml declares of each, its rows in one week, and the defects in them.

A row is handed out for one defect only. So no defect can hide or cause another, and the generator need not
evaluate any rule to know what fails.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from functools import cache
from operator import itemgetter, methodcaller
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from dq_monitor.common.validation import Declared, Names
from dq_monitor.project.settings import parse_yaml

# A fixed text or date, a template such as "U{number}", or a list to draw from at random.
Value = str | date | list[str]
Row = dict[str, str | date]
RowKey = tuple[str | None, ...]

STORY_WEEKS = 12
# Documents stay in the extracts for this many weeks.
_WINDOW_WEEKS = 6
OPEN_END = date(9999, 12, 31)
# The SAP systems, with their clients.
_CLIENTS = {"WP1": "100", "PF1": "200", "BW": "001"}
_EDITS: dict[str, Callable[[str], str]] = {
    "lower_case": str.lower,
    "drop_first_character": lambda text: text[1:],
    "drop_leading_zeros": lambda text: text.lstrip("0"),
    "drop_at_sign": lambda address: address.replace("@", " "),
    "drop_country_prefix": lambda vat_number: vat_number[2:],
    "untidy_country_prefix": lambda vat_number: f"{vat_number[:2].lower()} {vat_number[2:]}",
    "three_letter_country": lambda code: WORDS["countries"][code]["alpha_3"],
    "zero_check_digits": lambda iban: f"{iban[:2]}00{iban[4:]}",
    "wrong_last_digit": lambda iban: f"{iban[:-1]}{(int(iban[-1]) + 1) % 10}",
    "next_month": lambda month: f"{int(month) % 12 + 1:02}",
    "renumber": lambda number: f"00005{number[5:]}",
    "respell": lambda text: " ".join(WORDS["other_spellings"].get(word, word) for word in text.split()),
    "start_with_nine": lambda number: f"9{number[1:]}",
    "inflate": lambda amount: f"{1_500_000 + int(amount.replace('.', ''))}.00",
}


class Defect(Declared):
    """Something that is wrong with some rows of a table, and the rules that those rows then fail."""

    rules: Names = ()
    # How many rows have it from each week on: {0: 5, 3: 9, 8: 0} is five, then nine, and none from week 8.
    rows: Mapping[int, int]
    # New values by column. A template may also name the row's own columns.
    set: Mapping[str, Value] = {}
    # By column, the name of a function in _EDITS.
    edit: Mapping[str, str] = {}
    # Changes a copy of each row instead. With `duplicate` both rows fail, and with `extra` only the copy.
    copy_as: Literal["duplicate", "extra"] | None = None
    # Leaves the rows out of the file. They still fail, since another system has them.
    unsent: bool = False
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
WORDS: dict[str, Any] = parse_yaml((_FOLDER / "words.yml").read_bytes())
SPECS = {
    name: TableSpec.read(spec, f"{path.name}: {name}")
    for path in sorted(_FOLDER.glob("specs/*.yml"))
    for name, spec in parse_yaml(path.read_bytes()).items()
}


class EntryWeek(NamedTuple):
    """A week whose documents are in the extract. The current week's age is 0."""

    sunday: date
    story_week: int
    age: int

    def document(self, position: int) -> tuple[str, date]:
        """Returns a document's serial number and its day, which is Monday to Friday in turn."""
        serial = f"{self.sunday.toordinal() // 7 % 100_000:05}{position:03}"
        return serial, self.sunday - timedelta(days=6 - position % 5)


class SampleWeek:
    """Everything that the systems send on one Sunday. After its last week, the story starts again."""

    def __init__(self, start: date, week: int, seed: int) -> None:
        self.today = start + timedelta(weeks=week)
        self.story_week = week % STORY_WEEKS
        self._seed = seed
        self.tables = {name: SampleTable(name, self) for name in SPECS}

    def sunday(self, story_week: int) -> date:
        return self.today + timedelta(weeks=story_week - self.story_week)

    def entry_weeks(self) -> list[EntryWeek]:
        weeks = range(self.story_week - _WINDOW_WEEKS + 1, self.story_week + 1)
        return [EntryWeek(self.sunday(week), week, self.story_week - week) for week in weeks]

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
        self._unsent: list[Row] = []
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

    def plant(
        self,
        group: str,
        candidates: Iterable[Row],
        entered: EntryWeek | None = None,
        lasting: int = _WINDOW_WEEKS,
        dates: Mapping[str, date] = {},
    ) -> dict[str, list[Row]]:
        """Plants a group of defects in the candidates, and returns the rows of each defect by its `name`.

        In master data, a defect's `rows` counts open cases: a rise adds rows, and a fall fixes the oldest.
        In the documents `entered` in one week it counts the new cases, which stay for `lasting` weeks.
        The candidates must be the same in every week that has them. Templates may name the `dates`.
        """
        clean, planted = list(candidates), {}
        self.sample.random("defects", self.name, *([entered.sunday] if entered else [])).shuffle(clean)
        for defect in self.spec.defects[group]:
            if entered:
                # The weeks before the story are like its first.
                count = defect.count(max(entered.story_week, 0)) if entered.age < lasting else 0
                reserved = appeared = count
            else:
                # The whole story's rows are set aside, so that the next defect's stay the same every week.
                week = self.sample.story_week
                rises = [max(0, defect.count(w) - defect.count(w - 1)) for w in range(STORY_WEEKS)]
                count, reserved, appeared = defect.count(week), sum(rises), sum(rises[: week + 1])
            if reserved > len(clean):
                raise ValueError(f"The story needs more clean rows than {self.name} has.")
            rows, clean = clean[appeared - count : appeared], clean[reserved:]
            planted[defect.name] = self._spoil(defect, rows, dates)
        return planted

    def _spoil(self, defect: Defect, rows: list[Row], dates: Mapping[str, date]) -> list[Row]:
        """Applies a defect and records its failing rows. Returns the given rows, or their copies."""
        chosen = [self.copy(row) for row in rows] if defect.copy_as else rows
        target = self.sample.tables[defect.in_table or self.name]
        spoiled = target.related(self, chosen, **defect.where) if defect.in_table else chosen
        for row in spoiled:
            target.fill(row, defect.set, {**row, **dates})
            row.update({column: _EDITS[edit](str(row[column])) for column, edit in defect.edit.items()})
        target._unsent += spoiled if defect.unsent else []
        failing = rows + spoiled if defect.copy_as == "duplicate" else spoiled
        for rule in defect.rules:
            target.failing[rule] += failing
            for layer in ("silver", "gold") if rule in self.spec.layered else ():
                is_repaired = defect.repaired_in in ("silver", layer)
                target.failing[f"{rule}_in_{layer}"] += [] if is_repaired else failing
        return chosen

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
        sent = [row for row in self.rows if row not in self._unsent]
        for system in {str(row["source_system"]) for row in sent}:
            header = ["MANDT", *self.spec.columns] if system in _CLIENTS else list(self.spec.columns)
            as_text = cache(methodcaller("strftime", "%Y%m%d" if system in _CLIENTS else "%Y-%m-%d"))
            rows = map(itemgetter(*header), (row for row in sent if row["source_system"] == system))
            lines = ([cell if isinstance(cell, str) else as_text(cell) for cell in row] for row in rows)
            (folder / system).mkdir(parents=True, exist_ok=True)
            with (folder / system / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([header, *lines])
