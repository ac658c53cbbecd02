"""Tests that judge each row against other rows of its table."""

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.expressions import require_brackets
from dq_monitor.quality.rules.known.rows import ignored
from dq_monitor.quality.rules.shapes import RowCondition, Shape, Uniqueness
from dq_monitor.quality.rules.subject import Subject, grouped, time_unit


def unique(table: Subject, column_name: str) -> Shape:
    column = table.column(column_name)
    return Uniqueness((column,), skips=f"{column} is null")


def values_unique(table: Subject, column_name: str) -> Shape:
    return compound_unique(table, [column_name])


def compound_unique(
    table: Subject,
    column_list: list[str],
    quote_columns: bool = False,
    ignore_row_if: str = "all_values_are_missing",
) -> Shape:
    require_brackets(table.condition, table)
    columns = table.columns(column_list, quote_columns)
    return Uniqueness(columns, skips=ignored(columns, ignore_row_if))


def unique_combination(
    table: Subject, combination_of_columns: list[str], quote_columns: bool = False
) -> Shape:
    # Here even a key that is all NULL may occur only once.
    return Uniqueness(table.columns(combination_of_columns, quote_columns), skips="false")


def consistent_casing(table: Subject, column_name: str, display_inconsistent_columns: bool = False) -> Shape:
    column = table.column(column_name)
    spellings = f"over (partition by lower({column}))"
    differs = f"min({column}) {spellings} != max({column}) {spellings}"
    if display_inconsistent_columns:
        return RowCondition(differs, f"lower({column})", compares_rows=True)
    # The package then compares two counts for the whole table, and a NULL upsets them too.
    return RowCondition(f"{column} is null or {differs}", "1", compares_rows=True)


def monotonic(
    sign: str,
    table: Subject,
    column_name: str,
    sort_column: str | None = None,
    strictly: bool = True,
    group_by: list[str] | None = None,
    step: object = None,
) -> Shape:
    column = table.column(column_name)
    over = _over(table.groups(group_by), table.column(sort_column) if sort_column else column)
    before = f"lag({column}) {over}"
    holds = f"{column} {sign}{'' if strictly else '='} {before}"
    if step:
        difference = f"{column} - {before}" if sign == ">" else f"{before} - {column}"
        holds += f" and {difference} = {grouped(step)}"
    return _after_the_first(holds, column, over)


def sequential(
    table: Subject,
    column_name: str,
    interval: object = 1,
    datepart: str | None = None,
    group_by_columns: list[str] | None = None,
) -> Shape:
    column, later = table.column(column_name), table.dialect.later
    over = _over(table.groups(group_by_columns), column)
    if not datepart:
        return _after_the_first(f"{column} = lag({column}) {over} + {grouped(interval)}", column, over)
    unit = time_unit(datepart)
    holds = f"{later(column, '0', unit)} = {later(f'lag({column}) {over}', str(interval), unit)}"
    return _after_the_first(holds, column, over)


def exclusive_ranges(
    table: Subject,
    lower_bound_column: str,
    upper_bound_column: str,
    partition_by: object = None,
    gaps: str = "allowed",
    zero_length_range_allowed: bool = False,
) -> Shape:
    """A row fails if its range is not one, or does not end in time for the next."""
    signs = {"allowed": "<=", "not_allowed": "=", "required": "<"}
    if str(gaps) not in signs:
        raise RunError(f"gaps must be one of: {', '.join(signs)}.")
    if isinstance(partition_by, list):
        raise RunError('partition_by must be a text, as in "a, b".')
    lower, upper = table.column(lower_bound_column), table.column(upper_bound_column)
    # It may name several columns in one text.
    partition = str(partition_by)
    groups = (table.column(partition) if table.find(partition) else partition,) if partition_by else ()
    is_range = f"coalesce({lower} {'<=' if zero_length_range_allowed else '<'} {upper}, false)"
    is_last = f"row_number() {_over(groups, f'{lower} desc, {upper} desc')} = 1"
    ends_in_time = (
        f"coalesce({upper} {signs[gaps]} lead({lower}) {_over(groups, f'{lower}, {upper}')}, {is_last})"
    )
    return RowCondition(f"not ({is_range} and {ends_in_time})", compares_rows=True)


def _after_the_first(holds: str, column: str, over: str) -> Shape:
    """The first value has nothing to follow, and passes."""
    is_first = f"row_number() {over} = 1 and {column} is not null"
    return RowCondition(f"case when {is_first} then false else not ({holds}) end", compares_rows=True)


def _over(groups: tuple[str, ...], order: str) -> str:
    partition = f"partition by {', '.join(groups)} " if groups else ""
    return f"over ({partition}order by {order})"
