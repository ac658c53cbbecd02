"""Extracts are typed by a DuckDB on this machine, so that they read the same on every target."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import IO
from zoneinfo import ZoneInfo

from google.cloud.bigquery import SchemaField

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.base import StagingArea, Warehouse
from dq_monitor.warehouse.dialect import DUCKDB, Relation
from dq_monitor.warehouse.duckdb import open_local_duckdb

# By a pattern for DuckDB's name. Any other type travels as text.
_BIGQUERY_TYPES = {
    "BOOLEAN": "BOOLEAN",
    "U?(TINYINT|SMALLINT|INTEGER)|BIGINT": "INT64",
    "FLOAT|DOUBLE": "FLOAT64",
    "UBIGINT|U?HUGEINT": "BIGNUMERIC",
    "DATE": "DATE",
    "TIME": "TIME",
    "TIMESTAMP(_M?S)?": "DATETIME",
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
}
_DUCKDB_TYPES = {
    "INT64": "bigint",
    "FLOAT64": "double",
    "BOOLEAN": "boolean",
    "DATE": "date",
    "TIME": "time",
    "DATETIME": "timestamp",
    "TIMESTAMP": "timestamptz",
}
_BATCH = 20_000


class LocalStagingArea(StagingArea):
    def __init__(
        self,
        warehouse: Warehouse,
        folder: Path,
        database: str,
        time_zone: ZoneInfo,
        load: Callable[[Relation, list[SchemaField], IO[bytes]], None],
    ) -> None:
        self.duckdb = open_local_duckdb(folder / "dq_staging.duckdb", time_zone, database)
        # Under the project's name, a table has the same name here as there.
        dialect = self.duckdb.dialect
        self.duckdb.execute(
            f"attach {dialect.literal(str(folder / 'drafts.duckdb'))} as {dialect.quote(database)}"
        )
        self._warehouse, self._folder, self._load = warehouse, folder, load

    def borrow(self, relation: Relation, like: Relation) -> None:
        # BigQuery spells some names in its own way, and keeps a decimal's digits without its type.
        drafted = {
            self._warehouse.dialect.column_name(name).lower(): (name, kind)
            for name, kind in self.duckdb.columns(like).items()
        }
        kinds = dict(
            drafted.get(name.lower(), (name, _DUCKDB_TYPES.get(kind, "text")))
            for name, kind in self._warehouse.columns(relation).items()
        )
        typed = ", ".join(f"{DUCKDB.quote(name)} {kind}" for name, kind in kinds.items())
        self.duckdb.execute(f"create table {DUCKDB.table(relation)} ({typed})")
        _, rows = self._warehouse.stream(f"select * from {self._warehouse.dialect.table(relation)}")
        while batch := list(islice(rows, _BATCH)):
            self.duckdb.append(relation, [dict(zip(kinds, row, strict=True)) for row in batch])

    def deliver(self, relation: Relation, draft: Relation) -> None:
        fields, cells, taken = [], [], dict[str, str]()
        for name, kind in self.duckdb.columns(draft).items():
            field = SchemaField(self._warehouse.dialect.column_name(name), _bigquery_type(kind))
            if (other := taken.setdefault(field.name.lower(), name)) != name:
                raise RunError(
                    f"On BigQuery, the columns {other} and {name} would both be {field.name}. "
                    "Rename one in the extract."
                )
            cell: str = DUCKDB.quote(name)
            cell = f"timezone('UTC', {cell})" if field.field_type == "TIMESTAMP" else cell
            # As a number in JSON, a long one would lose digits.
            cells.append(f"cast({cell} as text) as {DUCKDB.quote(field.name)}")
            fields.append(field)
        path = self._folder / "rows.json.gz"
        self.duckdb.execute(
            f"copy (select {', '.join(cells)} from {DUCKDB.table(draft)}) "
            f"to {DUCKDB.literal(str(path))} (format json, compression gzip)"
        )
        with path.open("rb") as file:
            self._load(relation, fields, file)


def type_name(field: SchemaField) -> str:
    """As dbt gives it."""
    name = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOL": "BOOLEAN"}.get(field.field_type, field.field_type)
    if field.fields:
        name = f"STRUCT<{', '.join(f'`{member.name}` {type_name(member)}' for member in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


def _bigquery_type(kind: str) -> str:
    if sizes := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", kind):
        digits, decimals = map(int, sizes.groups())
        return "NUMERIC" if decimals <= 9 and digits - decimals <= 29 else "BIGNUMERIC"
    return next((name for pattern, name in _BIGQUERY_TYPES.items() if re.fullmatch(pattern, kind)), "STRING")
