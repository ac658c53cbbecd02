"""The rules of one pass, and the SQL that says what each makes of a row."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from dq_monitor.quality.rules.shapes import Reference, RowCondition, Rule, Uniqueness
from dq_monitor.quality.scan.context import Scan
from dq_monitor.quality.scan.scope import scope_conditions


class Judging:
    """The rules share a table and a scope. Each is known by its position."""

    def __init__(self, scan: Scan, rules: Sequence[Rule], marks: Mapping[str, bool] | None = None) -> None:
        assert rules[0].relation
        self.scan, self.rules = scan, rules
        # What a failing row carries so that it can be found among those of the table's other passes,
        # and whether each must be hashed.
        self.marks = marks or {}
        self.relation, self.scope = rules[0].relation, rules[0].scope
        # In a `where`, a filter also shields subqueries and windows from the rows that it leaves out.
        is_shared = len({rule.filter for rule in rules}) == 1
        self.filters = [None if is_shared else rule.filter for rule in rules]
        self._conditions = [*scope_conditions(scan, self.scope), rules[0].filter if is_shared else None]

    @cached_property
    def types(self) -> dict[str, str]:
        return self.scan.warehouse.columns(self.relation)

    def source(self, *conditions: str | None) -> str:
        return self.scan.dialect.source(
            self.relation, " and ".join(filter(None, (*self._conditions, *conditions)))
        )

    def segments(self) -> dict[str, str]:
        dialect = self.scan.dialect
        return {
            f"dq_segment_{n}": dialect.as_text(dialect.quote(name))
            for n, name in enumerate(self.scope.segment_by)
        }

    def parents(self) -> list[str]:
        """Steps for a `with`. Up there, a column that the parent lacks cannot be taken from the child."""
        shapes = enumerate(rule.shape for rule in self.rules)
        return [
            f"dq_parent_{n} as ({shape.parent_keys})" for n, shape in shapes if isinstance(shape, Reference)
        ]

    def fails(self, position: int) -> str:
        """True, false, or null for a skipped row."""
        shape, condition = self.rules[position].shape, self.filters[position]
        if isinstance(shape, RowCondition):
            return f"cast(({shape.fails}) as boolean)"
        if isinstance(shape, Reference):
            found = f"exists (select 1 from dq_parent_{position} where dq_key = {shape.value})"
            return f"case when {shape.value} is not null then not {found} end"
        assert isinstance(shape, Uniqueness)
        keys = [if_selected(condition, key) for key in shape.keys]
        copies = f"count({if_selected(condition, '1')}) over (partition by {', '.join(keys)})"
        return f"case when not ({shape.skips}) then {copies} > 1 end"


def if_selected(condition: str | None, sql: str) -> str:
    """Null for a row that the condition leaves out, on which `sql` is then not evaluated."""
    return f"case when {condition} then {sql} end" if condition else sql
