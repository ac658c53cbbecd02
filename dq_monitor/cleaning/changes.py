"""How many cells each rule changed."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime

from dq_monitor.cleaning.plans import Plan
from dq_monitor.history import Standardization
from dq_monitor.warehouse import Relation, Warehouse, is_number


def count_changes(
    plan: Plan, for_review: Mapping[str, int], hidden: Collection[str], warehouse: Warehouse
) -> list[Standardization]:
    """In one pass over the input, since no join to the built table could pair rows whose key was cleaned."""
    dialect, ruled = warehouse.dialect, [column for column in plan.columns if column.rule]
    pairs = "".join(
        f", dq_source.{dialect.quote(c.name)} as old_{c.position}, {c.sql} as new_{c.position}" for c in ruled
    )
    select = f"select 1 as one{pairs} {plan.from_input(dialect)} {plan.joins}"
    types = warehouse.columns(Relation("", "", "pairs", select))
    counts = ["count(*)"]
    for column in ruled:
        old, new = f"old_{column.position}", f"new_{column.position}"
        if _family(types[old]) != _family(types[new]):
            old, new = dialect.as_text(old), dialect.as_text(new)
        counts.append(f"count(case when {old} is distinct from {new} then 1 end)")
    [(rows, *changed)] = warehouse.rows(f"select {', '.join(counts)} from ({select}) as pairs")

    by_column, built_at = dict(zip(ruled, changed, strict=True)), datetime.now(UTC)
    assert plan.table.standardizes
    return [
        Standardization(
            plan.table.name,
            plan.table.standardizes,
            built_at,
            column.position,
            column.name,
            column.rule,
            column.why,
            column.operations,
            is_masked=column.name in hidden,
            is_protected=column.hides or column.reads_any(hidden),
            cells=rows,
            cells_changed=by_column.get(column, 0),
            values_for_review=for_review.get(column.name, 0) if column.reference else None,
        )
        for column in plan.columns
    ]


def _family(kind: str) -> str:
    """1.500 and 1.5 are the same number."""
    return "number" if is_number(kind) else kind
