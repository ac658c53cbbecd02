"""Merges the rows of an incremental load into their table, which never leaves the warehouse."""

from collections.abc import Collection

from dq_monitor.ingest.staged_table import is_from_systems
from dq_monitor.project import Table
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import Relation, Sql, Warehouse

_KEPT_ROWS = """
    select $system, count(*) from $table as stored
    where $is_incremental and $stored_id not in (select $changed_id from $changes as changed)
    group by 1"""
_MERGED = """
    select $kept from $table as stored
    where $is_incremental and $stored_id not in (select $changed_id from $changes as changed)
    union all
    select $values from $changes as changed"""
# The join is one equality, since with more conditions an engine may compare every pair of rows.
_MERGE = """
    merge into $table as stored using $changes as changed
    on (case when $is_incremental then $stored_id end) = $changed_id
    when matched then update set $updates
    when not matched then insert ($columns) values ($values)
    when not matched by source and not coalesce($is_incremental, false) then delete"""


class Merge:
    """`changes` has the changed rows of the incremental `systems`, and all rows of the table's other ones."""

    def __init__(
        self, table: Table, changes: Relation, systems: Collection[str | None], warehouse: Warehouse
    ) -> None:
        assert table.relation
        self._table, self._changed, self._warehouse = table.relation, warehouse.columns(changes), warehouse
        dialect, system = warehouse.dialect, Sql(f"stored.{SOURCE_SYSTEM}")
        types = {name.lower(): kind for name, kind in self._changed.items()}

        def id_in(side: str) -> Sql:
            """Unlike the key itself, its id is equal for two NULLs."""
            names = map(dialect.column_name, table.record_key)
            key = (dialect.as_scalar(f"{side}.{dialect.quote(name)}", types[name.lower()]) for name in names)
            return Sql(f"({dialect.record_id(list(map(dialect.as_text, key)))})")

        self._parts = {
            "table": table.relation,
            "changes": changes,
            "system": system
            if any(entry.source_system for entry in table.meta.ingest)
            else dialect.as_text("null"),
            "is_incremental": is_from_systems(systems, dialect, system),
            "stored_id": id_in("stored"),
            "changed_id": id_in("changed"),
        }

    def count_kept_rows(self) -> dict[str | None, int]:
        """Counts the rows that the merge will leave as they are, by source system."""
        return dict(self._warehouse.query(_KEPT_ROWS, **self._parts))

    def apply(self) -> None:
        """Adds any new columns, and then changes all rows or none."""
        warehouse, dialect = self._warehouse, self._warehouse.dialect
        stored = warehouse.columns(self._table)
        # A changed row is NULL in a column that its feed no longer has.
        values = {name.lower(): (dialect.quote(name), Sql("null")) for name in stored}
        kept, added = [dialect.quote(name) for name in stored], {}
        for name, kind in self._changed.items():
            column = dialect.quote(name)
            if name.lower() not in values:
                added[column] = kind
            values[name.lower()] = column, Sql(f"changed.{column}")
        parts = {**self._parts, "values": [value for _, value in values.values()]}
        if not warehouse.target.changes_rows_in_place:
            kept += [Sql(f"null as {column}") for column in added]
            return warehouse.create_from(self._table, dialect.sql(_MERGED, **parts, kept=kept))
        for column, kind in added.items():
            warehouse.execute(f"alter table {dialect.table(self._table)} add column {column} {kind}")
        updates = [Sql(f"{column} = {value}") for column, value in values.values()]
        columns = [column for column, _ in values.values()]
        return warehouse.execute(dialect.sql(_MERGE, **parts, updates=updates, columns=columns))
