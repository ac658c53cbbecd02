"""Stages a loaded table in a DuckDB on this machine, so that a file reads the same on every target."""

from collections.abc import Mapping
from pathlib import Path

from more_itertools import chunked

from dq_monitor.warehouse.base import StagingArea, Warehouse
from dq_monitor.warehouse.dialect import Relation, Sql
from dq_monitor.warehouse.duckdb import DUCKDB, open_local_duckdb

# DuckDB takes 9999-12-31 or 0001-01-01 once a time zone has moved them out of the calendar. BigQuery and
# Python do not, so each becomes the nearest value that they have.
_NEAREST_MOMENT = """
    case
        when $cell between timestamp '10000-01-01' and timestamp '10000-01-02' or $cell = timestamp 'infinity'
            then timestamp '9999-12-31 23:59:59.999999'
        when $cell between timestamp '0001-01-01' - interval 1 day and timestamp '0001-01-01'
            or $cell = timestamp '-infinity' then timestamp '0001-01-01'
        else $cell
    end"""
_BATCH_ROWS = 20_000


class LocalStagingArea(StagingArea):
    """An engine adds how it takes the file of a staged table's rows."""

    def __init__(self, warehouse: Warehouse, folder: Path, database: str) -> None:
        self._warehouse, self._rows_file = warehouse, folder / "rows"
        self.duckdb = open_local_duckdb(folder / "dq_staging.duckdb", warehouse.time_zone, database)
        # Under the database's name, a table has the same name here as there.
        self._attach = f"attach {DUCKDB.literal(str(folder / 'staged.duckdb'))} as {DUCKDB.quote(database)}"
        self.duckdb.execute(self._attach)

    def borrow(self, relation: Relation, like: Relation) -> None:
        self.duckdb.execute(f"create table {DUCKDB.table(relation)} as from {DUCKDB.table(like)} limit 0")
        names, rows = self._warehouse.stream(f"select * from {self._warehouse.dialect.table(relation)}")
        for batch in chunked(rows, _BATCH_ROWS):
            self.duckdb.append(relation, [dict(zip(names, row, strict=True)) for row in batch])

    def _write_file(self, staged: Relation, cells: Mapping[str, str], options: str) -> None:
        """Writes the file, with the SQL for each column by its name there."""
        outputs = ", ".join(f"{sql} as {DUCKDB.quote(name)}" for name, sql in cells.items())
        self.duckdb.execute(
            f"copy (select {outputs} from {DUCKDB.table(staged)}) "
            f"to {DUCKDB.literal(str(self._rows_file))} ({options})"
        )
        # Several tables may be waiting to be sent, and this frees the memory of each.
        self.duckdb.close()
        self.duckdb.execute(self._attach)


def nearest_moment(cell: Sql, *, is_instant: bool) -> Sql:
    """Returns a timestamp within the calendar and without a zone. An instant's is in UTC."""
    return DUCKDB.sql(_NEAREST_MOMENT, cell=Sql(f"timezone('UTC', {cell})") if is_instant else cell)
