"""Incremental loads: a feed sends only the rows that changed, and the rest are kept."""

import hashlib
from collections.abc import Collection
from datetime import date, datetime, timedelta

from dq_monitor.common.errors import RunError
from dq_monitor.ingest.draft import Draft
from dq_monitor.project import Table
from dq_monitor.project.feeds import Feed
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import DUCKDB, Dialect, StagingArea, Warehouse

# A row may change behind a load that is under way, and a system's clock may be in another zone.
_OVERLAP = timedelta(days=1)


def digest_of_declaration(table: Table) -> str:
    """Kept rows must have been fetched and typed just as the new ones are."""
    feeds = [
        extract.model_dump(
            include={"url", "sap_client", "source_system", "select", "filter", "time_slices", "changed_on"}
        )
        for extract in table.meta.ingest
    ]
    empty_values = {name: table.column_meta(name).empty_values for name in ("", *table.columns)}
    declared = [feeds, table.column_types, table.record_key, empty_values]
    return hashlib.sha256(repr(declared).encode()).hexdigest()[:16]


def changed_since(table: Table, feed: Feed, warehouse: Warehouse) -> date | datetime | None:
    """None if all rows must be fetched. A date in the future is a defect, and must not hide later changes."""
    assert table.relation and feed.changed_on
    dialect = warehouse.dialect
    column = dialect.quote(feed.changed_on)
    [(newest,)] = warehouse.rows(
        f"select max({column}) from {dialect.table(table.relation)} "
        f"where {_is_from([feed.source_system], dialect)} "
        f"and {dialect.as_instant(column)} <= current_timestamp"
    )
    return newest - _OVERLAP if newest else None


def keep_unchanged_rows(
    table: Table, draft: Draft, systems: Collection[str | None], warehouse: Warehouse, staging: StagingArea
) -> None:
    """With their rejects, since a bad cell stays bad until its row is sent again."""
    assert table.relation and table.rejects
    staging.borrow(table.relation, like=draft.relation)
    old, duckdb = DUCKDB.table(table.relation), staging.duckdb
    same_key = " and ".join(
        f"old.{c} is not distinct from new.{c}" for c in map(DUCKDB.quote, table.record_key)
    )
    kept = (
        f"from (from {old} where {_is_from(systems)}) as old anti join {draft.rows_sql} as new on {same_key}"
    )
    if warehouse.ownership([table.rejects]):
        staging.borrow(table.rejects, like=draft.rejects)
        duckdb.execute(
            f"insert into {draft.rejects_sql} by name "
            f"from {DUCKDB.table(table.rejects)} where record in (select {draft.record} {kept})"
        )
    for name, kind in duckdb.columns(table.relation).items():
        duckdb.execute(f"alter table {draft.rows_sql} add column if not exists {DUCKDB.quote(name)} {kind}")
    duckdb.execute(f"insert into {draft.rows_sql} by name select old.* {kept}")


def check_key(table: Table, draft: Draft, systems: Collection[str | None], duckdb: Warehouse) -> None:
    """A change to one of two rows with the same key would remove the other."""
    key = ", ".join(map(DUCKDB.quote, table.record_key))
    repeated = f"select 1 from {draft.rows_sql} where {_is_from(systems)} group by {key} having count(*) > 1"
    if duckdb.rows(f"{repeated} limit 1"):
        raise RunError(
            "Some rows have the same row_key, so changes cannot be merged. Extend it, or remove `changed_on`."
        )


def _is_from(systems: Collection[str | None], dialect: Dialect = DUCKDB) -> str:
    named = [dialect.literal(system) for system in systems if system]
    return f"{SOURCE_SYSTEM} in ({', '.join(named)})" if named else "true"
