"""Tests that compare a table with another, or with a list. Each returns what differs."""

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.rows import other_table
from dq_monitor.quality.rules.shapes import Assertion, Shape
from dq_monitor.quality.rules.subject import Subject, grouped

Columns = list[str] | None


def equal_expression(
    table: Subject,
    expression: str,
    compare_model: object = None,
    compare_expression: str | None = None,
    group_by: Columns = None,
    compare_group_by: Columns = None,
    row_condition: str | None = None,
    compare_row_condition: str | None = None,
    tolerance: object = 0,
    tolerance_percent: object = None,
) -> Shape:
    other = other_table(compare_model, "compare_model") if compare_model else table
    pairs = _side_by_side(
        (table.narrowed(row_condition), expression, group_by),
        (
            other.narrowed(compare_row_condition or row_condition),
            compare_expression or expression,
            compare_group_by or group_by,
        ),
    )
    gap = "abs(coalesce(this_table, 0) - coalesce(other_table, 0))"
    too_wide = (
        f"1e0 * {gap} / nullif(this_table, 0) > {tolerance_percent}"
        if tolerance_percent
        else f"{gap} > {tolerance}"
    )
    return Assertion(f"select * from ({pairs}) as pairs where {too_wide}")


def equal_row_count(
    table: Subject,
    compare_model: object,
    group_by: Columns = None,
    compare_group_by: Columns = None,
    factor: object = 1,
    row_condition: str | None = None,
    compare_row_condition: str | None = None,
) -> Shape:
    conditions = (row_condition, compare_row_condition)
    return equal_expression(
        table, "count(*)", compare_model, f"count(*) * {factor}", group_by, compare_group_by, *conditions
    )


def row_count_times_factor(
    table: Subject,
    compare_model: object,
    factor: object,
    group_by: Columns = None,
    compare_group_by: Columns = None,
    row_condition: str | None = None,
    compare_row_condition: str | None = None,
) -> Shape:
    conditions = (row_condition, compare_row_condition)
    return equal_row_count(table, compare_model, group_by, compare_group_by, factor, *conditions)


def equal_distinct_count(
    table: Subject,
    compare_model: object,
    column_name: str,
    compare_column_name: str | None = None,
    row_condition: str | None = None,
    compare_row_condition: str | None = None,
) -> Shape:
    other = other_table(compare_model, "compare_model")
    ours, theirs = table.column(column_name), other.column(compare_column_name or column_name)
    counts = (f"count(distinct {ours})", other, f"count(distinct {theirs})")
    return equal_expression(
        table, *counts, row_condition=row_condition, compare_row_condition=compare_row_condition
    )


def row_counts(fails: str, table: Subject, compare_model: object, group_by_columns: Columns = None) -> Shape:
    """As in dbt-utils, a group that only one table has does not fail, and an empty table has no group.

    With no group on either side, dbt has nothing to add up and ends in an error.
    """
    sides = [
        (side, "count(*)", group_by_columns) for side in (table, other_table(compare_model, "compare_model"))
    ]
    differs = f"this_table {fails} other_table and least(this_table, other_table) > 0"
    sql = (
        f"select pairs.* from (select 1 as one) as anchor left join ({_side_by_side(*sides)}) as pairs "
        f"on true where case when this_table > 0 or other_table > 0 then {differs} "
        "else error('Both tables are empty, so there is nothing to compare.') end"
    )
    return Assertion(sql, fail_calc="coalesce(sum(greatest(abs(this_table - other_table), 1)), 0)")


def equal_cardinality(table: Subject, column_name: str, to: object, field: str) -> Shape:
    other = other_table(to, "to")
    ours, theirs = (
        f"select {side.column(name)} as counted_value, count(*) as row_count {side.source} group by 1"
        for side, name in ((table, column_name), (other, field))
    )
    return Assertion(_differences(ours, theirs))


def equality(
    table: Subject, compare_model: object, compare_columns: Columns = None, exclude_columns: Columns = None
) -> Shape:
    other = other_table(compare_model, "compare_model")
    if table.filter:
        raise RunError("dbt-utils cannot run equality with a `where`. Compare a view of those rows.")
    if compare_columns and exclude_columns:
        raise RunError("Give compare_columns or exclude_columns, not both.")
    if not isinstance(exclude_columns or [], list):
        raise RunError(f"Expected a list of columns, as in [a, b], not {exclude_columns}.")
    left_out = {str(name).lower() for name in exclude_columns or []}
    every = {
        name.lower(): name for side in (other, table) for name in side.types if name.lower() not in left_out
    }
    ours, theirs = (
        f"select {', '.join(side.columns(compare_columns or list(every.values())))} {side.source}"
        for side in (table, other)
    )
    # dbt-utils counts the longer side twice.
    sides = (f"count(case when only_in = '{side} table' then 1 end)" for side in ("this", "other"))
    return Assertion(_differences(ours, theirs), fail_calc=f"2 * greatest({', '.join(sides)})")


def distinct_values(
    exactly: bool, table: Subject, column_name: str, value_set: object, quote_values: bool = True
) -> Shape:
    column = table.column(column_name)
    listed = " union all ".join(
        f"select {value} as expected" for value in table.value_list(column_name, value_set, quote_values)
    )
    return Assertion(
        f"select expected, found from (select distinct expected from ({listed}) as listed) as wanted "
        f"{'full' if exactly else 'left'} join (select distinct {column} as found {table.source}) as actual "
        "on found = expected where found is null or expected is null"
    )


def most_common_value(
    table: Subject,
    column_name: str,
    value_set: object,
    top_n: int,
    quote_values: bool = True,
    data_type: str = "decimal",
) -> Shape:
    """As in the package, only the value in place `top_n` is judged. In a tie, that may be any of them."""
    value, listed = table.column(column_name), table.value_list(column_name, value_set, quote_values)
    if not quote_values:
        value, *listed = (f"cast({sql} as {data_type})" for sql in (value, *listed))
    values = ", ".join(listed)
    counted = f"select {value} as found, count(*) as row_count {table.source} group by 1"
    places = "rank() over (order by row_count desc) as place, count(*) over (order by row_count desc)"
    ranked = f"select *, {places} as last_place from ({counted}) as counted"
    return Assertion(
        f"select found, row_count, place from ({ranked}) as ranked "
        f"where {top_n} between place and last_place and found not in ({values}) order by found limit 1"
    )


def within_deviations(
    table: Subject, column_name: str, group_by: Columns = None, sigma_threshold: object = 3
) -> Shape:
    totals = _grouped_select(table, f"sum({table.column(column_name)})", group_by, "total")
    spread = "(total - avg(total) over ()) / nullif(stddev(total) over (), 0)"
    scored = f"select *, {spread} as deviations from ({totals}) as totals"
    return Assertion(f"select * from ({scored}) as scored where abs(deviations) > {sigma_threshold}")


def _side_by_side(ours: tuple[Subject, str, Columns], theirs: tuple[Subject, str, Columns]) -> str:
    left, right = _grouped_select(*ours, "this_table"), _grouped_select(*theirs, "other_table")
    names = [f"group_{number}" for number in range(1, len(ours[2] or []) + 1)]
    join = (
        f"full join ({right}) as theirs using ({', '.join(names)})"
        if names
        else f"cross join ({right}) as theirs"
    )
    return f"select {', '.join([*names, 'this_table', 'other_table'])} from ({left}) as ours {join}"


def _grouped_select(table: Subject, expression: str, group_by: Columns, name: str) -> str:
    groups = dict(enumerate(table.groups(group_by), start=1))
    outputs = "".join(f"{sql} as group_{number}, " for number, sql in groups.items())
    grouping = f" group by {', '.join(map(str, groups))}" if groups else ""
    return f"select {outputs}{grouped(expression)} as {name} {table.source}{grouping}"


def _differences(ours: str, theirs: str) -> str:
    return " union all ".join(
        f"select '{side}' as only_in, * from (({one}) except distinct ({other})) as surplus"
        for side, one, other in (("this table", ours, theirs), ("other table", theirs, ours))
    )
