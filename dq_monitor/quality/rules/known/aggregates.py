"""Known tests of one figure for a table, or for each group of its rows."""

from dataclasses import replace

from sqlglot import exp

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.registry import Bounds, Columns, NeedsDbt, expectation, known, time_unit
from dq_monitor.quality.rules.rule_table import RuleTable, bracketed, nodes_in
from dq_monitor.quality.rules.shapes import WINDOWED, Aggregate, Freshness, RowCondition, Shape


@expectation("expect_column_min_to_be_between", "minimum", "min({})")
@expectation("expect_column_max_to_be_between", "maximum", "max({})")
@expectation("expect_column_sum_to_be_between", "total", "sum({})")
@expectation("expect_column_stdev_to_be_between", "standard_deviation", "stddev({})")
@expectation("expect_column_unique_value_count_to_be_between", "distinct_count", "count(distinct {})")
def between(
    name: str, aggregate: str, table: RuleTable, column_name: str, bounds: Bounds, group_by: Columns = None
) -> Shape:
    return _between(name, aggregate.format(table.column(column_name)), bounds, table.groups(group_by))


@expectation("expect_column_mean_to_be_between")
def mean_between(table: RuleTable, column_name: str, bounds: Bounds, group_by: Columns = None) -> Shape:
    """Each engine gives the mean of exact numbers another precision, so the one that is shown is a float."""
    column = table.column(column_name)
    shape = _between("mean", f"avg({column})", bounds, table.groups(group_by))
    if not table.guess_type(column).lower().startswith(("decimal", "numeric", "bignumeric")):
        return shape
    return replace(shape, measure=f"{table.dialect.as_float(f'sum({column})')} / nullif(count({column}), 0)")


@expectation("expect_column_quantile_values_to_be_between")
def quantile_between(
    table: RuleTable, column_name: str, quantile: object, bounds: Bounds, group_by: Columns = None
) -> Aggregate:
    dialect, column, groups = table.dialect, table.column(column_name), table.groups(group_by)
    if dialect.has_quantile_aggregate:
        return _between("quantile", dialect.quantile(column, str(quantile)), bounds, groups)
    measure = dialect.quantile_over(column, str(quantile), table.partition_by(groups))
    return replace(
        _between("quantile", f"max({WINDOWED})", bounds, groups), measure=measure, is_windowed=True
    )


@expectation("expect_column_median_to_be_between")
def median_between(table: RuleTable, column_name: str, bounds: Bounds, group_by: Columns = None) -> Shape:
    return replace(quantile_between(table, column_name, 0.5, bounds, group_by), name="median")


@expectation("expect_column_proportion_of_unique_values_to_be_between")
def share_distinct(table: RuleTable, column_name: str, bounds: Bounds, group_by: Columns = None) -> Shape:
    """As in the package, the share of no values is 1, and it is judged in dbt's float type."""
    column = table.column(column_name)
    measure = f"coalesce(1e0 * count(distinct {column}) / nullif(count({column}), 0), 1)"
    judged = table.dialect.as_dbt_float(measure)
    shape = _between("share_distinct", judged, bounds, table.groups(group_by))
    return replace(shape, measure=measure, judges_empty=not group_by)


@expectation("expect_table_row_count_to_be_between")
def row_count_between(table: RuleTable, bounds: Bounds, group_by: Columns = None) -> Shape:
    return _between("row_count", "count(*)", bounds, table.groups(group_by))


@known("dbt_utils.not_null_proportion")
def not_null_proportion(
    table: RuleTable,
    column_name: str,
    at_least: object,
    at_most: object = 1,
    group_by_columns: Columns = None,
) -> Shape:
    measure = f"1e0 * count({table.column(column_name)}) / nullif(count(*), 0)"
    return _between("share_filled", measure, Bounds(at_least, at_most), table.groups(group_by_columns))


def _between(name: str, measure: str, bounds: Bounds, groups: tuple[str, ...]) -> Aggregate:
    holds = bounds.condition(f"({measure})")
    return Aggregate(name, measure, holds, bounds.in_words(), groups, judges_empty=name.endswith("count"))


@expectation("expect_table_row_count_to_equal")
def row_count_equals(table: RuleTable, value: object, group_by: Columns = None) -> Shape:
    return _count_is("row_count", "count(*)", "=", value, table.groups(group_by))


@expectation("expect_column_distinct_count_to_equal", "=")
@expectation("expect_column_distinct_count_to_be_greater_than", ">")
@expectation("expect_column_distinct_count_to_be_less_than", "<")
def distinct(sign: str, table: RuleTable, column_name: str, value: object, group_by: Columns = None) -> Shape:
    measure = f"count(distinct {table.column(column_name)})"
    return _count_is("distinct_count", measure, sign, value, table.groups(group_by))


@known("dbt_utils.at_least_one")
def at_least_one(table: RuleTable, column_name: str, group_by_columns: Columns = None) -> Shape:
    measure = f"count({table.column(column_name)})"
    return _count_is("value_count", measure, ">", 0, table.groups(group_by_columns))


def _count_is(name: str, measure: str, sign: str, value: object, groups: tuple[str, ...]) -> Shape:
    word = {"=": "exactly", ">": "above", "<": "below"}[sign]
    holds = f"{measure} {sign} {bracketed(value)}"
    return Aggregate(name, measure, holds, f"{word} {value}", groups, judges_empty=True)


@known("dbt_utils.not_constant")
def not_constant(table: RuleTable, column_name: str, group_by_columns: Columns = None) -> Shape:
    measure = f"count(distinct {table.column(column_name)})"
    return Aggregate("distinct_count", measure, f"{measure} != 1", "above 1", table.groups(group_by_columns))


@expectation("expect_multicolumn_sum_to_equal")
def sum_is(table: RuleTable, column_list: list[str], sum_total: object, group_by: Columns = None) -> Shape:
    measure = " + ".join(f"sum({column})" for column in table.columns(column_list))
    total = sum_total if isinstance(sum_total, int | float) else f"sum({table.column(sum_total)})"
    return Aggregate("total", measure, f"{measure} = {total}", str(total), table.groups(group_by))


@expectation("expression_is_true")
def expression_is_true(
    table: RuleTable, expression: str, test_condition: str = "= true", group_by_columns: Columns = None
) -> Shape:
    holds = f"{bracketed(expression)} {test_condition}\n"
    return _rows_or_groups(table, expression, holds, test_condition, table.groups(group_by_columns))


@expectation("expression_between")
def expression_between(
    table: RuleTable, expression: str, bounds: Bounds, group_by_columns: Columns = None
) -> Shape:
    holds = bounds.condition(bracketed(expression))
    return _rows_or_groups(table, expression, holds, bounds.in_words(), table.groups(group_by_columns))


def _rows_or_groups(table: RuleTable, sql: str, holds: str, expected: str, groups: tuple[str, ...]) -> Shape:
    """Judges groups if the expression `sql` aggregates, and otherwise rows."""
    nodes = nodes_in(str(sql), table.dialect)
    if groups or any(isinstance(node, exp.AggFunc) for node in nodes):
        return Aggregate("expression", bracketed(sql), holds, expected, groups, judges_empty=True)
    if not nodes or any(isinstance(node, exp.Anonymous) for node in nodes):
        raise NeedsDbt("an expression that may be about rows or about the table")
    return RowCondition(f"not ({holds})")


@expectation("expect_row_values_to_have_recent_data")
def recent(table: RuleTable, column_name: str, datepart: str, interval: int) -> Freshness:
    if not isinstance(interval, int):
        raise RunError(f"The interval must be a whole number, not {interval}.")
    return Freshness(table.column(column_name), interval, time_unit(datepart))


@expectation("expect_grouped_row_values_to_have_recent_data")
def recent_groups(
    table: RuleTable, group_by: Columns, timestamp_column: str, datepart: str, interval: int
) -> Shape:
    """As in the package, a group is not judged if part of its key is NULL."""
    shape, groups = recent(table, timestamp_column, datepart, interval), table.groups(group_by)
    has_key = " and ".join(f"{group} is not null" for group in groups)
    moment = f"case when {has_key} then {shape.moment} end" if groups else shape.moment
    return replace(shape, moment=moment, group_by=groups)


@known("dbt_utils.recency")
def recency(
    table: RuleTable,
    field: str,
    datepart: str,
    interval: int,
    ignore_time_component: bool = False,
    group_by_columns: Columns = None,
) -> Shape:
    shape, groups = recent(table, field, datepart, interval), table.groups(group_by_columns)
    return replace(shape, group_by=groups, ignores_future=False, by_whole_days=ignore_time_component)
