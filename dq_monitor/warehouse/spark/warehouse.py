"""Reads and writes Spark's tables.

Parquet has no transactions, and a failed overwrite loses the old rows. So a table of ours is a view of its
current version. A new version is written in full beside it, and one change to the catalog swaps the two.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4
from zoneinfo import ZoneInfo

import pyarrow as pa
from more_itertools import chunked, map_reduce

from dq_monitor.common.errors import ConfigError, RunError
from dq_monitor.warehouse.base import OWNERSHIP_COMMENT, QueryError, Records, Row, Warehouse
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.lease import LeaseHolder, holding_lease, other_holder
from dq_monitor.warehouse.spark.catalog import VERSION_MARK, Entry, table_of_version
from dq_monitor.warehouse.spark.dialect import SPARK
from dq_monitor.warehouse.spark.session import forget_settings, session_of, translated_errors
from dq_monitor.warehouse.spark.staging_area import SparkStagingArea
from dq_monitor.warehouse.spark.target import SparkTarget

_LABELLED = f"comment '{OWNERSHIP_COMMENT}'"
_BATCH_ROWS = 100_000
# Each append leaves a file. A table with more files than this, and fewer rows in each, is written anew.
_MOST_SMALL_FILES, _SMALL_FILE_ROWS = 40, 10_000
_table, _quote = SPARK.table, SPARK.quote


class SparkWarehouse(Warehouse):
    target: SparkTarget

    def __init__(self, target: SparkTarget, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self.threads = int(target.connection.get("threads", 1))
        if target.is_single_process:
            self.place, self.outputs = str(target.tables_dir), {"Database": target.tables_dir}
        elif target.remote:
            self.place = urlsplit(target.remote.partition(";")[0]).netloc
        # These save statements: each table's current version, and the schemas that are known to exist.
        self._versions: dict[Relation, Relation] = {}
        self._schemas: set[str] = set()
        # Two jobs that write into one folder would delete each other's unfinished files.
        self._writing: dict[Relation, Lock] = defaultdict(Lock)

    def exists(self) -> bool:
        return not self.target.is_single_process or self.target.tables_dir.exists()

    @contextmanager
    def _session(self) -> Iterator[Any]:
        if self._read_only and not self.exists():
            raise ConfigError(f"There is no database at {self.place} yet. Build it with `dq run`.")
        with translated_errors(self.target):
            yield session_of(self.target, self.time_zone)

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        with self._session() as spark:
            if self._read_only:
                # Spark describes nothing but a single query.
                self._refuse_unless_query(sql)
            result = spark.sql(sql)
            fields = result.schema.fields
        instants = [field.dataType.simpleString() == "timestamp" for field in fields]

        def rows() -> Iterator[Row]:
            with self._session():
                for row in result.toLocalIterator(prefetchPartitions=True):
                    # pyspark gives an instant as this machine's clock shows it.
                    pairs = zip(row, instants, strict=True) if any(instants) else None
                    yield tuple(
                        (v.astimezone(UTC) if v and is_it else v for v, is_it in pairs) if pairs else row
                    )

        return [field.name for field in fields], rows()

    def _refuse_unless_query(self, sql: str) -> None:
        try:
            self.execute(f"describe query {sql}")
        except QueryError as error:
            if "PARSE_SYNTAX_ERROR" not in str(error):
                raise
            raise ConfigError(
                f"Only a single query can be run here, and nothing that writes. {error}"
            ) from None

    def rows(self, sql: str) -> list[Row]:
        with self._session() as spark:
            return list(
                zip(*(column.to_pylist() for column in spark.sql(sql).toArrow().columns), strict=True)
            )

    def execute(self, sql: str) -> None:
        with self._session() as spark:
            spark.sql(sql)

    @contextmanager
    def scratch(self, sql: str) -> Iterator[Relation]:
        """The workers keep it, and work a part out again if its worker is lost."""
        name = f"dq_scratch_{uuid4().hex}"
        try:
            # With its name in it, Spark cannot take an equal query's earlier result for this one's.
            self.execute(f"cache table {name} as select * from (\n{sql}\n) where '{name}' is not null")
            yield Relation(self.database, "", name, f"select * from {name}")
        finally:
            with suppress(RunError):
                self.execute(f"drop view if exists {name}")

    def columns(self, relation: Relation) -> dict[str, str]:
        with self._session() as spark:
            fields = spark.sql(f"select * from {_table(relation)}").schema.fields
        return {field.name: _type_name(field.dataType) for field in fields}

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        return {relation: entry.is_ours for relation, entry in self._find(relations).items()}

    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        return {
            one: entry.query
            for one, entry in self._find(relations).items()
            if entry.query and not entry.version
        }

    def _find(self, relations: Sequence[Relation]) -> dict[Relation, Entry]:
        found = {}
        for schema, wanted in map_reduce(relations, lambda relation: relation.schema).items():
            entries = self._entries(schema, *(one.name for one in wanted if _is_valid(one.name)))
            found |= {one: entries[one.name.lower()] for one in wanted if one.name.lower() in entries}
        self._versions |= {
            one: replace(one, name=entry.version) for one, entry in found.items() if entry.version
        }
        return found

    def _entries(self, schema: str, *patterns: str) -> dict[str, Entry]:
        """Returns the tables and views whose names match, by their names in lower case."""
        if not (patterns and _is_valid(schema)):
            return {}
        try:
            rows = self.rows(f"show table extended in {_quote(schema)} like '{'|'.join(patterns)}'")
        except QueryError as error:
            if "SCHEMA_NOT_FOUND" not in str(error):
                raise
            return {}
        self._schemas.add(schema)
        return {
            name.lower(): Entry(name.lower(), text)
            for _, name, is_temporary, text in rows
            if not is_temporary
        }

    def _with_versions(self, relation: Relation) -> dict[str, Entry]:
        name = relation.name.lower()
        entries = self._entries(relation.schema, name, f"{name}{VERSION_MARK}*") if _is_valid(name) else {}
        return {key: entry for key, entry in entries.items() if name in (key, table_of_version(key))}

    @contextmanager
    def replacing(self, relation: Relation, columns: str) -> Iterator[Relation]:
        """Yields an empty version with those typed columns. It takes the table's place if the block ends."""
        others, version = self._with_versions(relation), _new_version(relation)
        current = others.pop(relation.name.lower(), None)
        self._create_schema(relation.schema)
        # The catalog learns of it before it has rows, so that a kill leaves no files that nobody knows of.
        self.execute(f"create table {_table(version)} ({columns}) using {self._format} {_LABELLED}")
        try:
            yield version
        except BaseException:
            with suppress(RunError):
                self._drop(version, "table")
            raise
        self._define(relation, current, f"select * from {_table(version)}")
        self._versions[relation] = version
        self._drop_all(relation.schema, others)

    @cached_property
    def _format(self) -> str:
        """Returns Delta or Iceberg if the catalog has it. The dq_file_format macro chooses the same."""
        with self._session() as spark:
            catalog = spark.conf.get("spark.sql.catalog.spark_catalog").lower()
        return next((name for name in ("delta", "iceberg") if name in catalog), "parquet")

    def _define(self, view: Relation, current: Entry | None, sql: str) -> None:
        # `create or replace view` would drop the old one first.
        if current and current.query and current.is_ours:
            return self.execute(f"alter view {_table(view)} as {sql}")
        if current:
            self._drop(view, current.kind)
        return self.execute(f"create view {_table(view)} {_LABELLED} as {sql}")

    def define_view(self, relation: Relation, sql: str) -> None:
        current = self._find([relation]).get(relation)
        self._create_schema(relation.schema)
        self._define(relation, current, sql)

    def _create_schema(self, schema: str) -> None:
        if schema not in self._schemas:
            self.execute(f"create schema if not exists {_quote(schema)}")
            self._schemas.add(schema)

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        self.rewrite(relation, columns, [])

    def create_from(self, relation: Relation, sql: str, by_day: str = "", first_column: str = "") -> None:
        types = self.columns(replace(relation, query=sql))
        with self.replacing(relation, _typed(types)) as version:
            self.execute(f"insert into {_table(version)}\n{sql}")

    def truncate(self, relation: Relation) -> None:
        with self.replacing(relation, _typed(self.columns(relation))):
            pass

    def rewrite(self, relation: Relation, columns: Mapping[str, type], rows: Records) -> None:
        types = {name: SPARK.types[kind] for name, kind in columns.items()}
        with self.replacing(relation, _typed(types)) as version:
            self._add_records(version, types, rows)

    def append(self, relation: Relation, rows: Records) -> None:
        if rows:
            version = self._version_of(relation)
            self._add_records(version, self.columns(version), rows)

    def _add_records(self, version: Relation, types: Mapping[str, str], rows: Records) -> None:
        for batch in chunked(rows, _BATCH_ROWS):
            texts = {name: pa.array((_text(row.get(name)) for row in batch), pa.string()) for name in types}
            casts = [f"cast({_quote(name)} as {kind})" for name, kind in types.items()]
            with self._session() as spark, self._writing[version]:
                # One file is there whole or not at all.
                spark.createDataFrame(pa.table(texts)).selectExpr(*casts).coalesce(1).write.insertInto(
                    _table(version)
                )

    def send(self, version: Relation, rows: pa.Table, columns: str) -> None:
        with self._session() as spark:
            spark.createDataFrame(rows, columns).write.insertInto(_table(version))

    def insert(self, relation: Relation, columns: Sequence[str], select: str) -> None:
        version = self._version_of(relation)
        with self._writing[version]:
            super().insert(version, columns, f"select /*+ rebalance */ * from (\n{select}\n)")

    def _version_of(self, relation: Relation) -> Relation:
        if relation not in self._versions:
            self._find([relation])
        return self._versions.get(relation, relation)

    def move(self, relation: Relation, name: str) -> None:
        kind = self._find([relation])[relation].kind
        self.execute(f"alter {kind} {_table(relation)} rename to {_table(replace(relation, name=name))}")

    def drop(self, relation: Relation) -> None:
        self._versions.pop(relation, None)
        self._drop_all(relation.schema, self._with_versions(relation))

    def _drop_all(self, schema: str, entries: Mapping[str, Entry]) -> None:
        for name in sorted(entries):
            self._drop(Relation(self.database, schema, name), entries[name].kind)

    def _drop(self, relation: Relation, kind: str) -> None:
        # Without `purge`, the files would live on in a trash folder.
        self.execute(f"drop {kind} if exists {_table(relation)}{' purge' if kind == 'table' else ''}")

    def drop_schema(self, schema: str) -> None:
        self._schemas.discard(schema)
        self.execute(f"drop schema if exists {_quote(schema)} cascade")

    @contextmanager
    def staging_area(self, folder: Path, database: str) -> Iterator[SparkStagingArea]:
        staging = SparkStagingArea(self, folder, database)
        with closing(staging.duckdb):
            yield staging

    def check_schema(self, database: str, schema: str) -> None:
        if not _is_valid(schema):
            raise RunError(f"Spark takes only letters, digits and underscores in a name, unlike {schema}.")

    @contextmanager
    def lease(self, relation: Relation, me: LeaseHolder) -> Iterator[None]:
        """It also tidies the lease's schema, since nobody else is writing there."""
        with ExitStack() as stack:
            if self.target.remote:
                # A session keeps the list of each table's files, which other runs may have added to.
                with self._session() as spark:
                    spark.stop()
                forget_settings()
            if not self.target.is_single_process:
                stack.enter_context(holding_lease(partial(self._update_note, relation), me))
            self._tidy(relation.schema)
            yield

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        return None if self.target.is_single_process else other_holder(self._notes(relation)[-1][1], me)

    def _notes(self, lease: Relation) -> list[tuple[int, str | None]]:
        """Returns the lease's notes by their numbers. Each is a view, and the highest counts."""
        views = self._entries(lease.schema, f"{lease.name}_*").values()
        notes = ((view.name.rpartition("_")[2], (view.query or "").split("'")) for view in views)
        return sorted((int(n), bytes.fromhex(text[1]).decode()) for n, text in notes if n.isdigit()) or [
            (0, None)
        ]

    def _update_note(self, lease: Relation, change: Callable[[str | None], str | None]) -> bool:
        """Of two machines that create the next view, the catalog refuses one."""
        notes = self._notes(lease)
        (last, note), view = notes[-1], lambda number: replace(lease, name=f"{lease.name}_{number}")
        sql = f"select decode(x'{(change(note) or '').encode().hex()}', 'utf-8') as note"
        self._create_schema(lease.schema)
        try:
            self._define(view(last + 1), None, sql)
        except QueryError as error:
            if "ALREADY_EXISTS" not in str(error) and "AlreadyExists" not in str(error):
                raise
            return False
        # The name may have been free only because a later note has replaced it.
        if self._notes(lease)[-1][0] != last + 1:
            return False
        for number, _ in notes:
            self._drop(view(number), "view")
        return True

    def _tidy(self, schema: str) -> None:
        """Drops the versions that a killed run has left, and joins a table's small files."""
        entries = self._entries(schema, "*")
        current = {entry.version: name for name, entry in entries.items() if entry.version}
        self._drop_all(
            schema, {n: one for n, one in entries.items() if table_of_version(n) and n not in current}
        )
        self._versions.clear()
        for version, name in current.items():
            with self._session() as spark:
                rows = spark.table(_table(Relation(self.database, schema, version)))
                files = len(rows.inputFiles())
                if files > _MOST_SMALL_FILES and rows.count() < files * _SMALL_FILE_ROWS:
                    table = Relation(self.database, schema, name)
                    self.create_from(table, f"select /*+ rebalance */ * from {_table(table)}")
        self._versions.clear()


def _is_valid(name: str) -> bool:
    """Returns whether the catalog can hold such a name."""
    return name.isascii() and name.replace("_", "a").isalnum()


def _new_version(relation: Relation) -> Relation:
    return replace(relation, name=f"{relation.name}{VERSION_MARK}{uuid4().hex[:8]}")


def _typed(types: Mapping[str, str]) -> str:
    return ", ".join(f"{_quote(name)} {kind}" for name, kind in types.items())


def _text(value: object) -> str | None:
    return None if value is None else value.isoformat() if isinstance(value, datetime) else str(value)


def _type_name(kind: Any) -> str:
    """Returns a type as SQL, in which a field's name needs quotes."""
    match kind.typeName():
        case "struct":
            return f"struct<{', '.join(f'{_quote(one.name)} {_type_name(one.dataType)}' for one in kind)}>"
        case "array":
            return f"array<{_type_name(kind.elementType)}>"
    return str(kind.simpleString())
