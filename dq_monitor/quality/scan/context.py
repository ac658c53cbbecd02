"""What every part of a scan shares."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime

from dq_monitor.quality.scan.clock import pin_clock
from dq_monitor.warehouse import Dialect, Relation, Warehouse
from dq_monitor.warehouse.base import Row


@dataclass(frozen=True)
class Store:
    """Where failing rows go."""

    # Takes a select of rule_key, row_id and row_values.
    insert: Callable[[str], None]
    max_rows: int
    # A SQL expression for the secret that is hashed with a sensitive key.
    salt: str
    # For each rule that has waivers, by its key, a query for the ids of their rows.
    waived: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Scan:
    warehouse: Warehouse
    # In the project's time zone.
    as_of: datetime
    # Without one, rows are only counted.
    store: Store | None = None

    @property
    def dialect(self) -> Dialect:
        return self.warehouse.dialect

    def pinned(self, sql: str) -> str:
        return pin_clock(sql, self.as_of, self.dialect)

    def rows(self, sql: str) -> list[Row]:
        return self.warehouse.rows(self.pinned(sql))

    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        return self.warehouse.scratch(self.pinned(sql))
