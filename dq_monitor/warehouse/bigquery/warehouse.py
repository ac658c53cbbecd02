"""Reads and writes BigQuery's tables."""

import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import IO
from uuid import uuid4
from zoneinfo import ZoneInfo

from google.api_core.exceptions import PreconditionFailed
from google.cloud.bigquery import (
    Dataset,
    DatasetReference,
    SchemaField,
    Table,
    TableReference,
    TimePartitioning,
)

from dq_monitor.common.errors import ConfigError, RunError, listed
from dq_monitor.warehouse.base import OWNERSHIP_LABEL, Records, Row, Warehouse
from dq_monitor.warehouse.bigquery.api import BigQueryApi, read_rows
from dq_monitor.warehouse.bigquery.inserts import InsertQueue
from dq_monitor.warehouse.bigquery.local_sort import sort_locally
from dq_monitor.warehouse.bigquery.staging_area import BigQueryStagingArea
from dq_monitor.warehouse.bigquery.target import BIGQUERY
from dq_monitor.warehouse.concurrency import side_by_side
from dq_monitor.warehouse.dialect import Relation
from dq_monitor.warehouse.lease import LeaseHolder, holding_lease, other_holder
from dq_monitor.warehouse.target import Target

_LABELLED = f"options (labels = {list(OWNERSHIP_LABEL.items())})"
# A scratch table holds failing rows, which a killed run must not leave behind.
_SCRATCH_HOURS = 12
_EXPIRING = (
    f"options (expiration_timestamp = timestamp_add(current_timestamp(), interval {_SCRATCH_HOURS} hour))"
)
# A dropped table can be restored for a week, or for this long if its dataset says so.
_LEAST_TIME_TRAVEL_HOURS = 48
_table = BIGQUERY.table


class BigQueryWarehouse(Warehouse):
    def __init__(self, target: Target, time_zone: ZoneInfo, *, read_only: bool = False) -> None:
        super().__init__(target, time_zone, read_only=read_only)
        self._api = BigQueryApi(target, time_zone)
        self._client, self.max_bytes = self._api.client, self._api.max_bytes
        self.threads = self._api.threads
        # These save requests: the datasets that are known to exist, and the tables that were appended to.
        self._datasets: set[DatasetReference] = set()
        self._appended: dict[Relation, Table] = {}
        self._inserts: dict[tuple[object, ...], InsertQueue] = {}

    def stream(self, sql: str) -> tuple[list[str], Iterator[Row]]:
        if self._read_only and self._api.dry_run(sql).statement_type != "SELECT":
            raise ConfigError("Only a single query can be run here, and nothing that writes.")
        result = self._api.query(sql, self.labels)
        return [field.name for field in result.schema], read_rows(result)

    def rows(self, sql: str) -> list[Row]:
        """Only `stream` is given a user's statement, so this spares the dry run."""
        return list(read_rows(self._api.query(sql, self.labels)))

    def stream_sorted(self, sql: str, keys: int) -> Iterator[Row]:
        return sort_locally(self.stream(sql)[1], keys)

    def first_rows(self, relation: Relation, count: int) -> Iterator[Row]:
        """A query is billed for the whole table whatever its limit, and listing a table's rows is free."""
        if (table := self._get(relation)).table_type != "TABLE":
            return super().first_rows(relation, count)
        return read_rows(self._api.call(self._api.client.list_rows, table, max_results=count))

    def execute(self, sql: str) -> None:
        self._api.query(sql, self.labels)

    def bytes_read(self, sql: str) -> int:
        return self._api.dry_run(sql).total_bytes_processed or 0

    @contextmanager
    def scratch(self, sql: str) -> Iterator[Relation]:
        relation = self.target.own_relation(self.target.scratch_schema, f"pass_{uuid4().hex}")
        if self._read_only:
            # Counting reads it only once, so a check needs no right to write.
            yield replace(relation, query=sql)
            return
        self._create_dataset(relation)
        self.execute(f"create table {_table(relation)} {_EXPIRING} as\n{sql}")
        with self._dropping(relation):
            yield relation

    @contextmanager
    def uploaded(
        self, beside: Relation, fields: list[SchemaField], json_lines: IO[bytes]
    ) -> Iterator[Relation]:
        """Keeps rows while the block runs. They are not masked, so they stay in their own table's dataset."""
        relation = replace(beside, name=f"{beside.name}_{uuid4().hex}")
        table = Table(_reference(relation), fields)
        table.expires = datetime.now(UTC) + timedelta(hours=_SCRATCH_HOURS)
        self._create(relation, table)
        with self._dropping(relation):
            self._api.load(json_lines, table, self.labels, "WRITE_APPEND")
            yield relation

    @contextmanager
    def _dropping(self, scratch: Relation) -> Iterator[None]:
        try:
            yield
        finally:
            # If this fails, the table expires.
            with suppress(RunError):
                self.drop(scratch)

    def columns(self, relation: Relation) -> dict[str, str]:
        # A view's stored schema is that of the day when it was made, so a dry run is asked instead.
        if relation.query or (table := self._get(relation)).table_type == "VIEW":
            fields = self._api.dry_run(f"select * from {_table(relation)}").schema
        else:
            fields = table.schema
        return {field.name: _type_name(field) for field in fields or []}

    def ownership(self, relations: Sequence[Relation]) -> dict[Relation, bool]:
        found = self._find_all(relations)
        return {one: OWNERSHIP_LABEL.items() <= table.labels.items() for one, table in found.items()}

    def create(self, relation: Relation, columns: Mapping[str, type], by_day: str | None = None) -> None:
        table = Table(_reference(relation), _fields(columns))
        if by_day:
            table.time_partitioning = TimePartitioning(field=by_day)
            table.clustering_fields = [next(iter(columns))]
        self._create(relation, table)

    def create_from(self, relation: Relation, sql: str, by_day: str = "", first_column: str = "") -> None:
        old = self._find(relation)
        names = self.columns(replace(relation, query=sql))
        if old and set(names) == {field.name for field in old.schema}:
            # This replaces every row at once, and unlike a new table keeps the protection.
            columns = ", ".join(map(BIGQUERY.quote, names))
            self.execute(
                f"merge into {_table(relation)} using (\n{sql}\n) as dq_new on false\n"
                "when not matched by source then delete\n"
                f"when not matched then insert ({columns}) values ({columns})"
            )
            return
        if old:
            self._refuse_if_protected(relation, old, "has to be converted to a newer format")
        layout = by_day and f"partition by {by_day} cluster by {first_column}"
        self.execute(f"create or replace table {_table(relation)} {layout} {_LABELLED} as\n{sql}")
        self._appended.pop(relation, None)

    def append(self, relation: Relation, rows: Records) -> None:
        if rows:
            self._appended[relation] = table = self._appended.get(relation) or self._get(relation)
            self._api.load(_as_json_lines(rows), table, self.labels, "WRITE_APPEND")

    def insert(self, relation: Relation, columns: Sequence[str], select: str) -> None:
        queue = InsertQueue(partial(super().insert, relation, columns))
        self._inserts.setdefault((relation, *columns), queue).add(select)

    def rewrite(self, relation: Relation, columns: Mapping[str, type], rows: Records) -> None:
        self.overwrite(relation, _fields(columns), _as_json_lines(rows))

    def overwrite(self, relation: Relation, fields: list[SchemaField], json_lines: IO[bytes]) -> None:
        """Replaces a table's rows and columns at once, with a load job. Its labels and protection stay."""
        table, old = Table(_reference(relation), fields), self._find(relation)
        if not old:
            self._create(relation, table)
            old = table
        new_types, disposition = {field.name: _type_name(field) for field in fields}, "WRITE_TRUNCATE_DATA"
        if changed := [field.name for field in old.schema if new_types.get(field.name) != _type_name(field)]:
            self._refuse_if_protected(
                relation, old, f"would lose {listed(changed)}, or get another type there"
            )
            disposition = "WRITE_TRUNCATE"
        else:
            stored = {field.name for field in old.schema}
            table.schema = [*old.schema, *(field for field in fields if field.name not in stored)]
        self._api.load(json_lines, table, self.labels, disposition)

    def clear(self, relation: Relation) -> None:
        """Dropping the table would take its protection along, and the next rows would have none."""
        if (table := self._find(relation)) and table.num_rows != 0:
            self.execute(f"truncate table {_table(relation)}")

    def _refuse_if_protected(self, relation: Relation, table: Table, change: str) -> None:
        """Raises if a table has what BigQuery takes away when its columns are replaced."""
        if any(field.policy_tags and field.policy_tags.names for field in table.schema):
            protection = "policy tags"
        elif self._api.reads_through_row_policy(f"select count(*) from {_table(relation)}"):
            protection = "row access policies"
        else:
            return
        raise RunError(
            f"{relation} {change}. BigQuery would remove its {protection} for that, so the table is kept. "
            "Change its columns yourself with `alter table`, or take the protection off for one run and "
            "then put it back."
        )

    def define_view(self, relation: Relation, sql: str) -> None:
        self._create_dataset(relation)
        self.execute(f"create or replace view {_table(relation)} {_LABELLED} as\n{sql}")

    def view_definitions(self, relations: Sequence[Relation]) -> dict[Relation, str]:
        return {one: table.view_query for one, table in self._find_all(relations).items() if table.view_query}

    def move(self, relation: Relation, name: str) -> None:
        old, new = self._get(relation), Table(_reference(replace(relation, name=name)))
        if old.table_type == "VIEW":
            # A view cannot be renamed.
            new.view_query, new.view_use_legacy_sql = old.view_query, old.view_use_legacy_sql
            self._api.call(self._client.create_table, new)
            self.drop(relation)
        else:
            self.execute(f"alter table {_table(relation)} rename to {BIGQUERY.quote(name)}")

    def drop(self, relation: Relation) -> None:
        self._api.try_call(self._client.delete_table, _reference(relation))

    def drop_schema(self, schema: str) -> None:
        dataset = DatasetReference(self.database, schema)
        self._api.try_call(partial(self._client.delete_dataset, delete_contents=True), dataset)

    @contextmanager
    def staging_area(self, folder: Path, database: str) -> Iterator[BigQueryStagingArea]:
        staging = BigQueryStagingArea(self, folder, database)
        with closing(staging.duckdb):
            yield staging

    def check_schema(self, database: str, schema: str) -> None:
        place, wanted = f"{database}.{schema}", self._client.location
        if not (dataset := self._api.try_call(self._client.get_dataset, place)):
            raise RunError(
                f"The dataset {place} does not exist. Create it{f' in {wanted}' if wanted else ''}, "
                "as the Terraform module does, or let the first run do so with roles/bigquery.user."
            )
        if wanted and dataset.location.lower() != wanted.lower():
            raise RunError(
                f"The dataset {place} is in {dataset.location}, and the target's location is {wanted}. "
                "One query cannot read both: correct `location` in profiles.yml."
            )
        # A dry run needs the statement's rights, and creates nothing.
        trial = Relation(database, schema, f"dq_doctor_{uuid4().hex}")
        self._api.dry_run(f"create table {_table(trial)} as select 1 as one")

    def lease(self, relation: Relation, me: LeaseHolder) -> AbstractContextManager[None]:
        if not self._find(relation):
            self.create(relation, {"unused": str})
        return holding_lease(partial(self._update_note, relation), me)

    def lease_holder(self, relation: Relation, me: LeaseHolder) -> str | None:
        table = self._find(relation)
        return other_holder(table.description, me) if table else None

    def _update_note(self, lease: Relation, change: Callable[[str | None], str | None]) -> bool:
        """The note is the description of an empty table, whose ETag settles a race."""
        if not (table := self._find(lease)):
            raise RunError(
                "The table that holds the run's lock has been deleted. Finish the run with `dq run --resume`."
            )
        table.description = change(table.description)
        updated = self._api.try_call(
            self._client.update_table, table, ["description"], error=PreconditionFailed
        )
        return bool(updated)

    def _get(self, relation: Relation) -> Table:
        return self._api.call(self._client.get_table, _reference(relation))

    def _find(self, relation: Relation) -> Table | None:
        return self._api.try_call(self._client.get_table, _reference(relation))

    def _find_all(self, relations: Sequence[Relation]) -> dict[Relation, Table]:
        found = zip(relations, side_by_side(self, self._find, relations), strict=True)
        return {relation: table for relation, table in found if table}

    def _create(self, relation: Relation, table: Table) -> None:
        self._create_dataset(relation)
        table.labels = dict(OWNERSHIP_LABEL)
        self._api.call(self._client.create_table, table, exists_ok=True)

    def _create_dataset(self, relation: Relation) -> None:
        dataset = DatasetReference(relation.database, relation.schema)
        # It looks first, since a service account may use datasets that it could not create.
        if dataset not in self._datasets and not self._api.try_call(self._client.get_dataset, dataset):
            new = Dataset(dataset)
            if relation.schema == self.target.schema_prefix + self.target.scratch_schema:
                new.max_time_travel_hours = _LEAST_TIME_TRAVEL_HOURS
            self._api.call(self._client.create_dataset, new, exists_ok=True)
        self._datasets.add(dataset)


def _reference(relation: Relation) -> TableReference:
    return DatasetReference(relation.database, relation.schema).table(relation.name)


def _fields(columns: Mapping[str, type]) -> list[SchemaField]:
    return [SchemaField(name, BIGQUERY.types[kind]) for name, kind in columns.items()]


def _type_name(field: SchemaField) -> str:
    """Returns a column's type as dbt names it, such as ARRAY<INT64>."""
    name = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOL": "BOOLEAN"}.get(field.field_type, field.field_type)
    if field.fields:
        name = f"STRUCT<{', '.join(f'`{member.name}` {_type_name(member)}' for member in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


def _as_json_lines(rows: Records) -> IO[bytes]:
    # JSON has no number for an infinity, and BigQuery reads any number from text.
    texts = ({name: str(v) if isinstance(v, float) else v for name, v in row.items()} for row in rows)
    return io.BytesIO("".join(json.dumps(row, default=str) + "\n" for row in texts).encode())
