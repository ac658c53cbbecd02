"""The row rules that share one pass, with SQL for the rows that they read and for what fails each rule."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import ForeignKey, RowCondition, Rule, Scope, Uniqueness
from dq_monitor.quality.scan.context import Scan, subquery
from dq_monitor.warehouse import Relation, Sql

_SAMPLE_BUCKETS = 1_000_000


class RuleGroup:
    """Rules with the same table and scope. A rule is referred to by its position in the group."""

    def __init__(self, scan: Scan, rules: Sequence[Rule]) -> None:
        assert rules[0].relation and rules[0].table
        self.table = rules[0].table
        self.scan, self.rules, self.relation, self.scope = scan, rules, rules[0].relation, rules[0].scope
        # A shared filter goes in the `where`, which also hides the other rows from subqueries and windows.
        is_shared = len({rule.filter for rule in rules}) == 1
        self.filters = [None if is_shared else rule.filter for rule in rules]
        self._where = [scope_condition(scan, self.scope, self.table), rules[0].filter if is_shared else None]
        texts = (scan.dialect.as_text(self.table.scalar(name)) for name in self.scope.segment_by)
        self.segments = {f"dq_segment_{number}": sql for number, sql in enumerate(texts)}
        # A parent table's keys are read in a CTE, where a missing column cannot bind to the child.
        shapes = enumerate(rule.shape for rule in rules)
        self.ctes = {f"dq_parent_{n}": one.parent_keys for n, one in shapes if isinstance(one, ForeignKey)}
        if self.ctes and not scan.dialect.joins_subqueries_anywhere:
            self.relation = self._with_orphans()

    def _with_orphans(self) -> Relation:
        """Returns the table with a column for each foreign key, which has its value if no parent does."""
        joins = []
        for n, shape in enumerate(rule.shape for rule in self.rules):
            if isinstance(shape, ForeignKey):
                # Joining the parent itself would repeat a row that equals two keys of another type.
                value = f"distinct {shape.value} as dq_orphan_{n}"
                orphans = self.scan.select([value], self.relation, *self._where, _lacks_parent(n, shape))
                joins.append(f"left join ({orphans}) as dq_orphans_{n} on dq_orphan_{n} = {shape.value}")
        return subquery("\n".join([self.scan.select(["*"], self.relation), *joins]), self.relation.name)

    def select(self, outputs: Iterable[str], where: str | None = None, group_by: Iterable[str] = ()) -> Sql:
        """Builds a query over the rows that the group reads."""
        return self.scan.select(outputs, self.relation, *self._where, where, group_by=group_by)

    def fails(self, position: int) -> Sql:
        """Returns SQL that is true for a failing row, false for a passing one and null for a skipped one."""
        shape, condition = self.rules[position].shape, self.filters[position]
        if isinstance(shape, RowCondition):
            return self.scan.dialect.sql("cast(($fails) as boolean)", fails=Sql(shape.fails))
        if isinstance(shape, ForeignKey):
            is_joined = not self.scan.dialect.joins_subqueries_anywhere
            is_orphan = f"dq_orphan_{position} is not null" if is_joined else _lacks_parent(position, shape)
            return only_if(f"{shape.value} is not null", is_orphan)
        assert isinstance(shape, Uniqueness)
        keys = ", ".join(only_if(condition, key) for key in self.table.partition_keys(shape.keys))
        copies = f"count({only_if(condition, '1')}) over (partition by {keys})"
        return only_if(f"not ({shape.skips})", f"{copies} > 1")


def _lacks_parent(position: int, shape: ForeignKey) -> str:
    return f"not exists (select 1 from dq_parent_{position} where dq_key = {shape.value})"


def only_if(condition: str | None, sql: str) -> Sql:
    """Evaluates `sql` only on the rows that meet the condition, and is null on the others."""
    return Sql(f"case when {condition} then {sql} end" if condition else sql)


def scope_condition(scan: Scan, scope: Scope, table: RuleTable) -> str:
    """Returns SQL that picks the rows of a window and a sample. It is empty if all rows are read."""
    dialect, conditions = scan.dialect, []
    if scope.window:
        first_day = scan.as_of.date() - timedelta(days=scope.window.days - 1)
        # A text takes the column's type, so that the engine can leave out partitions.
        conditions.append(f"{table.quoted(scope.window.column)} >= {dialect.literal(first_day.isoformat())}")
    if scope.sample:
        bucket = f"abs(mod({dialect.quick_hash(map(table.quoted, scope.sample_by))}, {_SAMPLE_BUCKETS}))"
        conditions.append(f"{bucket} < {round(scope.sample / 100 * _SAMPLE_BUCKETS)}")
    return " and ".join(conditions)
