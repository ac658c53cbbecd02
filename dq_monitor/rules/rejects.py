"""The rules about a load, which count the rows in its table of rejects."""

from dq_monitor.project import DataTest, Project, Table
from dq_monitor.project.column_sources import letters_of
from dq_monitor.project.load_tests import LOADED_WHOLE
from dq_monitor.rules.shapes import MASK, NO_ROWS, Assertion
from dq_monitor.warehouse import Warehouse


def rejects_shape(test: DataTest, project: Project, warehouse: Warehouse) -> Assertion:
    """A row with several bad cells fails once."""
    table, dialect = test.table, warehouse.dialect
    assert table and table.relation and table.rejects
    loaded = f"select count(*) from {dialect.table(table.relation)}"
    if not warehouse.ownership([table.rejects]):
        return Assertion(NO_ROWS, out_of=loaded)

    rejects, mask, plain = dialect.table(table.rejects), dialect.literal(MASK), plain_columns(table, project)
    raw_text, record = "raw_text", "record"
    if plain is not None:
        names = ", ".join(map(dialect.literal, plain or [""]))
        raw_text = f"case when column_name in ({names}) then raw_text else {mask} end"
        if not set(map(str.lower, table.meta.row_key)) <= {"source_system", *map(str.lower, plain)}:
            record = f"case when record is not null then {mask} end"
    cells = {"column_name": "column_name", "raw_text": raw_text, "problem": "problem"}
    joined = ", ".join(
        f"string_agg({sql}, ' | ' order by column_name) as {name}" for name, sql in cells.items()
    )
    only_lines = " where column_name is null" if test.kind == LOADED_WHOLE else ""
    return Assertion(
        f"select file, line, {record} as record, {joined}\n"
        f"from {rejects} as rejects{only_lines}\ngroup by file, line, rejects.record",
        out_of=f"select ({loaded}) + count(*) from {rejects} where column_name is null",
    )


def plain_columns(table: Table, project: Project) -> list[str] | None:
    """The columns whose raw text may be shown, or None if nothing is sensitive."""
    readers = [table, *(view for view in project.tables.values() if table.id in view.parents)]
    if not any(reader.has_sensitive_columns for reader in readers):
        return None
    # A view's mark on a column that it makes of several reaches none of them.
    marked = {letters_of(name) for one in readers for name in one.columns if one.column_meta(name).sensitive}
    sensitive = table.sensitive_columns | marked
    # One that a view has renamed could be any of them.
    if not sensitive <= set(map(letters_of, table.columns)) or any(one.meta.sensitive for one in readers):
        return []
    return [name for name in table.columns if letters_of(name) not in sensitive]
