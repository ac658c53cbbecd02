"""What the macro has decided for each column of a table, as it says in the model's compiled SQL."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from dq_monitor.project import Compiled, Project, Table
from dq_monitor.warehouse import Dialect


@dataclass(frozen=True)
class ColumnPlan:
    name: str
    position: int
    # The new value, from the input's row `dq_source`.
    sql: str
    rule: str | None = None
    why: str | None = None
    operations: str | None = None
    raw_sql: str = ""
    # Whether the rule masks or hashes.
    hides: bool = False
    # The list that the rule matches against, and SQL for the value at that point.
    reference: str | None = None
    match_input: str | None = None

    def reads_any(self, names: Iterable[str]) -> bool:
        """In the rule's own SQL."""
        words = re.findall(r'"[^"]+"|`[^`]+`|\w+', self.raw_sql.replace("{value}", ""))
        return not {word.strip('"`').lower() for word in words}.isdisjoint(map(str.lower, names))


@dataclass(frozen=True)
class Plan:
    table: Table
    input: Table
    columns: list[ColumnPlan]
    joins: str
    # The column of __matches that the joins compare. A project's older copy of the macros does not say.
    joins_on: str

    def from_input(self, dialect: Dialect) -> str:
        assert self.input.relation
        return f"from {dialect.table(self.input.relation)} as dq_source"

    @property
    def hides_columns(self) -> bool:
        return any(column.hides for column in self.columns)

    @property
    def hashes(self) -> bool:
        return any("DQ_SECRETS" in column.sql for column in self.columns)

    def continues(self, earlier: "Plan") -> bool:
        """Whether this is gold, and reads just the columns that a silver plan writes."""
        names, earlier_names = ([column.name for column in plan.columns] for plan in (self, earlier))
        return names == earlier_names and (earlier.table.standardizes, self.table.standardizes) == (
            "silver",
            "gold",
        )


def read_plans(project: Project, tables: Iterable[Table]) -> dict[str, Plan | str]:
    """By table, its plan or why there is none. Close the warehouse first."""
    compiled = project.compile(table.id for table in tables)
    return {table_id: _plan(project, project.tables[table_id], one) for table_id, one in compiled.items()}


def _plan(project: Project, table: Table, compiled: Compiled) -> Plan | str:
    assert table.input_id
    if compiled.sql is None:
        return compiled.problem or "dbt cannot compile it."
    match re.findall(r"-- dq_plan: (\{.*)", compiled.sql):
        case []:
            return f"{project.tables[table.input_id].full_name} does not exist."
        case [text]:
            written = json.loads(text)
        case _:
            return "It calls dq_silver or dq_gold twice. Give each call a model of its own."
    if written["domain"] != table.domain:
        return (
            f"dbt does not see the domain {table.domain}, which it inherits. Declare it on the model itself."
        )
    columns = [ColumnPlan(**column) for column in written["columns"]]
    return Plan(
        table, project.tables[table.input_id], columns, written["joins"], written.get("joins_on", "value")
    )
