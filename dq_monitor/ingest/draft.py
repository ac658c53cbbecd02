"""A table in the making. It takes the real one's place only when all of it is there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from dq_monitor.common.errors import RunError
from dq_monitor.ingest import notation
from dq_monitor.ingest.names import distinct_names
from dq_monitor.ingest.part import Part
from dq_monitor.project import Extract, Table
from dq_monitor.project.column_types import TEXT
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import DUCKDB, StagingArea, Warehouse

_quote, _literal = DUCKDB.quote, DUCKDB.literal

_REJECT_COLUMNS = {
    "file": "text",
    "line": "bigint",
    "record": "text",
    "column_name": "text",
    "raw_text": "text",
    "problem": "text",
}


@dataclass(frozen=True)
class Arrival:
    # The file or address, as rejects name it.
    origin: str
    # A feed has the default notation.
    extract: Extract
    part: Part


class Draft:
    """Use it inside a transaction, which leaves nothing of it behind if the load fails."""

    def __init__(self, table: Table, arrivals: Sequence[Arrival], staging: StagingArea) -> None:
        assert table.relation
        self._table, self._staging, self._duckdb = table, staging, staging.duckdb
        self.relation = replace(table.relation, name=f"{table.relation.name}__dq_draft")
        self.rejects = replace(table.relation, name=f"{table.relation.name}__dq_draft_rejects")
        self.types = _column_types(table, arrivals)
        # Holds a row's bad cells until they are moved out, so that each cell is read only once.
        self._bad_cells = _quote(distinct_names([*self.types, "dq_bad_cells"])[-1])
        if missing := [name for name in table.record_key if name.lower() not in map(str.lower, self.types)]:
            raise RunError(f"row_key names the column {missing[0]}, which the extract does not have.")

        self.rows_sql, self.rejects_sql = DUCKDB.table(self.relation), DUCKDB.table(self.rejects)
        columns = "".join(f"{_quote(name)} {kind}, " for name, kind in self.types.items())
        self._duckdb.execute(
            f"create schema if not exists {_quote(self.relation.database)}.{_quote(self.relation.schema)};"
            f"create table {self.rows_sql} ({columns}{self._bad_cells} text);"
            f"create table {self.rejects_sql} ({', '.join(map(' '.join, _REJECT_COLUMNS.items()))})"
        )
        for arrival in arrivals:
            self._add(arrival)
        self.cells_rejected = self._move_bad_cells()

    @property
    def record(self) -> str:
        """SQL for a row's key as one text."""
        return DUCKDB.record_id([DUCKDB.as_text(_quote(name)) for name in self._table.record_key]) or "null"

    def put_in_place(self, warehouse: Warehouse) -> None:
        """The rejects go first: without a transaction, an incremental load that is cut off here is redone."""
        assert self._table.relation and self._table.rejects
        if self._duckdb.rows(f"select 1 from {self.rejects_sql} limit 1"):
            self._staging.deliver(self._table.rejects, self.rejects)
        else:
            self._duckdb.drop(self.rejects)
            warehouse.drop(self._table.rejects)
        self._staging.deliver(self._table.relation, self.relation)

    def _add(self, arrival: Arrival) -> None:
        part = arrival.part
        [(loaded,)] = self._duckdb.rows(f"insert into {self.rows_sql} by name {self._select(arrival)}")
        if loaded != part.rows:
            raise RunError(f"{arrival.origin} has {part.rows:,} rows, but {loaded:,} arrived. Try again.")
        if part.select_bad_lines:
            self._duckdb.execute(
                f"insert into {self.rejects_sql} (file, line, raw_text, problem) "
                f"select {_literal(arrival.origin)}, * from ({part.select_bad_lines})"
            )

    def _select(self, arrival: Arrival) -> str:
        extract, names = arrival.extract, {name.lower(): name for name in self.types}
        notations = extract.number_format, extract.date_format
        cleaned, values, outputs, bad_cells = ["line"], ["*"], [], {}
        if extract.source_system:
            outputs.append(f"{_literal(extract.source_system)} as {SOURCE_SYSTEM}")
        for written, cell in arrival.part.columns.items():
            name = names[written.lower()]
            kind = self._table.column_types.get(name, TEXT)
            cleaned.append(f"{self._cleaned(arrival, written, name)} as {cell}")
            if kind == TEXT:
                outputs.append(f"{cell} as {_quote(name)}")
                continue
            values.append(f"{notation.typed(cell, kind, *notations)} as {cell}_typed")
            outputs.append(f"{cell}_typed as {_quote(name)}")
            bad_cells[f"({cell} is not null and {cell}_typed is null)"] = (
                f"{{file: {_literal(arrival.origin)}, line: line, column_name: {_literal(name)}, "
                f"raw_text: {cell}, problem: {_literal(notation.problem(kind, *notations))}}}"
            )
        if bad_cells:
            listed = ", ".join(
                f"case when {is_bad} then {reject} end" for is_bad, reject in bad_cells.items()
            )
            outputs.append(
                f"case when {' or '.join(bad_cells)} then to_json([{listed}]) end as {self._bad_cells}"
            )
        # A feed with no rows has no columns either.
        return (
            f"select {', '.join(outputs or [f'null as {self._bad_cells}'])} from (select {', '.join(values)} "
            f"from (select {', '.join(cleaned)} from ({arrival.part.select})))"
        )

    def _cleaned(self, arrival: Arrival, written: str, name: str) -> str:
        cell, kind = arrival.part.columns[written], self._table.column_types.get(name)
        if own_type := arrival.part.own_types.get(written):
            if not kind and self.types[name] == own_type:
                return cell
            cell = f"cast({cell} as text)"
            if own_type.startswith(("DECIMAL", "DOUBLE", "FLOAT")):
                cell = f"replace({cell}, '.', {_literal(arrival.extract.decimal_mark)})"
        empty_values = self._table.column_meta(name).empty_values
        return notation.cleaned(cell, (kind or TEXT).name, empty_values, trim=arrival.extract.trim)

    def _move_bad_cells(self) -> int:
        structure = _literal(str([_REJECT_COLUMNS]).replace("'", '"'))
        cells = (
            f"select {self.record} as record, unnest(from_json({self._bad_cells}, {structure})) as cell "
            f"from {self.rows_sql} where {self._bad_cells} is not null"
        )
        [(moved,)] = self._duckdb.rows(
            f"insert into {self.rejects_sql} by name "
            f"select cell.* replace (record as record) from ({cells}) where cell is not null"
        )
        self._duckdb.execute(f"alter table {self.rows_sql} drop column {self._bad_cells}")
        return int(moved)


def _column_types(table: Table, arrivals: Sequence[Arrival]) -> Mapping[str, str]:
    """The columns in the files' order, but spelt as they are declared."""
    spelling = {name.lower(): name for name in table.columns}
    own_types: dict[str, set[str]] = {SOURCE_SYSTEM: set()} if arrivals[0].extract.source_system else {}
    spelling |= {name: name for name in own_types}
    for arrival in arrivals:
        for written in arrival.part.columns:
            name = spelling.setdefault(written.lower(), written)
            own_types.setdefault(name, set()).add(arrival.part.own_types.get(written, "text"))
    own_types |= {name: set() for name in spelling.values() if name not in own_types}
    return {
        name: str(table.column_types.get(name) or (min(kinds) if len(kinds) == 1 else TEXT))
        for name, kinds in own_types.items()
    }
