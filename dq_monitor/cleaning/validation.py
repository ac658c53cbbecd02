"""The view that shows each cell's bronze, silver and gold values side by side."""

from collections.abc import Mapping, Sequence

from dq_monitor.cleaning.plans import Plan
from dq_monitor.privacy.policy import masked
from dq_monitor.warehouse import Dialect, Warehouse


def write_validation_view(plans: Sequence[Plan], warehouse: Warehouse) -> None:
    """For the last of the plans, each of which reads the one before.

    It applies the rules to each row of the first input, since cleaning may change or repeat a row's key.
    """
    dialect, first, table = warehouse.dialect, plans[0], plans[-1].table
    assert table.validation
    hidden = hidden_columns(plans)
    rows = _with_each_layer(plans, hidden, dialect)
    names = " union all ".join(
        f"select {column.position} as dq_position, {dialect.literal(column.name)} as dq_name"
        for column in first.columns
    )
    outputs = [
        "dq_record as record",
        "dq_row as row_id",
        "dq_position as column_position",
        "dq_name as column_name",
    ]
    # A silver table that was reshaped by hand cannot be traced further back.
    input_name = "silver" if first.input.standardizes == "silver" != first.table.standardizes else "bronze"
    for layer, plan in [("input", None), *((plan.table.standardizes, plan) for plan in plans)]:
        values = {
            column.position: _masked(f"dq_{layer}_{column.position}", column.name in hidden, dialect)
            for column in first.columns
        }
        outputs.append(f"{_by_position(values)} as {layer if plan else input_name}")
        if plan:
            rules = {c.name: dialect.literal(c.rule) for c in plan.columns if c.rule}
            by_position = {c.position: rules.get(c.name, dialect.as_text("null")) for c in first.columns}
            outputs.append(f"{_by_position(by_position)} as {layer}_rule")
    warehouse.define_view(
        table.validation,
        f"select {', '.join(outputs)}\nfrom ({rows}) as layers\ncross join ({names}) as names",
    )


def hidden_columns(plans: Sequence[Plan]) -> set[str]:
    """Those that are sensitive in any layer, that a rule hides, or whose rule's own SQL reads such a one."""
    tables = [plans[0].input, *(plan.table for plan in plans)]
    columns = [column for plan in plans for column in plan.columns]
    hidden = {c.name for c in columns if c.hides or any(t.column_meta(c.name).sensitive for t in tables)}
    for column in columns:
        if column.reads_any(hidden):
            hidden.add(column.name)
    return hidden


def _with_each_layer(plans: Sequence[Plan], hidden: set[str], dialect: Dialect) -> str:
    """A row of the input, with its cells as text in dq_input_1, dq_silver_1 and so on."""
    first = plans[0]

    def snapshot(layer: str | None) -> str:
        return ", ".join(
            f"{dialect.as_text(dialect.quote(c.name))} as dq_{layer}_{c.position}" for c in first.columns
        )

    # Keeps the cells of two rows with one key apart.
    shown = [dialect.quote(c.name) for c in first.columns if c.name not in hidden]
    row_id = dialect.digest(shown or ["1"])
    rows = (
        f"select *, {_record(first, hidden, dialect)} as dq_record, {row_id} as dq_row, {snapshot('input')} "
        f"{first.from_input(dialect)}"
    )
    for plan in plans:
        if cleaned := ", ".join(f"{c.sql} as {dialect.quote(c.name)}" for c in plan.columns if c.rule):
            rows = f"select dq_source.* replace ({cleaned}) from ({rows}) as dq_source {plan.joins}"
        rows = f"select *, {snapshot(plan.table.standardizes)} from ({rows}) as cleaned"
    return rows


def _record(plan: Plan, hidden: set[str], dialect: Dialect) -> str:
    """The row's key as in a waiver, or without a key that may be shown, its number."""
    names = {column.name.lower(): column.name for column in plan.columns}
    key = [names.get(name.lower()) for name in plan.table.meta.row_key]
    if not key or any(name is None or name in hidden for name in key):
        return dialect.as_text("row_number() over ()")
    return dialect.record_id([dialect.as_text(dialect.quote(name)) for name in key if name])


def _masked(sql: str, is_hidden: bool, dialect: Dialect) -> str:
    return masked(sql, dialect) if is_hidden else sql


def _by_position(values: Mapping[int, str]) -> str:
    return (
        f"case dq_position {' '.join(f'when {position} then {sql}' for position, sql in values.items())} end"
    )
