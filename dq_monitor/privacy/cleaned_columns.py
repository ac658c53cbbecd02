"""The disclosure policy for silver and gold tables: which columns their helper tables must hide."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dq_monitor.project import Table


@dataclass(frozen=True, kw_only=True)
class CleanedColumn:
    name: str
    # Whether its rule masks or hashes it, and any SQL that the rule's author wrote.
    hides: bool = False
    raw_sql: str = ""

    def reads_any(self, names: Iterable[str]) -> bool:
        words = re.findall(r'"[^"]+"|`[^`]+`|\w+', self.raw_sql.replace("{value}", ""))
        return not {word.strip('"`').lower() for word in words}.isdisjoint(map(str.lower, names))


def is_sensitive_in(layers: Iterable[Table], column: str) -> bool:
    """Tells whether any layer calls a column sensitive. The helper tables show the values of them all."""
    return any(table.column_meta(column).sensitive for table in layers)


def columns_to_hide(layers: Sequence[Table], columns: Sequence[CleanedColumn]) -> set[str]:
    """Finds the columns that are sensitive in any layer, that a rule hides, or whose rule reads those."""
    hidden = {column.name for column in columns if column.hides or is_sensitive_in(layers, column.name)}
    for column in columns:
        if column.reads_any(hidden):
            hidden.add(column.name)
    return hidden
