"""What every part of a scan shares: the warehouse, the time, where failing rows go, and how to query."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise

from sqlglot import TokenType

from dq_monitor.quality.rules.rule_table import tokens_in
from dq_monitor.warehouse import Dialect, Relation, Row, Sql, Warehouse

ONE_ROW = Relation("", "", "dq_one_row", "select 1 as dq_one")
_CLOCK = re.compile(r"current_(timestamp|date)\b(\s*\(\s*\)|(?!\s*\())|(now|today)\s*\(\s*\)", re.IGNORECASE)
_BEFORE_A_NAME = (TokenType.DOT, TokenType.ALIAS)


@dataclass(frozen=True)
class Store:
    """Where and how a scan stores failing rows."""

    # Stores the rows of a query for rule_key, row_id and row_values.
    insert: Callable[[str], None]
    max_rows: int
    # A SQL expression for the secret that is hashed with a sensitive key.
    salt: str
    # A query for the ids of a rule's waived rows, by the key of each rule that has any.
    waived: Mapping[str, str] = field(default_factory=dict)
    # False if the rows are only to be shown. The scan then counts no clean rows, and the cap gets no note.
    is_for_history: bool = True


@dataclass(frozen=True)
class Scan:
    """Builds and runs queries as of one moment, in the project's time zone. With no store, it only counts."""

    warehouse: Warehouse
    as_of: datetime
    store: Store | None = None

    @property
    def dialect(self) -> Dialect:
        return self.warehouse.dialect

    @property
    def local(self) -> "Scan":
        """The scan that reads what `Warehouse.fetched` gives."""
        return replace(self, warehouse=self.warehouse.local)

    def pinned(self, sql: str) -> str:
        return pin_clock(sql, self.as_of, self.dialect)

    def rows(self, sql: str) -> list[Row]:
        return self.warehouse.rows(self.pinned(sql))

    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        return self.warehouse.scratch(self.pinned(sql))

    def select(
        self, outputs: Iterable[str], source: Relation, *where: str | None, group_by: Iterable[str] = ()
    ) -> Sql:
        """Builds a query from SQL expressions. They may refer to the source by its name."""
        condition, keys = Sql(" and ".join(filter(None, where))), Sql(", ".join(group_by))
        parts = {"outputs": Sql(",\n".join(outputs) + "\n"), "condition": condition, "keys": keys}
        # The template has only the clauses that are needed, so it is one of four.
        clauses = f"{condition and 'where $condition'} {keys and 'group by $keys'}"
        template = f"select $outputs from $table as $name {clauses}"
        return self.dialect.sql(template, table=source, name=self.dialect.quote(source.name), **parts)

    def count(self, source: Relation, *where: str | None) -> int:
        return int(self.rows(self.select(["count(*)"], source, *where))[0][0])

    def hashed_id(self, values: Iterable[str]) -> str:
        """Returns SQL for the salted hash that stands in for sensitive values."""
        assert self.store
        return self.dialect.hashed_id(list(map(self.dialect.as_text, values)), self.store.salt)


def pin_clock(sql: str, as_of: datetime, dialect: Dialect) -> str:
    """Replaces each `current_date`, `now()` and the like in the SQL with `as_of`."""
    if not _CLOCK.search(sql):
        return sql
    tokens = tokens_in(sql, dialect)
    # Only the start of a token counts, so strings, comments and quoted names stay as they are.
    starts = {token.start for token in tokens}
    starts -= {name.start for before, name in pairwise(tokens) if before.token_type in _BEFORE_A_NAME}

    def pinned(found: re.Match[str]) -> str:
        if found.start() not in starts:
            return found[0]
        is_date = (found[1] or found[3]).lower() in ("date", "today")
        return dialect.literal(as_of.date() if is_date else as_of)

    return _CLOCK.sub(pinned, sql)


def subquery(sql: str, name: str = "dq_subquery") -> Relation:
    return Relation("", "", name, sql)


def aliased(outputs: Mapping[str, str]) -> list[str]:
    """Turns `{"total": "a + b"}` into `["a + b as total"]`."""
    return [f"{sql} as {name}" for name, sql in outputs.items()]
