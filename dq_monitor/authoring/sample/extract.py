"""One week's tables, and the record of which of their rows were made to fail which rule."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random

Row = dict[str, str | date]
RowKey = tuple[str | None, ...]

STORY_WEEKS = 12
OPEN_END = date(9999, 12, 31)
CLIENTS = {"WP1": "100", "PF1": "200", "BW": "001"}
SUCCESSFACTORS = "SF"


class Table:
    """A SAP table with the rows of all its systems. `key` matches the row_key of its staging view."""

    def __init__(self, name: str, key: tuple[str, ...]) -> None:
        self.name = name
        self.key = key
        self.rows: list[Row] = []
        self._failing: dict[str, list[Row]] = defaultdict(list)
        self._mended: dict[int, str] = {}

    def add(self, system: str, **fields: str | date) -> Row:
        row: Row = {"source_system": system}
        if system in CLIENTS:
            row["MANDT"] = CLIENTS[system]
        row.update(fields)
        self.rows.append(row)
        return row

    def copy(self, row: Row, **changes: str | date) -> Row:
        self.rows.append(row | changes)
        return self.rows[-1]

    def withhold(self, rows: Iterable[Row]) -> None:
        """Leave rows out of the extract, and with them whatever was planted in them."""
        withheld = {id(row) for row in rows}
        if withheld:
            self.rows = [row for row in self.rows if id(row) not in withheld]

    def record(self, rule: str, rows: Iterable[Row]) -> None:
        """Note that the rows fail a rule. With no rows, the rule is still listed."""
        self._failing[rule].extend(rows)

    def mend(self, layer: str, rows: Iterable[Row]) -> None:
        """Note that standardization mends the rows' defect in that layer."""
        self._mended |= dict.fromkeys(map(id, rows), layer)

    def carry(self, *rules: str, blocked_by: str | None = None) -> None:
        """Record the rules' twins on silver and gold. A gold table that is held back has no results."""
        layers = ["silver"] if blocked_by and self._failing[blocked_by] else ["silver", "gold"]
        for rule, layer in product(rules, layers):
            left = [row for row in self._failing[rule] if self._mended.get(id(row)) not in ("silver", layer)]
            self.record(f"{rule}_in_{layer}", left)

    def failures(self) -> dict[str, list[RowKey]]:
        delivered = {id(row) for row in self.rows}
        return {
            rule: [tuple(str(row[field]) for field in self.key) for row in rows if id(row) in delivered]
            for rule, rows in self._failing.items()
        }

    def write(self, folder: Path) -> None:
        by_system: dict[str, list[Row]] = defaultdict(list)
        for row in self.rows:
            by_system[str(row["source_system"])].append(row)
        for system, rows in by_system.items():
            fields = [field for field in rows[0] if field != "source_system"]
            (folder / system).mkdir(parents=True, exist_ok=True)
            with (folder / system / f"{self.name}.csv").open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, lineterminator="\n")
                writer.writerow(fields)
                writer.writerows([_cell(row[field], system) for field in fields] for row in rows)


def _cell(value: str | date, system: str) -> str:
    if isinstance(value, str):
        return value
    return value.isoformat().replace("-", "") if system in CLIENTS else value.isoformat()


class Extract:
    """Everything the systems send on one Sunday. After its last week, the story starts again."""

    def __init__(self, start: date, week: int, seed: int) -> None:
        self.today = start + timedelta(weeks=week)
        self.story_week = week % STORY_WEEKS
        self._seed = seed
        self._tables: list[Table] = []
        self._table_rules: dict[str, list[RowKey]] = {}

    def sunday(self, story_week: int) -> date:
        return self.today + timedelta(weeks=story_week - self.story_week)

    def new_year(self, years_ago: int) -> date:
        """A first of January that stays the same throughout the story, for dates in master data."""
        return date(self.sunday(0).year - years_ago, 1, 1)

    def random(self, *purpose: object) -> Random:
        """A stream for one purpose, so that what one week draws cannot shift the rows of another."""
        return Random(" ".join(map(str, (self._seed, *purpose))))

    def table(self, name: str, *key: str) -> Table:
        self._tables.append(Table(name, key))
        return self._tables[-1]

    def record(self, rule: str, *, fails: bool) -> None:
        """Note the outcome of a rule about a whole table."""
        self._table_rules[rule] = [()] if fails else []

    def failures(self) -> dict[str, list[RowKey]]:
        failures = dict(self._table_rules)
        for table in self._tables:
            failures |= table.failures()
        return failures

    def write(self, folder: Path) -> None:
        for table in self._tables:
            table.write(folder)
