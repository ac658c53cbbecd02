"""dq trace: what standardization did to a table when it was last built."""

from dataclasses import dataclass
from typing import Any

from dq_monitor.cleaning import marked_since
from dq_monitor.common.errors import ConfigError, suggest
from dq_monitor.history import History, Release, Standardization
from dq_monitor.history.lock import reading
from dq_monitor.privacy.policy import error_text
from dq_monitor.project import Project, Table
from dq_monitor.warehouse import QueryError, Warehouse

_MOST_FOR_REVIEW, _MOST_CELLS = 30, 10_000

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Trace:
    columns: list[Standardization]
    for_review: Rows
    # Its first row is the header.
    record: Rows
    notes: list[str]


def trace_table(project: Project, name: str, record: str | None) -> Trace:
    table = _find(project, name)
    chain = [one for one in reversed(project.lineage([table.id])) if one.standardizes]
    with reading(project) as warehouse:
        history = History(warehouse)
        built = {
            one.id: history.latest(Standardization, one.name, "built_at") if history.exists() else []
            for one in chain
        }
        if not (chain := [one for one in chain if built[one.id]]):
            raise ConfigError(f"{table.name} has not been built yet. Build it with `dq run`.")
        notes = [
            f"{table.name} is held back. {release.hold_reason} So the gold values here are what it would get."
            for release in history.latest(Release, table.name, "decided_at")
            if release.status == "held"
        ]
        columns = [column for one in chain for column in built[one.id]]
        doubtful = [one for one in chain if any(column.values_for_review for column in built[one.id])]
        marked = {name for one in chain for name in marked_since(built[one.id], one, project)}
        # Masking those cells would not do, as the record's key or another column may be made from them.
        if marked and record is not None:
            raise ConfigError(
                f"{table.name} was built before {', '.join(sorted(marked))} became sensitive. "
                "Its records can be traced once `dq run` has built it again."
            )
        try:
            return Trace(
                sorted(columns, key=lambda column: column.column_position),
                [row for one in doubtful for row in _for_review(one, built[one.id], marked, warehouse)],
                [] if record is None else _cells(chain[-1], record, warehouse),
                notes,
            )
        except QueryError as error:
            raise ConfigError(
                f"{table.name} has changed since dq built it: {error_text(error, is_sensitive=True)}"
            ) from None


def _find(project: Project, name: str) -> Table:
    tables = {table.name.lower(): table for table in project.tables.values() if table.standardizes}
    for candidate in (name, f"{name}_gold", f"{name}_silver"):
        if candidate.lower() in tables:
            return tables[candidate.lower()]
    hint = suggest(name, tables) if tables else "Write one with `dq add --standardize`."
    raise ConfigError(f"There is no silver or gold table {name}. {hint}")


def _for_review(table: Table, columns: list[Standardization], marked: set[str], warehouse: Warehouse) -> Rows:
    assert table.matches
    clear = {column.column_name for column in columns if not column.is_masked} - marked
    shown = ", ".join(map(warehouse.dialect.literal, sorted(clear))) or "null"
    return warehouse.rows(
        "select column_name, value, row_count, candidate, confidence "
        f"from {warehouse.dialect.table(table.matches)} "
        f"where verdict = 'review' and column_name in ({shown}) "
        f"order by row_count desc, column_name, value limit {_MOST_FOR_REVIEW}"
    )


def _cells(table: Table, record: str, warehouse: Warehouse) -> Rows:
    assert table.validation
    view, dialect = warehouse.dialect.table(table.validation), warehouse.dialect
    layers = [name for name in warehouse.columns(table.validation) if name in ("bronze", "silver", "gold")]
    cells = warehouse.rows(
        f"select column_name, {', '.join(layers)} from {view} where record = {dialect.literal(record)} "
        f"order by row_id, column_position limit {_MOST_CELLS}"
    )
    if not cells:
        examples = [f" One is '{key}'." for (key,) in warehouse.rows(f"select record from {view} limit 1")]
        raise ConfigError(f"{table.name} has no record '{record}'.{''.join(examples)}")
    return [("Column", *map(str.capitalize, layers)), *cells]
