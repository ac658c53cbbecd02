"""A sample of a table's rows as its rules will meet them, and a rule that is suggested from it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dq_monitor.authoring.add.names import escape_jinja
from dq_monitor.authoring.add.new_table import NewRule
from dq_monitor.authoring.add.profile import Column, Profile
from dq_monitor.common.core_macros import core_macros
from dq_monitor.ingest import casts
from dq_monitor.warehouse import Row, is_number

# A profile takes a blank for NULL. This stands for one that a table holds, which is no NULL to a rule.
BLANK = "\u2800"
# The arguments that name columns.
_WITH_COLUMNS = ("condition", "columns", "per", "column_list")
_CELL = re.compile(r"\bv\d+\b")


@dataclass(frozen=True)
class SuggestedRule:
    """Its arguments name each column by its `cell`, as the sample does."""

    # It is None for a rule about several columns.
    column: Column | None
    test: str
    # The end of the rule's name, after the table and the column.
    claim: str
    description: str
    evidence: str
    failing: int
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def cells(self) -> set[str]:
        """The columns that its arguments name."""
        return set(_CELL.findall(str([self.arguments.get(key) for key in _WITH_COLUMNS])))

    def on(self, table: str, sql_of: Mapping[str, str]) -> NewRule:
        """`sql_of` has the SQL of each column, by its cell."""

        def spelt(sql: Any) -> Any:
            if isinstance(sql, list):
                return list(map(spelt, sql))
            return _CELL.sub(lambda cell: sql_of[cell[0]], sql)

        alias = self.column.alias if self.column else None
        arguments = {key: spelt(one) if key in _WITH_COLUMNS else one for key, one in self.arguments.items()}
        definition = {
            "name": "_".join(filter(None, (table, alias, self.claim))),
            "description": escape_jinja(self.description),
            **({"arguments": arguments} if arguments else {}),
            "config": {"severity": "warn"},
        }
        return NewRule(alias, self.test, definition, self.evidence, self.failing)


class Sample:
    """A table with each column under its cell's name, and with the type that the rules will see.

    Only a load turns a placeholder into NULL, and not in a sensitive column, whose values are in no YAML.
    """

    def __init__(self, profile: Profile, columns: Sequence[Column], *, is_loaded: bool) -> None:
        self.columns, self.size, self.table = columns, profile.sampled_rows, f"{profile.table}_typed"
        self.texts = [column for column in columns if not (column.kind or column.native_type)]
        self.numbers = [column for column in columns if is_number(type_of(column))]
        self.dates = [column for column in columns if type_of(column).startswith(("date", "timestamp"))]
        self._duckdb = profile.duckdb
        self.macros = core_macros("dialect.sql", "generic_tests/*.sql", engine="duckdb")

        def typed(column: Column) -> str:
            if column.kind:
                value = casts.null_if_empty(column.value, kind=column.kind)
                value = casts.cast(value, column.kind, profile.options.extract)
            else:
                value = (
                    column.value
                    if is_loaded and not column.sensitivity
                    else f"replace({column.cell}, '{BLANK}', '')"
                )
            kind = "double" if column in self.numbers else "timestamp" if column in self.dates else "text"
            return f"try_cast({value} as {kind}) as {column.cell}"

        outputs = ", ".join(["row_number() over () as position", *map(typed, columns)])
        self._duckdb.execute(f"create table {self.table} as select {outputs} from {profile.table}_sample")

    def rows(self, sql: str) -> list[Row]:
        return self._duckdb.rows(sql)

    def measure(self, *aggregates: str) -> Row:
        return self.rows(f"select {', '.join(aggregates)} from {self.table}")[0]

    def count(self, condition: str) -> int:
        return int(self.measure(f"count(*) filter ({condition})")[0])

    def counts(self, sql: str, most: int) -> dict[str, int]:
        """Counts the commonest values of an expression, apart from NULL."""
        counted = f"select {sql} as value, count(*) as n from {self.table} group by all"
        return dict(
            self.rows(f"from ({counted}) where value is not null order by n desc, value limit {most}")
        )

    def failing_rows(self, test: str, column: Column, **arguments: object) -> str:
        """Returns the query of one of dq's generic tests, in brackets."""
        return f"({getattr(self.macros, f'test_{test}')(self.table, column.cell, **arguments)})"

    def count_failing(self, test: str, column: Column, **arguments: object) -> int:
        return int(self.rows(f"select count(*) from {self.failing_rows(test, column, **arguments)}")[0][0])


def type_of(column: Column) -> str:
    return str(column.kind or column.native_type).lower()
