"""Known tests of keys and sequences, which judge each row against other rows."""

import re
from itertools import combinations

from sqlglot import exp

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.registry import Columns, NeedsDbt, choose, expectation, known, time_unit
from dq_monitor.quality.rules.rule_table import RuleTable, bracketed, nodes_in
from dq_monitor.quality.rules.shapes import ForeignKey, RowCondition, Shape, Uniqueness

_ALL_MISSING = "all_values_are_missing"


@known("relationships")
def relationships(table: RuleTable, column_name: str, to: RuleTable, field: str) -> Shape:
    return ForeignKey(table.column(column_name), to.select({"dq_key": to.column(field)}))


@known("dbt_utils.relationships_where", filter_argument="from_condition")
def relationships_where(
    table: RuleTable, column_name: str, to: RuleTable, field: str, to_condition: str | None = None
) -> Shape:
    _require_brackets(table)
    return relationships(table, column_name, to.where(to_condition), field)


@known("unique")
def unique(table: RuleTable, column_name: str) -> Shape:
    column = table.column(column_name)
    return Uniqueness((column,), skips=f"{column} is null")


@expectation("expect_column_values_to_be_unique")
def values_unique(table: RuleTable, column_name: str) -> Shape:
    return compound_unique(table, [column_name])


@expectation("expect_compound_columns_to_be_unique")
def compound_unique(
    table: RuleTable, column_list: list[str], quote_columns: bool = False, ignore_row_if: str = _ALL_MISSING
) -> Uniqueness:
    _require_brackets(table)
    columns = table.columns(column_list, quote_columns)
    operator = choose("ignore_row_if", ignore_row_if, {_ALL_MISSING: " and ", "any_value_is_missing": " or "})
    return Uniqueness(columns, skips=operator.join(f"{column} is null" for column in columns))


@expectation("expect_select_column_values_to_be_unique_within_record")
def unique_within_record(
    table: RuleTable, column_list: list[str], quote_columns: bool = False, ignore_row_if: str = _ALL_MISSING
) -> Shape:
    """The package counts a row's distinct values, so a NULL among them fails too."""
    key = compound_unique(table, column_list, quote_columns, ignore_row_if)
    clashes = [f"{column} is null" for column in key.keys]
    clashes += [f"{a} = {b}" for a, b in combinations(map(table.as_text, key.keys), 2)]
    return RowCondition(f"case when not ({key.skips}) then {' or '.join(clashes)} end")


@known("dbt_utils.unique_combination_of_columns")
def unique_key(table: RuleTable, combination_of_columns: list[str], quote_columns: bool = False) -> Shape:
    """In this test, even a key that is all NULL may occur only once."""
    return Uniqueness(table.columns(combination_of_columns, quote_columns), skips="false")


@known("dbt_expectations.expect_column_values_to_have_consistent_casing")
def same_casing(table: RuleTable, column_name: str, display_inconsistent_columns: bool = False) -> Shape:
    column = table.column(column_name)
    spellings = f"over (partition by lower({column}))"
    differs = f"min({column}) {spellings} != max({column}) {spellings}"
    if display_inconsistent_columns:
        return RowCondition(differs, f"lower({column})", compares_rows=True)
    # The package then compares two counts for the whole table, and a NULL upsets them too.
    return RowCondition(f"{column} is null or {differs}", "1", compares_rows=True)


@expectation("expect_column_values_to_be_increasing", ">")
@expectation("expect_column_values_to_be_decreasing", "<")
def monotonic(
    sign: str,
    table: RuleTable,
    column_name: str,
    sort_column: str | None = None,
    strictly: bool = True,
    group_by: Columns = None,
    step: object = None,
) -> Shape:
    column = table.column(column_name)
    over = _over(table, table.partition_by(table.groups(group_by)), table.column(sort_column or column_name))
    before = f"lag({column}) {over}"
    holds = f"{column} {sign}{'' if strictly else '='} {before}"
    if step:
        difference = f"{column} - {before}" if sign == ">" else f"{before} - {column}"
        holds += f" and {difference} = {bracketed(step)}"
    return _after_the_first(holds, column, over)


@known("dbt_utils.sequential_values")
def sequential(
    table: RuleTable,
    column_name: str,
    interval: object = 1,
    datepart: str = "",
    group_by_columns: Columns = None,
) -> Shape:
    column, later = table.column(column_name), table.dialect.later
    over = _over(table, table.partition_by(table.groups(group_by_columns)), column)
    if not datepart:
        return _after_the_first(f"{column} = lag({column}) {over} + {bracketed(interval)}", column, over)
    unit = time_unit(datepart)
    holds = f"{later(column, '0', unit)} = {later(f'lag({column}) {over}', str(interval), unit)}"
    return _after_the_first(holds, column, over)


@known("dbt_utils.mutually_exclusive_ranges")
def exclusive_ranges(
    table: RuleTable,
    lower_bound_column: str,
    upper_bound_column: str,
    partition_by: object = None,
    gaps: str = "allowed",
    zero_length_range_allowed: bool = False,
) -> Shape:
    """A row fails if its range runs backwards, or does not end in time for the next range."""
    sign = choose("gaps", gaps, {"allowed": "<=", "not_allowed": "=", "required": "<"})
    if isinstance(partition_by, list):
        raise RunError('partition_by must be a text, as in "a, b".')
    lower, upper = table.column(lower_bound_column), table.column(upper_bound_column)
    partition = str(partition_by)
    # Any other text may be a list of expressions, and stays as it is.
    written = f"partition by {partition}" if partition_by else ""
    groups = table.partition_by([table.column(partition)]) if table.find(partition) else written
    is_range = f"coalesce({lower} {'<=' if zero_length_range_allowed else '<'} {upper}, false)"
    is_last = f"row_number() {_over(table, groups, f'{lower} desc', f'{upper} desc')} = 1"
    ends_in_time = f"coalesce({upper} {sign} lead({lower}) {_over(table, groups, lower, upper)}, {is_last})"
    return RowCondition(f"not ({is_range} and {ends_in_time})", compares_rows=True)


def _require_brackets(table: RuleTable) -> None:
    """Guards a test whose macro adds `and` to its filter argument, which binds to one side of an `or`."""
    if re.search(r"(?i)\bor\b", str(table.condition)):
        nodes = nodes_in(str(table.condition), table.dialect)
        if not nodes or isinstance(nodes[0], exp.Or):
            raise NeedsDbt("a condition with an `or` outside brackets")


def _after_the_first(holds: str, column: str, over: str) -> Shape:
    """Applies a condition to every value but the first, which has nothing to follow and passes."""
    is_first = f"row_number() {over} = 1 and {column} is not null"
    return RowCondition(f"case when {is_first} then false else not ({holds}) end", compares_rows=True)


def _over(table: RuleTable, partition: str, *keys: str) -> str:
    order = ", ".join(key + table.dialect.nulls_last for key in keys)
    return f"over ({partition and f'{partition} '}order by {order})"
