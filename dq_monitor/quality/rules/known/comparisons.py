"""Known tests that compare a table with another, or with a list. Each is a query for what differs."""

from typing import NamedTuple

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.registry import Columns, expectation, known
from dq_monitor.quality.rules.rule_table import RuleTable, as_list, bracketed
from dq_monitor.quality.rules.shapes import Assertion, Shape

_DIFFERING_COUNTS = """
    select pairs.* from (select 1 as one) as anchor left join ($pairs) as pairs on true
    where case when this_table > 0 or other_table > 0 then $fails and least(this_table, other_table) > 0
        else $is_empty end"""
_DIFFERING_ROWS = """
    select 'this table' as only_in, *
    from (select * from ($ours) as ours except select * from ($theirs) as theirs) as surplus
    union all select 'other table' as only_in, *
    from (select * from ($theirs) as theirs except select * from ($ours) as ours) as surplus"""
_DIFFERING_VALUES = """
    select expected, found from (select distinct expected from ($listed) as listed) as wanted
    {} join (select distinct found from ($found) as all_values) as actual on found = expected
    where found is null or expected is null"""
_UNLISTED_VALUE = """
    select found, row_count, place from (
        select *, rank() over (order by row_count desc) as place,
            count(*) over (order by row_count desc) as last_place
        from ($counts) as counted
    ) as ranked
    where $place between place and last_place and found not in ($listed) order by found limit 1"""
_DEVIATING_TOTALS = """
    select * from (
        select *, (total - avg(total) over ()) / nullif(stddev(total) over (), 0) as deviations
        from ($totals) as totals
    ) as scored where abs(deviations) > $limit"""


class Sides(NamedTuple):
    """How this table and the other one are grouped and filtered. The other's default to this table's."""

    group_by: Columns = None
    compare_group_by: Columns = None
    row_condition: str | None = None
    compare_row_condition: str | None = None


@known("dbt_expectations.equal_expression")
@known("dbt_expectations.expect_table_aggregation_to_equal_other_table")
def equal_expression(
    table: RuleTable,
    expression: str,
    sides: Sides,
    compare_model: RuleTable | None = None,
    compare_expression: str | None = None,
    tolerance: object = 0,
    tolerance_percent: object = None,
) -> Shape:
    other = (compare_model or table).where(sides.compare_row_condition or sides.row_condition)
    ours = _totals(table.where(sides.row_condition), "this_table", expression, sides.group_by)
    other_groups = sides.compare_group_by or sides.group_by
    theirs = _totals(other, "other_table", compare_expression or expression, other_groups)
    gap = "abs(coalesce(this_table, 0) - coalesce(other_table, 0))"
    if tolerance_percent:
        gap, tolerance = f"1e0 * {gap} / nullif(this_table, 0)", tolerance_percent
    too_wide = "select * from ($pairs) as pairs where $gap > $most"
    pairs = _side_by_side(table, ours, theirs, sides.group_by)
    return Assertion(table.sql(too_wide, pairs=pairs, gap=gap, most=tolerance))


@known("dbt_expectations.expect_table_row_count_to_equal_other_table")
def equal_row_count(table: RuleTable, compare_model: RuleTable, sides: Sides, factor: object = 1) -> Shape:
    return row_count_times(table, compare_model, sides, factor)


@known("dbt_expectations.expect_table_row_count_to_equal_other_table_times_factor")
def row_count_times(table: RuleTable, compare_model: RuleTable, sides: Sides, factor: object) -> Shape:
    return equal_expression(table, "count(*)", sides, compare_model, f"count(*) * {factor}")


@known("dbt_expectations.expect_column_distinct_count_to_equal_other_table")
def equal_distinct_count(
    table: RuleTable,
    compare_model: RuleTable,
    column_name: str,
    compare_column_name: str | None = None,
    row_condition: str | None = None,
    compare_row_condition: str | None = None,
) -> Shape:
    ours = f"count(distinct {table.column(column_name)})"
    theirs = f"count(distinct {compare_model.column(compare_column_name or column_name)})"
    sides = Sides(row_condition=row_condition, compare_row_condition=compare_row_condition)
    return equal_expression(table, ours, sides, compare_model, theirs)


@known("dbt_utils.equal_rowcount", "this_table != other_table")
@known("dbt_utils.fewer_rows_than", "this_table >= other_table")
def counts(fails: str, table: RuleTable, compare_model: RuleTable, group_by_columns: Columns = None) -> Shape:
    """As in dbt-utils, a group that only one table has does not fail, and two empty tables are an error."""
    ours = _totals(table, "this_table", "count(*)", group_by_columns)
    theirs = _totals(compare_model, "other_table", "count(*)", group_by_columns)
    pairs = _side_by_side(table, ours, theirs, group_by_columns)
    is_empty = table.dialect.raises("Both tables are empty, so there is nothing to compare.", "this_table")
    sql = table.sql(_DIFFERING_COUNTS, pairs=pairs, fails=fails, is_empty=is_empty)
    return Assertion(sql, fail_calc="coalesce(sum(greatest(abs(this_table - other_table), 1)), 0)")


@known("dbt_utils.cardinality_equality")
def equal_cardinality(table: RuleTable, column_name: str, to: RuleTable, field: str) -> Shape:
    ours = table.select({"row_count": "count(*)"}, {"counted_value": table.column(column_name)})
    theirs = to.select({"row_count": "count(*)"}, {"counted_value": to.column(field)})
    return Assertion(table.sql(_DIFFERING_ROWS, ours=ours, theirs=theirs))


@known("dbt_utils.equality")
def equality(
    table: RuleTable,
    compare_model: RuleTable,
    compare_columns: Columns = None,
    exclude_columns: Columns = None,
) -> Shape:
    if table.filter:
        raise RunError("dbt-utils cannot run equality with a `where`. Compare a view of those rows.")
    if compare_columns and exclude_columns:
        raise RunError("Give compare_columns or exclude_columns, not both.")
    left_out = [str(name).lower() for name in as_list(exclude_columns, "columns")] if exclude_columns else []
    every = {name.lower(): name for name in (*compare_model.types, *table.types)}
    compared = compare_columns or [name for lowered, name in every.items() if lowered not in left_out]
    ours = f"select {', '.join(table.columns(compared))} {table.source}"
    theirs = f"select {', '.join(compare_model.columns(compared))} {compare_model.source}"
    # dbt-utils counts the longer side twice.
    surplus = ", ".join(f"count(case when only_in = '{side} table' then 1 end)" for side in ("this", "other"))
    return Assertion(table.sql(_DIFFERING_ROWS, ours=ours, theirs=theirs), f"2 * greatest({surplus})")


@expectation("expect_column_distinct_values_to_contain_set", "left")
@expectation("expect_column_distinct_values_to_equal_set", "full")
def has_values(
    join: str, table: RuleTable, column_name: str, value_set: object, quote_values: bool = True
) -> Shape:
    values = table.values(column_name, value_set, quote_values)
    listed = " union all ".join(f"select {value} as expected" for value in values)
    found = table.select({"found": table.column(column_name)})
    return Assertion(table.sql(_DIFFERING_VALUES.format(join), listed=listed, found=found))


@expectation("expect_column_most_common_value_to_be_in_set")
def most_common_value(
    table: RuleTable,
    column_name: str,
    value_set: object,
    top_n: int,
    quote_values: bool = True,
    data_type: str = "decimal",
) -> Shape:
    """As in the package, only the value in place `top_n` is judged. In a tie, all the tied values are."""
    value, listed = table.column(column_name), table.values(column_name, value_set, quote_values)
    if not quote_values:
        value, *listed = (f"cast({sql} as {data_type})" for sql in (value, *listed))
    counts = table.select({"row_count": "count(*)"}, {"found": value})
    return Assertion(table.sql(_UNLISTED_VALUE, counts=counts, place=top_n, listed=", ".join(listed)))


@known("dbt_expectations.expect_column_values_to_be_within_n_stdevs")
def within_deviations(
    table: RuleTable, column_name: str, group_by: Columns = None, sigma_threshold: object = 3
) -> Shape:
    totals = _totals(table, "total", f"sum({table.column(column_name)})", group_by)
    return Assertion(table.sql(_DEVIATING_TOTALS, totals=totals, limit=sigma_threshold))


def _totals(table: RuleTable, name: str, aggregate: str, group_by: Columns) -> str:
    groups = {f"group_{number}": sql for number, sql in enumerate(table.groups(group_by), start=1)}
    return table.select({name: bracketed(aggregate)}, groups)


def _side_by_side(table: RuleTable, ours: str, theirs: str, group_by: Columns) -> str:
    """Joins two queries of `_totals` by their groups."""
    groups = ", ".join(f"group_{number + 1}" for number in range(len(group_by or [])))
    template = "select this_table, other_table from ($ours) as ours cross join ($theirs) as theirs"
    if groups:
        template = """select $groups, this_table, other_table
            from ($ours) as ours full join ($theirs) as theirs using ($groups)"""
    return table.sql(template, ours=ours, theirs=theirs, groups=groups)
