"""Tests of one figure for a table, or for each group of its rows."""

from dataclasses import replace

from sqlglot import exp

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.bounds import in_words, within
from dq_monitor.quality.rules.known.expressions import parts_of
from dq_monitor.quality.rules.shapes import Aggregate, Freshness, RowCondition, Shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject, grouped, time_unit

Columns = list[str] | None
_COMPARISONS = {"=": "exactly", ">": "above", "<": "below"}


def between(
    name: str,
    wrapper: str,
    table: Subject,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    group_by: Columns = None,
    strictly: bool = False,
) -> Shape:
    measure = wrapper.format(table.column(column_name))
    return _between(name, measure, table, min_value, max_value, group_by, strictly)


def quantile_between(
    table: Subject,
    column_name: str,
    quantile: object,
    min_value: object = None,
    max_value: object = None,
    group_by: Columns = None,
    strictly: bool = False,
) -> Shape:
    measure = table.dialect.quantile(table.column(column_name), str(quantile))
    return _between("quantile", measure, table, min_value, max_value, group_by, strictly)


def median_between(
    table: Subject,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    group_by: Columns = None,
    strictly: bool = False,
) -> Shape:
    measure = table.dialect.quantile(table.column(column_name), "0.5")
    return _between("median", measure, table, min_value, max_value, group_by, strictly)


def share_distinct_between(
    table: Subject,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    group_by: Columns = None,
    strictly: bool = False,
) -> Shape:
    """As in the package, the share of no values is 1, and on DuckDB it is judged in single precision."""
    column = table.column(column_name)
    measure = f"coalesce(1e0 * count(distinct {column}) / nullif(count({column}), 0), 1)"
    judged = f"cast({measure} as float)" if table.dialect.name == "duckdb" else measure
    shape = _between("share_distinct", judged, table, min_value, max_value, group_by, strictly)
    return replace(shape, measure=measure, judges_empty=not group_by)


def row_count_between(
    table: Subject,
    min_value: object = None,
    max_value: object = None,
    group_by: Columns = None,
    strictly: bool = False,
) -> Shape:
    return _between("row_count", "count(*)", table, min_value, max_value, group_by, strictly)


def row_count_equals(table: Subject, value: object, group_by: Columns = None) -> Shape:
    return _count_is("row_count", "count(*)", "=", value, table.groups(group_by))


def distinct_count(
    sign: str, table: Subject, column_name: str, value: object, group_by: Columns = None
) -> Shape:
    measure = f"count(distinct {table.column(column_name)})"
    return _count_is("distinct_count", measure, sign, value, table.groups(group_by))


def at_least_one(table: Subject, column_name: str, group_by_columns: Columns = None) -> Shape:
    return _count_is(
        "value_count", f"count({table.column(column_name)})", ">", 0, table.groups(group_by_columns)
    )


def not_constant(table: Subject, column_name: str, group_by_columns: Columns = None) -> Shape:
    measure = f"count(distinct {table.column(column_name)})"
    return Aggregate("distinct_count", measure, f"{measure} != 1", "above 1", table.groups(group_by_columns))


def not_null_proportion(
    table: Subject, column_name: str, at_least: object, at_most: object = 1, group_by_columns: Columns = None
) -> Shape:
    measure = f"1e0 * count({table.column(column_name)}) / nullif(count(*), 0)"
    return _between("share_filled", measure, table, at_least, at_most, group_by_columns, strictly=False)


def sum_equals(table: Subject, column_list: list[str], sum_total: object, group_by: Columns = None) -> Shape:
    measure = " + ".join(f"sum({column})" for column in table.columns(column_list))
    total = sum_total if isinstance(sum_total, int | float) else f"sum({table.column(sum_total)})"
    return Aggregate("total", measure, f"{measure} = {total}", str(total), table.groups(group_by))


def expression_is_true(
    table: Subject, expression: str, test_condition: str = "= true", group_by_columns: Columns = None
) -> Shape:
    holds = f"{grouped(expression)} {test_condition}\n"
    return _by_its_expression(table, expression, holds, test_condition, group_by_columns)


def expression_between(
    table: Subject,
    expression: str,
    min_value: object = None,
    max_value: object = None,
    group_by_columns: Columns = None,
    strictly: bool = False,
) -> Shape:
    holds = within(grouped(expression), min_value, max_value, strictly)
    return _by_its_expression(
        table, expression, holds, in_words(min_value, max_value, strictly), group_by_columns
    )


def recent(table: Subject, column_name: str, datepart: str, interval: int) -> Freshness:
    if not isinstance(interval, int):
        raise RunError(f"The interval must be a whole number, not {interval}.")
    return Freshness(table.column(column_name), interval, time_unit(datepart))


def recent_groups(
    table: Subject, group_by: Columns, timestamp_column: str, datepart: str, interval: int
) -> Shape:
    """As in the package, a group is not judged if part of its key is NULL."""
    shape, groups = recent(table, timestamp_column, datepart, interval), table.groups(group_by)
    if not groups:
        return shape
    has_key = " and ".join(f"{group} is not null" for group in groups)
    return replace(shape, moment=f"case when {has_key} then {shape.moment} end", group_by=groups)


def recency(
    table: Subject,
    field: str,
    datepart: str,
    interval: int,
    ignore_time_component: bool = False,
    group_by_columns: Columns = None,
) -> Shape:
    shape, groups = recent(table, field, datepart, interval), table.groups(group_by_columns)
    return replace(shape, group_by=groups, ignores_future=False, by_whole_days=ignore_time_component)


def _between(
    name: str, measure: str, table: Subject, low: object, high: object, group_by: Columns, strictly: bool
) -> Aggregate:
    holds = within(f"({measure})", low, high, strictly)
    return Aggregate(
        name, measure, holds, in_words(low, high, strictly), table.groups(group_by), name.endswith("count")
    )


def _count_is(name: str, measure: str, sign: str, value: object, groups: tuple[str, ...]) -> Shape:
    holds, expected = f"{measure} {sign} {grouped(value)}", f"{_COMPARISONS[sign]} {value}"
    return Aggregate(name, measure, holds, expected, groups, judges_empty=True)


def _by_its_expression(
    table: Subject, expression: str, holds: str, expected: str, group_by: Columns
) -> Shape:
    """The same test judges rows or groups, by whether its expression aggregates."""
    parts = parts_of(str(expression), table)
    if group_by or any(isinstance(part, exp.AggFunc) for part in parts):
        return Aggregate(
            "expression", grouped(expression), holds, expected, table.groups(group_by), judges_empty=True
        )
    if not parts or any(isinstance(part, exp.Anonymous) for part in parts):
        raise NeedsDbt("an expression that may be about rows or about the table")
    return RowCondition(f"not ({holds})")
