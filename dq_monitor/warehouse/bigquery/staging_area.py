"""Stages a loaded table in a DuckDB on this machine, so that a file reads the same on every target."""

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from google.cloud.bigquery import SchemaField

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.base import StagingArea
from dq_monitor.warehouse.bigquery.target import BIGQUERY
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.duckdb import DUCKDB, open_local_duckdb

if TYPE_CHECKING:
    from dq_monitor.warehouse.bigquery.warehouse import BigQueryWarehouse

# For each of BigQuery's types, DuckDB's that are loaded as it. It is read back as the first of them.
# Any other type travels as text.
_DUCKDB_TYPES = {
    "BOOLEAN": ["BOOLEAN"],
    "INT64": ["BIGINT", "INTEGER", "SMALLINT", "TINYINT", "UINTEGER", "USMALLINT", "UTINYINT"],
    "FLOAT64": ["DOUBLE", "FLOAT"],
    "BIGNUMERIC": ["TEXT", "UBIGINT", "HUGEINT", "UHUGEINT"],
    "DATE": ["DATE"],
    "TIME": ["TIME"],
    "DATETIME": ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"],
    "TIMESTAMP": ["TIMESTAMP WITH TIME ZONE"],
}
_BATCH_ROWS = 20_000


class LocalStagingArea(StagingArea):
    def __init__(self, warehouse: "BigQueryWarehouse", folder: Path, database: str) -> None:
        self._warehouse, self._folder = warehouse, folder
        self.duckdb = open_local_duckdb(folder / "dq_staging.duckdb", warehouse.time_zone, database)
        # Under the project's name, a table has the same name here as there.
        self.duckdb.execute(
            f"attach {DUCKDB.literal(str(folder / 'staged.duckdb'))} as {DUCKDB.quote(database)}"
        )

    def borrow(self, relation: Relation, like: Relation) -> None:
        # BigQuery spells some names in its own way, and keeps a decimal's digits without its type.
        staged = {BIGQUERY.column_name(item[0]).lower(): item for item in self.duckdb.columns(like).items()}
        kinds = dict(
            staged.get(name.lower(), (name, _DUCKDB_TYPES.get(kind, ["TEXT"])[0]))
            for name, kind in self._warehouse.columns(relation).items()
        )
        typed = ", ".join(f"{DUCKDB.quote(name)} {kind}" for name, kind in kinds.items())
        self.duckdb.execute(f"create table {DUCKDB.table(relation)} ({typed})")
        _, rows = self._warehouse.stream(f"select * from {BIGQUERY.table(relation)}")
        while batch := list(islice(rows, _BATCH_ROWS)):
            self.duckdb.append(relation, [dict(zip(kinds, row, strict=True)) for row in batch])

    def deliver(self, relation: Relation, staged: Relation) -> None:
        fields, cells, taken = [], [], dict[str, str]()
        for name, kind in self.duckdb.columns(staged).items():
            field = SchemaField(BIGQUERY.column_name(name), _bigquery_type(kind))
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
            f"copy (select {', '.join(cells)} from {DUCKDB.table(staged)}) "
            f"to {DUCKDB.literal(str(path))} (format json, compression gzip)"
        )
        with path.open("rb") as file:
            self._warehouse.overwrite(relation, fields, file)


def _bigquery_type(kind: str) -> str:
    if sizes := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", kind):
        digits, decimals = map(int, sizes.groups())
        return "NUMERIC" if decimals <= 9 and digits - decimals <= 29 else "BIGNUMERIC"
    return next((name for name, kinds in _DUCKDB_TYPES.items() if kind in kinds), "STRING")
