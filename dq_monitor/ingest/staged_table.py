"""The typed copy of a source table that a load builds on DuckDB, whatever the target warehouse is."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from more_itertools import chunked

from dq_monitor.common.errors import RunError, listed
from dq_monitor.history.records import TableSize
from dq_monitor.ingest import casts
from dq_monitor.ingest.raw_table import RawTable, distinct_names
from dq_monitor.project import Table
from dq_monitor.project.ingest_declarations import TEXT
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import DUCKDB, Dialect, Sql, StagingArea, Warehouse

_quote, _literal = DUCKDB.quote, DUCKDB.literal

_REJECT_COLUMNS = {
    "file": "text",
    "line": "bigint",
    "record": "text",
    "column_name": "text",
    "raw_text": "text",
    "problem": "text",
}
_LEFT_OUT_COLUMNS = "file text, line bigint, raw_text text, kind text"
FILES_PER_QUERY = 50


class StagedTable:
    """A source table's new rows and rejects, which replace the old ones only when all of them are there.

    Use it inside a transaction, which leaves nothing of it behind if the load fails.
    """

    def __init__(
        self, table: Table, raws: Sequence[RawTable], staging: StagingArea, warehouse: Warehouse
    ) -> None:
        assert table.relation and table.rejects
        self._table, self._staging, self._duckdb, self._warehouse = table, staging, staging.duckdb, warehouse
        self._target_rejects = table.rejects
        self.relation = replace(table.relation, name=f"{table.relation.name}__dq_staged")
        self._rejects = replace(table.relation, name=f"{table.relation.name}__dq_staged_rejects")
        self._left_out = replace(table.relation, name=f"{table.relation.name}__dq_staged_left_out")
        self._rows_sql, self._rejects_sql = DUCKDB.table(self.relation), DUCKDB.table(self._rejects)
        found = _types_in_files(table, raws)
        # A column is cast from text if it has a declared type, or if its files have different types.
        self._casts = {name: casts.common_type(kinds) for name, kinds in found.items() if len(kinds) != 1}
        self._casts |= table.column_types
        self._types = {name: str(self._casts.get(name) or min(kinds)) for name, kinds in found.items()}
        self._names = {name.lower(): name for name in self._types}
        if missing := [name for name in table.record_key if name.lower() not in self._names]:
            raise RunError(
                f"row_key names the column {missing[0]}, which the extract does not have. Correct the "
                "source table's `row_key`."
            )
        self._record_id = DUCKDB.record_id([DUCKDB.as_text(_quote(c)) for c in table.record_key]) or "null"
        # This column holds a row's bad cells until they are moved out, so that each cell is cast only once.
        self._bad_cells = _quote(distinct_names([*self._types, "dq_bad_cells"])[-1])

        columns = "".join(f"{_quote(name)} {kind}, " for name, kind in self._types.items())
        self._duckdb.execute(
            f"create schema if not exists {_quote(self.relation.database)}.{_quote(self.relation.schema)};"
            f"create table {self._rows_sql} ({columns}{self._bad_cells} text);"
            f"create table {self._rejects_sql} ({', '.join(map(' '.join, _REJECT_COLUMNS.items()))});"
            f"create table {DUCKDB.table(self._left_out)} ({_LEFT_OUT_COLUMNS})"
        )
        # Planning the casts takes longer than a small file's rows, so files that are alike share a query.
        for _, alike in groupby(raws, lambda raw: (raw.extract, raw.columns, raw.native_types)):
            for batch in chunked(alike, FILES_PER_QUERY):
                self._insert(batch)
        for raw in raws:
            self._insert_other_lines(raw)
        self.cells_rejected = self._move_bad_cells()

    def count_rows(self, kept: Mapping[str | None, int]) -> list[TableSize]:
        """Counts the rows of each source system, and then of the whole table, with those that are `kept`."""
        systems = dict.fromkeys(filter(None, (entry.source_system for entry in self._table.meta.ingest)))
        query = f"select {SOURCE_SYSTEM if systems else 'null'}, count(*) from {self._rows_sql} group by 1"
        counts = Counter(dict(self._duckdb.rows(query))) + Counter(kept)
        sizes = [TableSize(self._table.id, system, counts.get(system, 0)) for system in systems]
        return [*sizes, TableSize(self._table.id, None, sum(counts.values()))]

    def check_key_is_unique(self, systems: Collection[str | None]) -> None:
        """Refuses a repeated key in an incremental feed, where a change to one row would remove its twin."""
        key = ", ".join(map(_quote, self._table.record_key))
        rows = f"{self._rows_sql} where {is_from_systems(systems)}"
        if self._duckdb.rows(f"select 1 from {rows} group by {key} having count(*) > 1 limit 1"):
            raise RunError(
                "Some rows have the same row_key, so changes cannot be merged. Add columns to `row_key` "
                "until it is unique, or remove `changed_on`."
            )

    def keep_rejects(self, origins: Collection[str]) -> None:
        """Adds the rejected cells of the rows that these incremental feeds did not send again."""
        if self._warehouse.ownership([self._target_rejects]):
            self._staging.borrow(self._target_rejects, like=self._rejects)
            self._duckdb.execute(
                f"insert into {self._rejects_sql} by name from {DUCKDB.table(self._target_rejects)} "
                f"where file in ({', '.join(map(_literal, origins))}) and record is not null "
                f"and record not in (select {self._record_id} from {self._rows_sql})"
            )

    def publish_rejects(self) -> None:
        """Replaces the rejects. Do so before the table, so that a load cut off in between is redone."""
        for target, staged in ((self._target_rejects, self._rejects), (self._table.left_out, self._left_out)):
            assert target
            if self._duckdb.rows(f"select 1 from {DUCKDB.table(staged)} limit 1"):
                self._staging.deliver(target, staged)
            else:
                self._duckdb.drop(staged)
                self._warehouse.clear(target)

    def _insert(self, raws: Sequence[RawTable]) -> None:
        [(loaded,)] = self._duckdb.rows(f"insert into {self._rows_sql} by name {self._typed_rows(raws)}")
        if loaded != (rows := sum(raw.rows for raw in raws)):
            origins = listed([raw.origin for raw in raws])
            raise RunError(f"Of the {rows:,} rows of {origins}, {loaded:,} arrived. Try again.")

    def _insert_other_lines(self, raw: RawTable) -> None:
        rejects = f"{self._rejects_sql} (file, line, raw_text, problem)"
        for lines, table in ((raw.bad_lines, rejects), (raw.left_out, DUCKDB.table(self._left_out))):
            if lines.rows:
                self._duckdb.execute(
                    f"insert into {table} select {_literal(raw.origin)}, * from ({lines.select(2)})"
                )

    def _typed_rows(self, raws: Sequence[RawTable]) -> str:
        """Builds the query that turns empty cells into NULL, casts the others, and lists those that fail."""
        raw, outputs, rejects = raws[0], [], {}
        texts, values, read = ["file", "line"], ["*"], ", ".join(["line", *raw.columns.values()])
        files = (f"select {_literal(one.origin)} as file, {read} from ({one.select})" for one in raws)
        if raw.extract.source_system:
            outputs.append(f"{_literal(raw.extract.source_system)} as {SOURCE_SYSTEM}")
        for written, cell in raw.columns.items():
            name = self._names[written.lower()]
            kind, native_type = self._casts.get(name, TEXT), raw.native_types.get(written, "")
            if casts.holds(kind, native_type) and not self._table.column_meta(name).empty_values:
                texts.append(cell)
                outputs.append(f"{cell} as {_quote(name)}")
                continue
            texts.append(f"{self._cell_text(raw, written, name)} as {cell}")
            outputs.append(f"{cell}{'' if kind == TEXT else '_typed'} as {_quote(name)}")
            if kind != TEXT:
                values.append(f"{casts.cast(cell, kind, raw.extract)} as {cell}_typed")
                rejects[f"({cell} is not null and {cell}_typed is null)"] = (
                    f"{{file: file, line: line, column_name: {_literal(name)}, "
                    f"raw_text: {cell}, problem: {_literal(casts.describe_failure(kind, raw.extract))}}}"
                )
        if rejects:
            cells = ", ".join(f"case when {is_bad} then {reject} end" for is_bad, reject in rejects.items())
            outputs.append(f"case when {' or '.join(rejects)} then to_json([{cells}]) end {self._bad_cells}")
        # A feed with no rows has no columns either.
        return (
            f"select {', '.join(outputs or [f'null as {self._bad_cells}'])} "
            f"from (select {', '.join(values)} "
            f"from (select {', '.join(texts)} from ({' union all '.join(files)})))"
        )

    def _cell_text(self, raw: RawTable, written: str, name: str) -> str:
        """Returns SQL for a cell as text. A Parquet column with no declared type keeps its own."""
        cell, kind = raw.columns[written], self._casts.get(name)
        empty_values = self._table.column_meta(name).empty_values
        if native_type := raw.native_types.get(written):
            cell = casts.null_if_among(cell, empty_values, native_type)
            if not kind:
                return cell
            cell = f"cast({cell} as text)"
            if native_type.startswith(casts.FRACTIONAL_TYPES):
                cell = f"replace({cell}, '.', {_literal(raw.extract.decimal_mark)})"
        return casts.null_if_empty(cell, empty_values, kind or TEXT, trim=raw.extract.trim)

    def _move_bad_cells(self) -> int:
        structure = _literal(json.dumps([_REJECT_COLUMNS]))
        [(moved,)] = self._duckdb.rows(
            f"insert into {self._rejects_sql} by name select cell.* replace (record as record) from ("
            f"select {self._record_id} as record, unnest(from_json({self._bad_cells}, {structure})) as cell "
            f"from {self._rows_sql} where {self._bad_cells} is not null) where cell is not null"
        )
        self._duckdb.execute(f"alter table {self._rows_sql} drop column {self._bad_cells}")
        return int(moved)


def is_from_systems(
    systems: Collection[str | None], dialect: Dialect = DUCKDB, column: str = SOURCE_SYSTEM
) -> Sql:
    """Returns the condition that a row is from one of the source systems, or true if none has a name."""
    named = [dialect.literal(system) for system in systems if system]
    return Sql(f"{column} in ({', '.join(named)})" if named else "true")


def _types_in_files(table: Table, raws: Sequence[RawTable]) -> dict[str, set[str]]:
    """Returns each column's types. The columns are in the files' order, but spelt as they are declared."""
    spelling = {name.lower(): name for name in table.columns}
    native_types: dict[str, set[str]] = {SOURCE_SYSTEM: set()} if raws[0].extract.source_system else {}
    spelling |= {name: name for name in native_types}
    for raw in raws:
        for written in raw.columns:
            name = spelling.setdefault(written.lower(), written)
            native_types.setdefault(name, set()).add(raw.native_types.get(written, "text"))
    return native_types | {name: set() for name in spelling.values() if name not in native_types}
