"""Reads the rule that the macro has chosen for each column, from a comment in the model's compiled SQL."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dq_monitor.privacy.policy import ColumnCleaning, columns_to_hide
from dq_monitor.project import Compiled, Project, Table
from dq_monitor.warehouse import Dialect, Relation, Sql


@dataclass(frozen=True, kw_only=True)
class ColumnPlan(ColumnCleaning):
    position: int
    # The SQL for the new value, which reads the input's row as `dq_source`.
    sql: str
    rule: str | None = None
    why: str | None = None
    operations: str | None = None
    # The lookup list that the rule matches against, and the SQL for the value that it matches.
    reference: str | None = None
    match_input: str | None = None


@dataclass(frozen=True)
class CleaningPlan:
    table: Table
    input: Table
    columns: list[ColumnPlan]
    # The joins to <table>__matches, which holds the matched values. Macros of release 0.1.0 join in clear.
    joins: str
    joins_on_digest: bool

    @property
    def hides_columns(self) -> bool:
        return any(column.hides for column in self.columns)

    @property
    def hashes(self) -> bool:
        return any("DQ_SECRETS" in column.sql for column in self.columns)

    def joined(self, outputs: Iterable[str], rows: Relation | None, dialect: Dialect) -> Relation:
        """Builds a query over the input's rows and their matches, in which the columns' SQL can be used."""
        sql = dialect.sql("select $outputs from $rows as dq_source", outputs=map(Sql, outputs), rows=rows)
        return Relation("", "", "cleaned", f"{sql}\n{self.joins}")

    def continues(self, earlier: "CleaningPlan") -> bool:
        """Tells whether this is a gold plan that reads just the columns which a silver plan writes."""
        is_next_layer = (earlier.table.standardizes, self.table.standardizes) == ("silver", "gold")
        return is_next_layer and [c.name for c in self.columns] == [c.name for c in earlier.columns]


def read_plans(project: Project, tables: Iterable[Table]) -> dict[str, CleaningPlan | str]:
    """Returns each table's plan, or why it has none, by the table's id. Close the warehouse first."""
    compiled = project.compile(table.id for table in tables)
    return {table_id: _plan(project, project.tables[table_id], one) for table_id, one in compiled.items()}


def hidden_columns(plans: Sequence[CleaningPlan]) -> set[str]:
    layers = [plans[0].input, *(plan.table for plan in plans)]
    return columns_to_hide(layers, [column for plan in plans for column in plan.columns])


def _plan(project: Project, table: Table, compiled: Compiled) -> CleaningPlan | str:
    assert table.input_id
    if compiled.sql is None:
        return compiled.problem or "dbt cannot compile it."
    source, found = project.tables[table.input_id], re.findall(r"-- dq_plan: (\{.*)", compiled.sql)
    if not found:
        return f"{source.full_name} does not exist."
    if found[1:]:
        return "It calls dq_silver or dq_gold twice. Give each call a model of its own."
    written, domain = json.loads(found[0]), table.domain
    if written["domain"] != domain:
        return f"dbt does not see the domain {domain}, which it inherits. Declare it on the model itself."
    columns = [ColumnPlan(**column) for column in written["columns"]]
    return CleaningPlan(table, source, columns, written["joins"], written.get("joins_on") == "digest")
