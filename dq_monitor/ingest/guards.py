"""What keeps a wrong extract from replacing a good table."""

from collections.abc import Callable, Iterable

from dq_monitor.common.errors import RunError, listed, plural
from dq_monitor.history import Load, TableSize
from dq_monitor.history.table_sizes import Sizes
from dq_monitor.ingest.draft import Arrival
from dq_monitor.project import Table
from dq_monitor.project.nodes import SOURCE_SYSTEM
from dq_monitor.warehouse import Dialect, Relation, Warehouse


def check_columns(table: Table, arrival: Arrival) -> None:
    names, system = list(arrival.part.columns), arrival.extract.source_system
    present = {name.lower() for name in names}
    if system and SOURCE_SYSTEM in present:
        raise RunError(
            f"{arrival.origin} has its own column {SOURCE_SYSTEM}. Remove that key from its `ingest`."
        )
    present |= {SOURCE_SYSTEM} if system else set()
    if not names:
        # JSON Lines and OData name their columns only in their rows.
        if not table.columns or arrival.part.rows:
            raise RunError(f"{arrival.origin} has no columns.")
        return
    missing = [name for name in table.columns if name.lower() not in present]
    misread = _sign_of_misreading(arrival) if len(missing) == len(table.columns) else None
    if missing:
        raise RunError(
            f"{arrival.origin} lacks the declared column{'s' if missing[1:] else ''} {listed(missing)}. "
            + (misread or "Correct the extract, or the source's `columns`.")
        )
    if misread:
        raise RunError(f"{arrival.origin} does not read as a table. {misread}")


class Shrunk(RunError):
    """The extract has lost more rows than can be believed."""


def sign_of_loss(last: Load | None, file_count: int, *, ends_with_line_break: bool) -> str | None:
    """What makes even a small loss of rows suspect."""
    # Many programs never end the last line, so only a change of habit is a sign.
    if last and last.ends_with_line_break and not ends_with_line_break:
        return "stops in the middle of a line"
    if last and file_count < (last.file_count or 0):
        return f"comes in {plural(file_count, 'file')} instead of {last.file_count}"
    return None


def check_sizes(
    table: Table, sizes: list[TableSize], before: Callable[[str | None], Sizes], sign_of_loss: str | None
) -> None:
    """One system's empty extract must not hide behind another's full one."""
    for size in sizes:
        now, earlier = size.row_count, before(size.source_system)
        sign = f" and {sign_of_loss}" if sign_of_loss and now < earlier.last else ""
        if sign or earlier.doubts(now, table.meta.max_shrink, is_load=True):
            extract = f"The extract from {size.source_system}" if size.source_system else "The extract"
            state = f"has {plural(now, 'row')}" if now else "is empty"
            raise Shrunk(
                f"{extract} {state}{sign}, "
                f"and the table has {earlier.last:,}, so the table is kept. "
                f"If the extract is right, add `--accept-shrink {table.full_name}`."
            )


def count_rows(table: Table, relation: Relation, warehouse: Warehouse) -> list[TableSize]:
    """Those of each source system, and then all."""
    source = f"from {warehouse.dialect.table(relation)}"
    systems = dict.fromkeys(filter(None, (extract.source_system for extract in table.meta.ingest)))
    counts: dict[str | None, int] = dict(
        warehouse.rows(f"select {SOURCE_SYSTEM if systems else 'null'}, count(*) {source} group by 1")
    )
    return [
        *(TableSize(table.id, system, counts.get(system, 0)) for system in systems),
        TableSize(table.id, None, sum(counts.values())),
    ]


def describe_drift(
    table: Table, old: Iterable[str] | None, new: Iterable[str], dialect: Dialect
) -> list[str]:
    """Against the last load, or at the first against the declared columns, if there are any."""
    declared, now = (list(map(dialect.column_name, names)) for names in (table.columns, new))
    before = list(old or declared or now)
    known = {name.lower() for name in (*before, *declared, SOURCE_SYSTEM)}
    added = [name for name in now if name.lower() not in known]
    gone = [name for name in before if name.lower() not in map(str.lower, now)]
    return [
        *([f"{table.full_name} has new columns, which were loaded: {listed(added)}."] if added else []),
        *([f"{table.full_name} no longer has these undeclared columns: {listed(gone)}."] if gone else []),
    ]


def _sign_of_misreading(arrival: Arrival) -> str | None:
    names, extract = list(arrival.part.columns), arrival.extract
    if extract.file_format == "csv" and not extract.separator and len(names) == 1:
        for separator in (";", "\t", "|"):
            if separator in names[0]:
                return f"Its one column name holds {separator!r}. Set `separator` under `ingest`."
    unnamed = sum(name.startswith("column_") for name in names)
    if "header_row" not in extract.model_fields_set and unnamed * 2 > len(names):
        return "Its first row names few of its columns. Set `header_row` under `ingest`."
    return None
