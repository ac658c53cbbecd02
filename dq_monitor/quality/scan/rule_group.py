"""The row rules that share one pass, with SQL for the rows that they read and for what fails each rule."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import (
    LOOKED_UP,
    ForeignKey,
    Lookup,
    RowCondition,
    Rule,
    Scope,
    Uniqueness,
)
from dq_monitor.quality.scan.context import Scan, aliased, subquery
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
        # A parent table's keys are read in a CTE, where a missing column cannot bind to the child.
        shapes = enumerate(rule.shape for rule in rules)
        self.ctes = {f"dq_parent_{n}": one.parent_keys for n, one in shapes if isinstance(one, ForeignKey)}
        self._joined: list[int] = []
        self.lookups = {n: _numbered(r.shape, n) for n, r in enumerate(rules) if isinstance(r.shape, Lookup)}
        # Such a rule has a group of its own, since its join adds rows.
        self.full_lookup = self.lookups[0] if rules[0].full_lookup else None
        if self.full_lookup:
            # Afterwards, the filter would also drop the records that are missing here.
            self.relation, self._where = subquery(self.select(["*"]), self.relation.name), []
        joins = (f"({one.query}) as dq_lookup_{n} on {one.same_keys}" for n, one in self.lookups.items())
        self._join(joins, "full" if self.full_lookup else "left")
        added = self.full_lookup.added if self.full_lookup else {}
        texts = (scan.dialect.as_text(added.get(n) or self.table.scalar(n)) for n in self.scope.segment_by)
        self.segments = {f"dq_segment_{number}": sql for number, sql in enumerate(texts)}
        if not scan.dialect.joins_subqueries_anywhere:
            self._join_failing_keys([n for n, rule in enumerate(rules) if _has_joinable_key(rule)], subquery)

    def group_repeated_keys(self, keep: Callable[[str], Relation]) -> None:
        """Finds them beforehand, on a table whose whole rows would be too costly to sort by their keys."""
        unique = [position for position, rule in enumerate(self.rules) if isinstance(rule.shape, Uniqueness)]
        if unique and self.scan.warehouse.is_spread_out(self.relation):
            self._join_failing_keys(unique, keep)

    def _join_failing_keys(self, positions: list[int], keep: Callable[[str], Relation]) -> None:
        """Joins the rows to the keys that fail each rule. Unlike a parent table, those repeat no row."""
        joins = []
        for n in positions:
            shape, equals = (
                self.rules[n].shape,
                "=" if _has_joinable_key(self.rules[n]) else "is not distinct from",
            )
            if isinstance(shape, ForeignKey):
                keys, where, having = [shape.value], _lacks_parent(n, shape), ""
            else:
                assert isinstance(shape, Uniqueness)
                keys, where = list(self.table.partition_keys(shape.keys)), f"not ({shape.skips})"
                having = "\nhaving count(*) > 1"
            named = {f"dq_key_{n}_{number}": key for number, key in enumerate(keys)}
            rows = self.select(aliased(named), " and ".join(filter(None, [self.filters[n], where])))
            gathered = subquery(self.scan.dialect.gathered_by(named, rows))
            found = self.scan.select([*named, f"1 as dq_listed_{n}"], gathered, group_by=named) + having
            same = " and ".join(f"{name} {equals} ({key})" for name, key in named.items())
            joins.append(f"{self.scan.dialect.table(keep(found))} as dq_keys_{n} on {same}")
        self._join(joins)
        self._joined = positions

    def _join(self, joins: Iterable[str], kind: str = "left") -> None:
        if clauses := "".join(f"\n{kind} join {join}" for join in joins):
            self.relation = subquery(self.scan.select(["*"], self.relation) + clauses, self.relation.name)

    def select(self, outputs: Iterable[str], where: str | None = None, group_by: Iterable[str] = ()) -> Sql:
        """Builds a query over the rows that the group reads."""
        return self.scan.select(outputs, self.relation, *self._where, where, group_by=group_by)

    def fails(self, position: int) -> Sql:
        """Returns SQL that is true for a failing row, false for a passing one and null for a skipped one."""
        shape, condition = self.lookups.get(position, self.rules[position].shape), self.filters[position]
        if isinstance(shape, RowCondition | Lookup):
            return self.scan.dialect.sql("cast(($fails) as boolean)", fails=Sql(shape.fails))
        is_listed = f"dq_listed_{position} is not null" if position in self._joined else None
        if isinstance(shape, ForeignKey):
            return only_if(f"{shape.value} is not null", is_listed or _lacks_parent(position, shape))
        assert isinstance(shape, Uniqueness)
        if is_listed:
            return only_if(f"not ({shape.skips})", is_listed)
        keys = ", ".join(only_if(condition, key) for key in self.table.partition_keys(shape.keys))
        copies = f"count({only_if(condition, '1')}) over (partition by {keys})"
        return only_if(f"not ({shape.skips})", f"{copies} > 1")


def _numbered(lookup: Lookup, position: int) -> Lookup:
    """Gives a lookup's columns names that no other rule of the pass has."""

    def own(sql: str) -> str:
        return sql.replace(LOOKED_UP, f"{LOOKED_UP}{position}_")

    lookup = replace(
        lookup, fails=own(lookup.fails), query=own(lookup.query), same_keys=own(lookup.same_keys)
    )
    return replace(lookup, added={name: own(sql) for name, sql in lookup.added.items()})


def _has_joinable_key(rule: Rule) -> bool:
    """A key that counts although a part of it is NULL cannot be joined by `=`."""
    if isinstance(shape := rule.shape, Uniqueness):
        return shape.skips == " is null or ".join(shape.keys) + " is null"
    return isinstance(shape, ForeignKey)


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
