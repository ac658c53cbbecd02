"""BigQuery as the warehouse."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from uuid import uuid4
from zoneinfo import ZoneInfo

from google.api_core.exceptions import NotFound
from google.cloud import bigquery

from dq_monitor.common.errors import ConfigError, RunError
from dq_monitor.warehouse.base import OWNERSHIP_LABEL, LeaseHolder, Row, Warehouse
from dq_monitor.warehouse.bigquery.jobs import Jobs, translated_errors
from dq_monitor.warehouse.bigquery.lease import Lease
from dq_monitor.warehouse.bigquery.transfer import LocalStagingArea, type_name
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.target import Target

SCRATCH_SCHEMA = "DQ_SCRATCH"


class BigQueryWarehouse(Warehouse):
    def __init__(self, target: Target, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self.threads = int(target.connection.get("threads", 1))
        self._jobs = Jobs(target, time_zone)
        self.max_bytes = self._jobs.max_bytes
        self._client = self._jobs.client
        self._schemas: set[tuple[str, str]] = set()
        self._fields: dict[Relation, list[bigquery.SchemaField]] = {}

    def rows(self, sql: str) -> list[Row]:
        with translated_errors():
            return [row.values() for row in self._jobs.query(sql, self.labels)]

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        with translated_errors():
            if self._read_only and self._jobs.dry_run(sql).statement_type != "SELECT":
                raise ConfigError("Only a single query can be run here, and nothing that writes.")
            result = self._jobs.query(sql, self.labels)

        def pages() -> Iterator[Row]:
            with translated_errors():
                yield from (row.values() for row in result)

        return [field.name for field in result.schema], pages()

    def execute(self, sql: str) -> None:
        with translated_errors():
            self._jobs.query(sql, self.labels)

    def bytes_read(self, sql: str) -> int:
        with translated_errors():
            return self._jobs.dry_run(sql).total_bytes_processed or 0

    @contextmanager
    def scratch(self, sql: str) -> Iterator[Relation]:
        relation = Relation(self.database, SCRATCH_SCHEMA, f"pass_{uuid4().hex}")
        if self._read_only:
            # Counting reads it once, so a check needs no right to write.
            yield replace(relation, query=sql)
            return
        self._create_schema(relation)
        # It holds failing rows, which a killed run must not leave behind.
        expiry = "expiration_timestamp = timestamp_add(current_timestamp(), interval 12 hour)"
        self.execute(f"create table {self.dialect.table(relation)} options ({expiry}) as\n{sql}")
        try:
            yield relation
        finally:
            with suppress(RunError):
                self.drop(relation)

    def columns(self, relation: Relation) -> dict[str, str]:
        with translated_errors():
            table = (
                None
                if relation.query
                else self._client.get_table(_reference(relation), **self._jobs.patience)
            )
            # A view's stored schema is that of the day when it was made.
            if not table or table.table_type == "VIEW":
                fields = self._jobs.dry_run(f"select * from {self.dialect.table(relation)}").schema
            else:
                fields = table.schema
        return {field.name: type_name(field) for field in fields or []}

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        table = bigquery.Table(_reference(relation), self._typed(columns))
        if by_day:
            table.time_partitioning = bigquery.TimePartitioning(field=by_day)
            table.clustering_fields = [next(iter(columns))]
        self._create(relation, table)

    def create_from(self, relation: Relation, sql: str, by_day: str, first_column: str) -> None:
        self.execute(
            f"create or replace table {self.dialect.table(relation)} partition by {by_day} "
            f"cluster by {first_column} options (labels = {list(OWNERSHIP_LABEL.items())}) as\n{sql}"
        )
        self._fields.pop(relation, None)

    def append(self, relation: Relation, rows: Sequence[Mapping[str, object]]) -> None:
        if rows:
            with translated_errors():
                if relation not in self._fields:
                    table = self._client.get_table(_reference(relation), **self._jobs.patience)
                    self._fields[relation] = table.schema
                fields = self._fields[relation]
                self._jobs.load(_as_json_lines(rows), _reference(relation), fields, self.labels, append=True)

    def rewrite(
        self, relation: Relation, columns: Mapping[str, type], rows: Sequence[Mapping[str, object]]
    ) -> None:
        self._overwrite(relation, self._typed(columns), _as_json_lines(rows))

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def staging_area(self, folder: Path, database: str) -> Iterator[LocalStagingArea]:
        staging = LocalStagingArea(self, folder, database, self.time_zone, self._overwrite)
        try:
            yield staging
        finally:
            staging.duckdb.close()

    def define_view(self, relation: Relation, sql: str) -> None:
        self._create_schema(relation)
        options = f"options (labels = {list(OWNERSHIP_LABEL.items())})"
        self.execute(f"create or replace view {self.dialect.table(relation)} {options} as\n{sql}")

    def drop(self, relation: Relation) -> None:
        with translated_errors():
            self._client.delete_table(_reference(relation), not_found_ok=True, **self._jobs.patience)

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        with translated_errors(), ThreadPoolExecutor(self.threads) as pool:
            found = zip(relations, pool.map(self._find, relations), strict=True)
            return {
                relation: OWNERSHIP_LABEL.items() <= table.labels.items()
                for relation, table in found
                if table
            }

    def move(self, relation: Relation, name: str) -> None:
        with translated_errors():
            table = self._client.get_table(_reference(relation), **self._jobs.patience)
            if table.table_type != "VIEW":
                self.execute(
                    f"alter table {self.dialect.table(relation)} rename to {self.dialect.quote(name)}"
                )
                return
            # A view cannot be renamed.
            backup = bigquery.Table(_reference(replace(relation, name=name)))
            backup.view_query, backup.view_use_legacy_sql = table.view_query, table.view_use_legacy_sql
            self._client.create_table(backup, **self._jobs.patience)
        self.drop(relation)

    def check_schema(self, database: str, schema: str) -> None:
        place, wanted = f"{database}.{schema}", self._client.location
        with translated_errors():
            try:
                found = self._client.get_dataset(place, **self._jobs.patience).location
            except NotFound:
                raise RunError(
                    f"The dataset {place} does not exist. Create it{f' in {wanted}' if wanted else ''}, "
                    "as the Terraform module does, or let the first run do so with roles/bigquery.user."
                ) from None
        if wanted and found.lower() != wanted.lower():
            raise RunError(
                f"The dataset {place} is in {found}, and the target's location is {wanted}. "
                "One query cannot read both: correct `location` in profiles.yml."
            )

    def lease(self, relation: Relation, me: LeaseHolder) -> AbstractContextManager[None]:
        if not self.ownership([relation]):
            self.create(relation, {"unused": str})
        return Lease(self._jobs, lambda: self._find(relation)).held(me)

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        return Lease(self._jobs, lambda: self._find(relation)).other_holder(me)

    def close(self) -> None:
        """Nothing stays open that could be in dbt's way."""

    def _typed(self, columns: Mapping[str, type]) -> list[bigquery.SchemaField]:
        return [bigquery.SchemaField(name, self.dialect.types[kind]) for name, kind in columns.items()]

    def _find(self, relation: Relation) -> bigquery.Table | None:
        with suppress(NotFound):
            return self._client.get_table(_reference(relation), **self._jobs.patience)
        return None

    def _overwrite(self, relation: Relation, fields: list[bigquery.SchemaField], file: IO[bytes]) -> None:
        """A load job replaces the rows and columns at once, and keeps the label that the table has."""
        if not self.ownership([relation]):
            self._create(relation, bigquery.Table(_reference(relation), fields))
        with translated_errors():
            self._jobs.load(file, _reference(relation), fields, self.labels, append=False)

    def _create(self, relation: Relation, table: bigquery.Table) -> None:
        self._create_schema(relation)
        table.labels = dict(OWNERSHIP_LABEL)
        with translated_errors():
            self._client.create_table(table, exists_ok=True, **self._jobs.patience)

    def _create_schema(self, relation: Relation) -> None:
        """It looks first, since a service account may use datasets that it could not create."""
        if (relation.database, relation.schema) not in self._schemas:
            dataset = bigquery.DatasetReference(relation.database, relation.schema)
            with translated_errors():
                try:
                    self._client.get_dataset(dataset, **self._jobs.patience)
                except NotFound:
                    self._client.create_dataset(dataset, exists_ok=True, **self._jobs.patience)
            self._schemas.add((relation.database, relation.schema))


def _reference(relation: Relation) -> bigquery.TableReference:
    return bigquery.DatasetReference(relation.database, relation.schema).table(relation.name)


def _as_json_lines(rows: Sequence[Mapping[str, Any]]) -> IO[bytes]:
    # JSON has no number for an infinity, and BigQuery reads any number from text.
    texts = ({name: str(v) if isinstance(v, float) else v for name, v in row.items()} for row in rows)
    return io.BytesIO("".join(json.dumps(row, default=str) + "\n" for row in texts).encode())
