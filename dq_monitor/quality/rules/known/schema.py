"""Known tests of a table's columns and their types. They are judged at once, without a query."""

from collections.abc import Iterable

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.registry import NeedsDbt, known
from dq_monitor.quality.rules.rule_table import RuleTable
from dq_monitor.quality.rules.shapes import SchemaCheck, Shape


@known("dbt_expectations.expect_column_to_exist")
def column_exists(
    table: RuleTable, column_name: str, column_index: int | None = None, transform: str = "upper"
) -> Shape:
    if not isinstance(column_index, int | None):
        raise RunError(f"column_index must be a whole number, not {column_index}.")
    [wanted], actual = _same_case([column_name], transform), _same_case(table.types, transform)
    if wanted not in actual:
        return SchemaCheck((f"{wanted} is missing",))
    place = actual.index(wanted) + 1
    is_misplaced = column_index and place != max(column_index, 1)
    return SchemaCheck((f"{wanted} is column {place}",) if is_misplaced else ())


@known("dbt_expectations.expect_table_columns_to_contain_set", ["is missing"])
@known("dbt_expectations.expect_table_columns_to_not_contain_set", ["is there"])
@known("dbt_expectations.expect_table_columns_to_match_set", ["is missing", "is not listed"])
def columns(problems: list[str], table: RuleTable, column_list: list[str], transform: str = "upper") -> Shape:
    listed, actual = _same_case(column_list, transform), _same_case(table.types, transform)
    names = {
        "is missing": [name for name in listed if name not in actual],
        "is there": [name for name in listed if name in actual],
        "is not listed": [name for name in actual if name not in listed],
    }
    return SchemaCheck(tuple(f"{name} {problem}" for problem in problems for name in names[problem]))


@known("dbt_expectations.expect_table_columns_to_match_ordered_list")
def column_order(table: RuleTable, column_list: list[str], transform: str = "upper") -> Shape:
    listed, actual = (set(enumerate(_same_case(names, transform), 1)) for names in (column_list, table.types))
    findings = [(n, f"column {n} should be {name}") for n, name in listed - actual]
    findings += [(n, f"column {n} is {name}") for n, name in actual - listed]
    return SchemaCheck(tuple(text for _, text in sorted(findings)))


@known("dbt_expectations.expect_table_column_count_to_be_between")
def count_between(table: RuleTable, min_value: int | None = None, max_value: int | None = None) -> Shape:
    if min_value is None and max_value is None:
        raise RunError("The test needs a min_value, a max_value or both.")
    if not all(isinstance(bound, int | None) for bound in (min_value, max_value)):
        raise NeedsDbt("a bound that is not a whole number")
    count = len(table.types)
    is_right = (min_value or 0) <= count <= (max_value or count)
    return SchemaCheck(() if is_right else (f"there are {count} columns",))


@known("dbt_expectations.expect_table_column_count_to_equal")
def count_equals(table: RuleTable, value: int) -> Shape:
    # A maximum of 0 would mean that there is none.
    return count_between(table, value, value or -1)


@known("dbt_expectations.expect_table_column_count_to_equal_other_table")
def count_equals_other(table: RuleTable, compare_model: RuleTable) -> Shape:
    return count_equals(table, len(compare_model.types))


@known("dbt_expectations.expect_column_values_to_be_of_type")
def of_type(table: RuleTable, column_name: str, column_type: str) -> Shape:
    return in_type_list(table, column_name, [column_type])


@known("dbt_expectations.expect_column_values_to_be_in_type_list")
def in_type_list(table: RuleTable, column_name: str, column_type_list: list[str]) -> Shape:
    if not table.dialect.names_types_as_dbt:
        raise NeedsDbt("the names that the adapter gives to types")
    name = table.find(str(column_name).strip('"`'))
    if not name:
        raise RunError(f"{table.relation} has no column {column_name}. Correct the name, or remove the test.")
    actual = table.types[name].upper()
    return SchemaCheck(() if actual in _same_case(column_type_list, "upper") else (f"{name} is {actual}",))


def _same_case(names: Iterable[object], transform: str) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise RunError(f"Expected a list, as in [a, b], not {names}.")
    if transform not in ("upper", "lower"):
        raise NeedsDbt(f"the transform '{transform}'")
    return [str(name).upper() if transform == "upper" else str(name).lower() for name in names]
