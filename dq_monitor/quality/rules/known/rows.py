"""Known tests that judge each row by itself."""

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.registry import Bounds, NeedsDbt, choose, expectation, known
from dq_monitor.quality.rules.rule_table import RuleTable, as_list, bracketed
from dq_monitor.quality.rules.shapes import RowCondition, Shape


@known("not_null", "is null")
@expectation("expect_column_values_to_not_be_null", "is null")
@expectation("expect_column_values_to_be_null", "is not null")
def null_check(fails: str, table: RuleTable, column_name: str) -> Shape:
    return RowCondition(f"{table.column(column_name)} {fails}")


@known("dbt_utils.not_empty_string")
def not_empty_string(table: RuleTable, column_name: str, trim_whitespace: bool = True) -> Shape:
    column = table.column(column_name)
    return RowCondition(f"trim({column}) = ''" if trim_whitespace == 1 else f"{column} = ''")


@known("accepted_values", "not in")
@known("dbt_utils.not_accepted_values", "in")
def in_list(fails: str, table: RuleTable, column_name: str, values: object, quote: bool = True) -> Shape:
    column, listed = table.column(column_name), table.values(column_name, values, quote)
    return RowCondition(f"{column} {fails} ({', '.join(listed)})", dbt_counts=column)


@expectation("expect_column_values_to_be_in_set", False)
@expectation("expect_column_distinct_values_to_be_in_set", True)
def in_set(
    counts_values: bool, table: RuleTable, column_name: str, value_set: object, quote_values: bool = True
) -> Shape:
    """Unlike accepted_values, these tests fail NULL."""
    column, listed = table.column(column_name), table.values(column_name, value_set, quote_values)
    return RowCondition(f"({column} in ({', '.join(listed)})) is not true", column if counts_values else None)


@expectation("expect_column_values_to_not_be_in_set")
def not_in_set(table: RuleTable, column_name: str, value_set: object, quote_values: bool = True) -> Shape:
    column, listed = table.column(column_name), table.values(column_name, value_set, quote_values)
    if len(set(listed)) < len(listed):
        # The package counts a row once for each time that its value is listed.
        raise NeedsDbt("a value that is listed twice")
    is_listed = f"({column} in ({', '.join(listed)})) is true"
    return RowCondition(f"case when {column} is not null then {is_listed} end")


@expectation("expect_column_values_to_be_between", "{}")
@expectation("expect_column_value_lengths_to_be_between", "length({})")
def between(wrapper: str, table: RuleTable, column_name: str, bounds: Bounds) -> Shape:
    return RowCondition(f"not ({bounds.condition(wrapper.format(table.column(column_name)))})")


@known("dbt_utils.accepted_range")
def accepted_range(
    table: RuleTable,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    inclusive: bool = True,
) -> Shape:
    return between("{}", table, column_name, Bounds(min_value, max_value, strictly=not inclusive))


@expectation("expect_column_value_lengths_to_equal")
def length_equals(table: RuleTable, column_name: str, value: object) -> Shape:
    return RowCondition(f"length({table.column(column_name)}) != {bracketed(value)}")


@expectation("expect_column_values_to_match_regex", True)
@expectation("expect_column_values_to_not_match_regex", False)
def regex(
    wanted: bool, table: RuleTable, column_name: str, regex: str, is_raw: bool = False, flags: str = ""
) -> Shape:
    return regex_list(wanted, table, column_name, [regex], is_raw=is_raw, flags=flags)


@expectation("expect_column_values_to_match_regex_list", True)
@expectation("expect_column_values_to_not_match_regex_list", False)
def regex_list(
    wanted: bool,
    table: RuleTable,
    column_name: str,
    regex_list: list[str],
    match_on: str = "any",
    is_raw: bool = False,
    flags: str = "",
) -> Shape:
    read = str if is_raw and table.dialect.has_raw_strings else table.text
    column, patterns = table.column(column_name), map(read, as_list(regex_list, "patterns"))
    return _matching([table.dialect.matches(column, p, str(flags or "")) for p in patterns], wanted, match_on)


@expectation("expect_column_values_to_match_like_pattern", True)
@expectation("expect_column_values_to_not_match_like_pattern", False)
def like(wanted: bool, table: RuleTable, column_name: str, like_pattern: str) -> Shape:
    return like_list(wanted, table, column_name, [like_pattern])


@expectation("expect_column_values_to_match_like_pattern_list", True)
@expectation("expect_column_values_to_not_match_like_pattern_list", False)
def like_list(
    wanted: bool, table: RuleTable, column_name: str, like_pattern_list: list[str], match_on: str = "any"
) -> Shape:
    column, patterns = table.column(column_name), map(table.text, as_list(like_pattern_list, "patterns"))
    return _matching([f"({column} like {table.dialect.literal(p)})" for p in patterns], wanted, match_on)


def _matching(matches: list[str], wanted: bool, match_on: str) -> Shape:
    operator = choose("match_on", match_on, {"any": " or ", "all": " and "})
    return RowCondition(f"not ({operator.join(match if wanted else f'not {match}' for match in matches)})")


@expectation("expect_column_pair_values_A_to_be_greater_than_B")
def greater(table: RuleTable, column_A: str, column_B: str, or_equal: bool = False) -> Shape:
    sign = ">=" if or_equal else ">"
    return RowCondition(f"not ({table.column(column_A)} {sign} {table.column(column_B)})")


@expectation("expect_column_pair_values_to_be_equal")
def equal(table: RuleTable, column_A: str, column_B: str) -> Shape:
    return RowCondition(f"{table.column(column_A)} != {table.column(column_B)}")


@expectation("expect_column_pair_values_to_be_in_set")
def pair_in_set(table: RuleTable, column_A: str, column_B: str, value_pairs_set: list[list[object]]) -> Shape:
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in as_list(value_pairs_set, "pairs")):
        raise RunError("value_pairs_set must be a list of pairs, as in [[1, 2], [3, 4]].")
    a, b = table.column(column_A), table.column(column_B)
    return RowCondition("not (" + " or ".join(f"({a} = {x} and {b} = {y})" for x, y in value_pairs_set) + ")")


@known("dbt_utils.expression_is_true")
def is_true(table: RuleTable, expression: str, column_name: str | None = None) -> Shape:
    """Under a column, the expression is what follows the column's name, such as `> 0`."""
    start = "" if column_name is None else f"{table.column(column_name)} "
    return RowCondition(f"not {bracketed(f'{start}{expression}')}")
