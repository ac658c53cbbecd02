"""The rules about a load, which count the rows in its table of rejects."""

from dq_monitor.privacy.policy import protected_rejects
from dq_monitor.project import DataTest, Project
from dq_monitor.project.load_tests import LOADED_WHOLE
from dq_monitor.quality.rules.shapes import NO_ROWS, Assertion
from dq_monitor.warehouse import Warehouse


def rejects_shape(test: DataTest, project: Project, warehouse: Warehouse) -> Assertion:
    """A row with several bad cells fails once."""
    table, dialect = test.table, warehouse.dialect
    assert table and table.relation and table.rejects
    loaded = f"select count(*) from {dialect.table(table.relation)}"
    if not warehouse.ownership([table.rejects]):
        return Assertion(NO_ROWS, out_of=loaded)

    rejects, names = dialect.table(table.rejects), ("record", "column_name", "raw_text", "problem")
    cells = protected_rejects(table, project, {name: name for name in names}, dialect)
    record = cells.pop("record")
    joined = ", ".join(
        f"string_agg({sql}, ' | ' order by column_name) as {name}" for name, sql in cells.items()
    )
    only_lines = " where column_name is null" if test.kind == LOADED_WHOLE else ""
    return Assertion(
        f"select file, line, {record} as record, {joined}\n"
        f"from {rejects} as rejects{only_lines}\ngroup by file, line, rejects.record",
        marks={},
        out_of=f"select ({loaded}) + count(*) from {rejects} where column_name is null",
    )
