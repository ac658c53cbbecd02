"""Records what cleaning did to a table: how many cells each rule changed, and each cell in every layer.

Both apply the rules to the input again, since no join to the built table could pair rows whose key changed.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime

from dq_monitor.cleaning.plans import CleaningPlan, hidden_columns
from dq_monitor.history.records import Standardization
from dq_monitor.privacy.policy import masked
from dq_monitor.warehouse import Dialect, Relation, Sql, Warehouse, is_number

_NAME = "select $number as dq_position, $name as dq_name"
_CELLS = """
    select dq_record as record, dq_row as row_id, dq_position as column_position, dq_name as column_name,
    $layers from $rows as layers cross join ($names) as names
"""


def count_changes(
    plan: CleaningPlan, for_review: Mapping[str, int], hidden: Collection[str], warehouse: Warehouse
) -> list[Standardization]:
    assert plan.table.standardizes
    dialect, ruled = warehouse.dialect, [column for column in plan.columns if column.rule]
    outputs = [f"dq_source.{dialect.quote(c.name)} as old_{c.position}" for c in ruled]
    outputs += [f"{c.sql} as new_{c.position}" for c in ruled]
    pairs, counts = plan.joined(outputs or ["1 as one"], plan.input.relation, dialect), [Sql("count(*)")]
    types = warehouse.columns(pairs)
    for old, new in ((Sql(f"old_{c.position}"), Sql(f"new_{c.position}")) for c in ruled):
        # Values of different types are compared as text, but 1.500 and 1.5 are the same number.
        if types[old] != types[new] and not (is_number(types[old]) and is_number(types[new])):
            old, new = (dialect.as_text(dialect.as_scalar(name, types[name])) for name in (old, new))
        counts.append(dialect.sql("count(case when $old is distinct from $new then 1 end)", old=old, new=new))
    [(rows, *changed)] = warehouse.query("select $counts from $pairs as pairs", counts=counts, pairs=pairs)
    by_column, built_at = dict(zip(ruled, changed, strict=True)), datetime.now(UTC)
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


def write_validation_view(plans: Sequence[CleaningPlan], warehouse: Warehouse) -> None:
    """Defines the last table's __validation, with a row for each cell. Each plan reads the one before it."""
    dialect, first, table, hidden = warehouse.dialect, plans[0], plans[-1].table, hidden_columns(plans)
    assert table.validation
    # A silver table that was reshaped by hand cannot be traced further back.
    input_name = "silver" if first.input.standardizes == "silver" != first.table.standardizes else "bronze"
    layers = []
    for step, plan in enumerate([None, *plans]):
        layer = plan.table.standardizes if plan else input_name
        texts = {column.name: f"dq_cell_{step}_{column.position}" for column in first.columns}
        cells = (masked(sql, dialect) if name in hidden else sql for name, sql in texts.items())
        layers.append(Sql(f"{_by_position(cells)} as {layer}"))
        if plan:
            rules = (dialect.literal(c.rule) if c.rule else dialect.as_text("null") for c in plan.columns)
            layers.append(Sql(f"{_by_position(rules)} as {layer}_rule"))
    names = Sql(" union all ".join(dialect.sql(_NAME, number=c.position, name=c.name) for c in first.columns))
    rows = _with_each_layer(plans, hidden, warehouse)
    warehouse.define_view(table.validation, dialect.sql(_CELLS, layers=layers, rows=rows, names=names))


def _by_position(values: Iterable[str]) -> str:
    return f"case dq_position {' '.join(f'when {n} then {sql}' for n, sql in enumerate(values, start=1))} end"


def _with_each_layer(
    plans: Sequence[CleaningPlan], hidden: set[str], warehouse: Warehouse
) -> Relation | None:
    """Builds a query for the input's rows, with their cells as text after each step. Step 0 is the input."""
    dialect, first = warehouse.dialect, plans[0]
    quoted = {c.name: dialect.quote(c.name) for c in first.columns}
    rows: Relation | None = first.input.relation
    carried: list[str] = []
    for step, plan in enumerate([None, *plans]):
        if plan:
            cleaned = (f"{column.sql} as {quoted[column.name]}" for column in plan.columns)
            rows = plan.joined([*carried, *cleaned], rows, dialect)
        assert rows
        types = warehouse.columns(rows)
        texts = {n: dialect.as_text(dialect.as_scalar(sql, types.get(n, ""))) for n, sql in quoted.items()}
        added = {f"dq_cell_{step}_{c.position}": texts[c.name] for c in first.columns}
        if not plan:
            # The digest keeps the cells of two rows with one key apart.
            row_id = dialect.digest([sql for name, sql in texts.items() if name not in hidden] or ["1"])
            added |= {"dq_record": _record(first, texts, hidden, dialect), "dq_row": row_id}
        carried += added
        outputs = [Sql(f"{sql} as {name}") for name, sql in added.items()]
        query = dialect.sql("select *, $outputs from $rows as dq_step", outputs=outputs, rows=rows)
        rows = Relation("", "", "step", query)
    return rows


def _record(plan: CleaningPlan, texts: Mapping[str, str], hidden: set[str], dialect: Dialect) -> Sql:
    """Returns SQL for a row's key as a waiver names it, or for its number if no key may be shown."""
    names = {column.name.lower(): column.name for column in plan.columns}
    key = [names.get(name.lower()) for name in plan.table.meta.row_key]
    if not key or any(name is None or name in hidden for name in key):
        return dialect.as_text(dialect.row_number)
    return dialect.record_id([texts[name] for name in key if name])
