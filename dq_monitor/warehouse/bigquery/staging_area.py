"""Sends a staged table to BigQuery as a load job."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from google.cloud.bigquery import SchemaField

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse.bigquery.target import BIGQUERY
from dq_monitor.warehouse.dialect import Relation, Sql
from dq_monitor.warehouse.duckdb import DUCKDB
from dq_monitor.warehouse.staging_area import LocalStagingArea, nearest_moment

if TYPE_CHECKING:
    from dq_monitor.warehouse.bigquery.warehouse import BigQueryWarehouse

# For each of BigQuery's types, DuckDB's that are loaded as it. Any other type travels as text.
_DUCKDB_TYPES = {
    "BOOLEAN": ["BOOLEAN"],
    "INT64": ["BIGINT", "INTEGER", "SMALLINT", "TINYINT", "UINTEGER", "USMALLINT", "UTINYINT"],
    "FLOAT64": ["DOUBLE", "FLOAT"],
    "BIGNUMERIC": ["UBIGINT", "HUGEINT", "UHUGEINT"],
    "DATE": ["DATE"],
    "TIME": ["TIME"],
    "DATETIME": ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS"],
    "TIMESTAMP": ["TIMESTAMP WITH TIME ZONE"],
}
# DuckDB takes SAP's time 240000, for which BigQuery would refuse the whole table.
_LAST_TIME = "case when $cell = time '24:00:00' then time '23:59:59.999999' else $cell end"


class BigQueryStagingArea(LocalStagingArea):
    _warehouse: "BigQueryWarehouse"

    @contextmanager
    def shared(self, staged: Relation) -> Iterator[Relation]:
        fields = self._write_rows(staged)
        with self._rows_file.open("rb") as file, self._warehouse.uploaded(staged, fields, file) as relation:
            yield relation

    def deliver(self, relation: Relation, staged: Relation) -> None:
        fields = self._write_rows(staged)
        with self._rows_file.open("rb") as file:
            self._warehouse.overwrite(relation, fields, file)

    def _write_rows(self, staged: Relation) -> list[SchemaField]:
        """Writes a staged table into the file that a load job takes, and returns its columns there."""
        fields, cells, taken = [], {}, dict[str, str]()
        for name, kind in self.duckdb.columns(staged).items():
            field = SchemaField(BIGQUERY.column_name(name), _bigquery_type(kind))
            if (other := taken.setdefault(field.name.lower(), name)) != name:
                raise RunError(
                    f"On BigQuery, the columns {other} and {name} would both be {field.name}. "
                    "Rename one in the extract."
                )
            # As a number in JSON, a long one would lose digits.
            cells[field.name] = DUCKDB.as_text(_loadable(name, field.field_type))
            fields.append(field)
        self._write_file(staged, cells, "format json, compression gzip")
        return fields


def _loadable(column: str, bigquery_type: str) -> Sql:
    cell = DUCKDB.quote(column)
    match bigquery_type:
        case "TIME":
            return DUCKDB.sql(_LAST_TIME, cell=cell)
        case "DATETIME" | "TIMESTAMP":
            return nearest_moment(cell, is_instant=bigquery_type == "TIMESTAMP")
    return cell


def _bigquery_type(kind: str) -> str:
    if sizes := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", kind):
        digits, decimals = map(int, sizes.groups())
        return "NUMERIC" if decimals <= 9 and digits - decimals <= 29 else "BIGNUMERIC"
    return next((name for name, kinds in _DUCKDB_TYPES.items() if kind in kinds), "STRING")
