"""Hides a column that was marked sensitive after its silver or gold table was built."""

from collections.abc import Iterable

from dq_monitor.cleaning.matches import mask_matches
from dq_monitor.history import History, Standardization
from dq_monitor.project import Project, Table


def marked_since(built: Iterable[Standardization], table: Table, project: Project) -> set[str]:
    """The columns that are sensitive now, and that this build left clear."""
    return {c.column_name for c in built if not c.is_masked and _is_sensitive(c.column_name, table, project)}


def mask_helper_tables(table: Table, project: Project, history: History) -> None:
    """Masks its __matches, and drops its __validation if that shows too much. A build writes both anew.

    Call it before `Project.treat_as_sensitive`, whose marks the build of a silver table does not have.
    """
    assert table.matches and table.validation
    warehouse, built = history.warehouse, history.latest(Standardization, table.name, "built_at")
    ours = warehouse.ownership([table.matches, table.validation])
    if ours.get(table.validation) and marked_since(built, table, project):
        warehouse.execute(f"drop view {warehouse.dialect.table(table.validation)}")
    if ours.get(table.matches):
        masked = {column.column_name for column in built if column.is_masked}
        mask_matches(
            table.matches, lambda name: name in masked or _is_sensitive(name, table, project), warehouse
        )


def _is_sensitive(column: str, table: Table, project: Project) -> bool:
    """The helper tables also show the input's values, so a mark that only the table lifts still counts."""
    assert table.input_id
    return any(one.column_meta(column).sensitive for one in (table, project.tables[table.input_id]))
