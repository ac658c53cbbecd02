"""The row rules that share one pass, with SQL for the rows that they read and for what fails each rule."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import ForeignKey, RowCondition, Rule, Scope, Uniqueness
from dq_monitor.quality.scan.context import Scan, aliased, subquery
from dq_monitor.warehouse import Sql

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
        self._joins = {} if scan.dialect.joins_subqueries_anywhere else dict(self._failing_keys())
        if self._joins:
            joined = "\n".join([scan.select(["*"], self.relation), *self._joins.values()])
            self.relation = subquery(joined, self.relation.name)

    def _failing_keys(self) -> Iterator[tuple[int, str]]:
        """Yields a join to the keys that fail a rule. Unlike one to a parent table, it repeats no row."""
        for n, shape in enumerate(rule.shape for rule in self.rules):
            keys: Sequence[str]
            if isinstance(shape, ForeignKey):
                keys, where, having = [shape.value], _lacks_parent(n, shape), ""
            # A key that counts although a part is NULL cannot be joined by.
            elif (
                isinstance(shape, Uniqueness) and shape.skips == " is null or ".join(shape.keys) + " is null"
            ):
                keys, where, having = shape.keys, f"not ({shape.skips})", "\nhaving count(*) > 1"
            else:
                continue
            named, conditions = (
                {f"dq_key_{n}_{i}": key for i, key in enumerate(keys)},
                [self.filters[n], where],
            )
            found = self.scan.select(aliased(named), self.relation, *self._where, *conditions, group_by=keys)
            same = " and ".join(f"{name} = {key}" for name, key in named.items())
            yield n, f"left join ({found}{having}) as dq_keys_{n} on {same}"

    def select(self, outputs: Iterable[str], where: str | None = None, group_by: Iterable[str] = ()) -> Sql:
        """Builds a query over the rows that the group reads."""
        return self.scan.select(outputs, self.relation, *self._where, where, group_by=group_by)

    def fails(self, position: int) -> Sql:
        """Returns SQL that is true for a failing row, false for a passing one and null for a skipped one."""
        shape, condition = self.rules[position].shape, self.filters[position]
        if isinstance(shape, RowCondition):
            return self.scan.dialect.sql("cast(($fails) as boolean)", fails=Sql(shape.fails))
        is_listed = f"dq_key_{position}_0 is not null" if position in self._joins else None
        if isinstance(shape, ForeignKey):
            return only_if(f"{shape.value} is not null", is_listed or _lacks_parent(position, shape))
        assert isinstance(shape, Uniqueness)
        if is_listed:
            return only_if(f"not ({shape.skips})", is_listed)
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
