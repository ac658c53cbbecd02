"""Reads the sample's data: its word lists from words.yml, and its tables from specs/*.yml."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any, Literal

import yaml

from dq_monitor.common.validation import Declared, Names

# A fixed text or date, a template such as "U{number}", or a list to draw from at random.
Value = str | date | list[str]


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
