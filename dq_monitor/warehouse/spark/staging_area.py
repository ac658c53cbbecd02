"""Sends a staged table to Spark through the session, since a cluster cannot read this machine's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from dq_monitor.warehouse.dialect import Relation, Sql
from dq_monitor.warehouse.duckdb import DUCKDB
from dq_monitor.warehouse.staging_area import LocalStagingArea, nearest_moment

if TYPE_CHECKING:
    from dq_monitor.warehouse.spark.warehouse import SparkWarehouse

# For each of Spark's types, DuckDB's that are loaded as it. Any other but a decimal travels as text.
_DUCKDB_TYPES = {
    "boolean": ["BOOLEAN"],
    "bigint": ["BIGINT", "INTEGER", "SMALLINT", "TINYINT", "UINTEGER", "USMALLINT", "UTINYINT"],
    "double": ["DOUBLE", "FLOAT"],
    "decimal(38, 0)": ["UBIGINT", "HUGEINT", "UHUGEINT"],
    "date": ["DATE"],
    "timestamp_ntz": ["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"],
    "timestamp": ["TIMESTAMP WITH TIME ZONE"],
}
_CELLS_AT_ONCE = 4_000_000


class SparkStagingArea(LocalStagingArea):
    _warehouse: "SparkWarehouse"

    @contextmanager
    def shared(self, staged: Relation) -> Iterator[Relation]:
        # The rows are not masked, so they stay in their own table's schema.
        relation = replace(staged, name=f"{staged.name}_changes")
        self.deliver(relation, staged)
        try:
            yield relation
        finally:
            self._warehouse.drop(relation)

    def deliver(self, relation: Relation, staged: Relation) -> None:
        types = {name: _spark_type(kind) for name, kind in self.duckdb.columns(staged).items()}
        self._write_file(
            staged, {name: _sendable(name, kind) for name, kind in types.items()}, "format parquet"
        )
        with (
            ParquetFile(self._rows_file) as file,
            self._warehouse.catalog.replacing(relation, types) as version,
        ):
            for batch in file.iter_batches(_CELLS_AT_ONCE // len(types)):
                self._warehouse.send(version, pa.Table.from_batches([batch]), types)


def _spark_type(kind: str) -> str:
    other = kind.lower() if kind.startswith("DECIMAL") and kind.endswith(")") else "string"
    return next((name for name, kinds in _DUCKDB_TYPES.items() if kind in kinds), other)


def _sendable(column: str, spark_type: str) -> Sql:
    cell = DUCKDB.quote(column)
    match spark_type:
        case "timestamp_ntz":
            return Sql(f"cast({nearest_moment(cell, is_instant=False)} as timestamp)")
        case "timestamp":
            return Sql(f"timezone('UTC', {nearest_moment(cell, is_instant=True)})")
    return Sql(f"cast({cell} as {spark_type})")
