"""Reads and writes Spark's tables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from zoneinfo import ZoneInfo

import pyarrow as pa
from more_itertools import chunked

from dq_monitor.common.errors import ConfigError, RunError
from dq_monitor.warehouse.base import QueryError, Records, Row, Warehouse
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.lease import LeaseHolder, holding_lease, other_holder
from dq_monitor.warehouse.spark.catalog import Catalog, typed
from dq_monitor.warehouse.spark.dialect import SPARK
from dq_monitor.warehouse.spark.lease_notes import LeaseNotes
from dq_monitor.warehouse.spark.session import end_session, renew_session, session_of, translated_errors
from dq_monitor.warehouse.spark.staging_area import SparkStagingArea
from dq_monitor.warehouse.spark.target import SparkTarget

_BATCH_ROWS = 100_000
# In a plan with costs, it shows a table of ten megabytes or more.
LARGE = r"sizeInBytes=(\d{2,}\.\d M|[\d.E+]+ [GTPE])iB"
# Each append leaves a file. A table with more files than this, and fewer rows in each, is written anew.
MOST_SMALL_FILES, _SMALL_FILE_ROWS = 40, 10_000
_table = SPARK.table


class SparkWarehouse(Warehouse):
    target: SparkTarget

    def __init__(self, target: SparkTarget, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self.threads, self.catalog = int(target.connection.get("threads", 1)), Catalog(self)
        if target.is_single_process:
            self.place, self.outputs = str(target.tables_dir), {"Database": target.tables_dir}
        elif target.remote:
            self.place = urlsplit(target.remote.partition(";")[0]).netloc
        # By version. Two jobs that write into one folder would delete each other's unfinished files.
        self._writing: dict[Relation, Lock] = {}
        self._types: dict[Relation, Mapping[str, str]] = {}

    def exists(self) -> bool:
        return not self.target.is_single_process or self.target.tables_dir.exists()

    @contextmanager
    def _session(self) -> Iterator[Any]:
        if self._read_only and not self.exists():
            raise ConfigError(f"There is no database at {self.place} yet. Build it with `dq run`.")
        with translated_errors(self.target):
            yield session_of(self.target, self.time_zone)

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        if self._read_only:
            self._refuse_unless_query(sql)
        with self._session() as spark:
            result = spark.sql(sql)
            fields = result.schema.fields
        # pyspark gives an instant as this machine's clock shows it.
        instants = [n for n, field in enumerate(fields) if field.dataType.typeName() == "timestamp"]

        def rows() -> Iterator[Row]:
            with self._session():
                for row in map(list, result.toLocalIterator(prefetchPartitions=True)):
                    for position in instants:
                        row[position] = row[position] and row[position].astimezone(UTC)
                    yield tuple(row)

        return [field.name for field in fields], rows()

    def _refuse_unless_query(self, sql: str) -> None:
        """Spark describes nothing but a single query."""
        try:
            self.execute(f"describe query {sql}")
        except QueryError as error:
            if "PARSE_SYNTAX_ERROR" in str(error):
                raise ConfigError(
                    f"{error} Only a query can be run here, and nothing that writes, nor `show`."
                ) from None
            raise

    def rows(self, sql: str) -> list[Row]:
        with self._session() as spark:
            columns = spark.sql(sql).toArrow().columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))

    def execute(self, sql: str) -> None:
        with self._session() as spark:
            spark.sql(sql)

    def scratch(self, sql: str) -> AbstractContextManager[Relation]:
        return self.in_memory(sql) if self._read_only else self._scratch_table(sql)

    @contextmanager
    def _scratch_table(self, sql: str) -> Iterator[Relation]:
        """It is quicker than a cached result, on which Spark plans each query with all that led to it."""
        with self._session() as spark:
            rows, name = spark.sql(sql), self.target.own_relation(self.target.scratch_schema, "pass")
            table = self.catalog.create_version(name, _columns_of(rows), "parquet")
        try:
            self._add(table, rows)
            yield table
        finally:
            self.catalog.discard(table)

    @contextmanager
    def in_memory(self, sql: str) -> Iterator[Relation]:
        """The workers keep it, and work a part out again if its worker is lost."""
        name = f"dq_cached_{uuid4().hex}"
        try:
            # With its name in it, Spark cannot take an equal query's earlier result for this one's.
            self.execute(f"cache table {name} as select * from (\n{sql}\n) where '{name}' is not null")
            yield Relation(self.database, "", name, f"select * from {name}")
        finally:
            with suppress(RunError):
                self.execute(f"drop view if exists {name}")

    def is_spread_out(self, relation: Relation) -> bool:
        [(plan,)] = self.rows(f"explain cost select * from {_table(relation)}")
        return bool(re.search(LARGE, plan))

    def columns(self, relation: Relation) -> dict[str, str]:
        with self._session() as spark:
            return _columns_of(spark.sql(f"select * from {_table(relation)}"))

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        return {relation: entry.is_ours for relation, entry in self.catalog.find(relations).items()}

    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        found = self.catalog.find(relations).items()
        return {relation: entry.query for relation, entry in found if entry.query and not entry.version}

    def define_view(self, relation: Relation, sql: str) -> None:
        self.catalog.define_view(relation, self.catalog.find([relation]).get(relation), sql)

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        self.rewrite(relation, columns, [])

    def create_from(self, relation: Relation, sql: str, by_day: str = "", first_column: str = "") -> None:
        with self._session() as spark:
            rows = spark.sql(sql)
            with self.catalog.replacing(relation, _columns_of(rows)) as version:
                self._add(version, rows)

    def truncate(self, relation: Relation) -> None:
        self.create_from(relation, f"select * from {_table(relation)} limit 0")

    def rewrite(self, relation: Relation, columns: Mapping[str, type], rows: Records) -> None:
        types = {name: SPARK.types[kind] for name, kind in columns.items()}
        with self.catalog.replacing(relation, types) as version:
            self._add_records(version, types, rows)

    def append(self, relation: Relation, rows: Records) -> None:
        if rows:
            version = self.catalog.current_version(relation)
            self._types[version] = types = self._types.get(version) or self.columns(version)
            self._add_records(version, types, rows)

    def _add_records(self, version: Relation, types: Mapping[str, str], rows: Records) -> None:
        casts = [f"cast({SPARK.quote(name)} as {kind})" for name, kind in types.items()]
        for batch in chunked(rows, _BATCH_ROWS):
            texts = {name: pa.array((_text(row.get(name)) for row in batch), pa.string()) for name in types}
            with self._session() as spark:
                # One file is there whole or not at all.
                self._add(version, spark.createDataFrame(pa.table(texts)).selectExpr(*casts).coalesce(1))

    def send(self, version: Relation, rows: pa.Table, types: Mapping[str, str]) -> None:
        with self._session() as spark:
            self._add(version, spark.createDataFrame(rows, typed(types)))

    def _add(self, version: Relation, rows: Any) -> None:
        with self._session(), self._writing.setdefault(version, Lock()):
            rows.write.insertInto(_table(version))

    def insert(self, relation: Relation, columns: Sequence[str], select: str) -> None:
        version = self.catalog.current_version(relation)
        with self._writing.setdefault(version, Lock()):
            super().insert(version, columns, _in_few_files(f"(\n{select}\n)"))

    def move(self, relation: Relation, name: str) -> None:
        kind = self.catalog.find([relation])[relation].kind
        self.execute(f"alter {kind} {_table(relation)} rename to {_table(replace(relation, name=name))}")

    def drop(self, relation: Relation) -> None:
        self.catalog.drop(relation)

    def drop_schema(self, schema: str) -> None:
        self.catalog.drop_schema(schema)

    @contextmanager
    def staging_area(self, folder: Path, database: str) -> Iterator[SparkStagingArea]:
        staging = SparkStagingArea(self, folder, database)
        with closing(staging.duckdb):
            yield staging

    @contextmanager
    def lease(self, relation: Relation, me: LeaseHolder) -> Iterator[None]:
        """It also tidies up after earlier runs, since nobody else is writing now."""
        with nullcontext() if self.target.is_single_process else self._shared_lease(relation, me):
            self.catalog.drop_abandoned_versions(self.target.schema_prefix + self.target.scratch_schema)
            for table in self.catalog.drop_abandoned_versions(relation.schema):
                self._join_small_files(table)
            yield

    @contextmanager
    def _shared_lease(self, relation: Relation, me: LeaseHolder) -> Iterator[None]:
        notes = LeaseNotes(self.catalog, relation)
        last, session_id = notes.latest(), renew_session(self.target, self.time_zone)
        with holding_lease(partial(notes.update, session_id), me):
            # Its run has died without freeing it.
            if last.text and last.session_id and self.target.remote:
                end_session(self.target.remote, last.session_id)
            yield

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        is_shared = not self.target.is_single_process
        return other_holder(LeaseNotes(self.catalog, relation).latest().text, me) if is_shared else None

    def _join_small_files(self, table: Relation) -> None:
        with self._session() as spark:
            rows = spark.table(_table(self.catalog.current_version(table)))
            files = len(rows.inputFiles())
            if files > MOST_SMALL_FILES and rows.count() < files * _SMALL_FILE_ROWS:
                self.create_from(table, _in_few_files(_table(table)))


def _in_few_files(source: str) -> str:
    return f"select /*+ rebalance */ * from {source}"


def _text(value: object) -> str | None:
    return None if value is None else value.isoformat() if isinstance(value, datetime) else str(value)


def _columns_of(rows: Any) -> dict[str, str]:
    return {field.name: _type_name(field.dataType) for field in rows.schema.fields}


def _type_name(kind: Any) -> str:
    """Returns a type as SQL, in which a field's name needs quotes."""
    match kind.typeName():
        case "struct":
            return f"struct<{typed({field.name: _type_name(field.dataType) for field in kind})}>"
        case "array":
            return f"array<{_type_name(kind.elementType)}>"
    return str(kind.simpleString())
