"""Tests that judge each row by itself."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.known.bounds import within
from dq_monitor.quality.rules.known.expressions import require_brackets
from dq_monitor.quality.rules.shapes import Reference, RowCondition, Shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject, grouped


def not_null(table: Subject, column_name: str) -> Shape:
    return RowCondition(f"{table.column(column_name)} is null")


def is_null(table: Subject, column_name: str) -> Shape:
    return RowCondition(f"{table.column(column_name)} is not null")


def not_empty_string(table: Subject, column_name: str, trim_whitespace: bool = True) -> Shape:
    column = table.column(column_name)
    return RowCondition(f"trim({column}) = ''" if trim_whitespace == 1 else f"{column} = ''")


def accepted_values(
    operator: str, table: Subject, column_name: str, values: object, quote: bool = True
) -> Shape:
    column = table.column(column_name)
    return RowCondition(
        f"{column} {operator} ({table.values(column_name, values, quote)})", dbt_counts=column
    )


def in_set(table: Subject, column_name: str, value_set: object, quote_values: bool = True) -> RowCondition:
    # Unlike accepted_values, it fails NULL.
    values = table.values(column_name, value_set, quote_values)
    return RowCondition(f"({table.column(column_name)} in ({values})) is not true")


def distinct_in_set(table: Subject, column_name: str, value_set: object, quote_values: bool = True) -> Shape:
    return replace(in_set(table, column_name, value_set, quote_values), dbt_counts=table.column(column_name))


def not_in_set(table: Subject, column_name: str, value_set: object, quote_values: bool = True) -> Shape:
    listed = table.value_list(column_name, value_set, quote_values)
    if len(set(listed)) < len(listed):
        # The package counts a row once for each.
        raise NeedsDbt("a value that is listed twice")
    values, column = ", ".join(listed), table.column(column_name)
    return RowCondition(f"case when {column} is not null then ({column} in ({values})) is true end")


def between(
    wrapper: str,
    table: Subject,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    strictly: bool = False,
) -> Shape:
    return RowCondition(
        f"not ({within(wrapper.format(table.column(column_name)), min_value, max_value, strictly)})"
    )


def accepted_range(
    table: Subject,
    column_name: str,
    min_value: object = None,
    max_value: object = None,
    inclusive: bool = True,
) -> Shape:
    return between("{}", table, column_name, min_value, max_value, strictly=not inclusive)


def length_equals(table: Subject, column_name: str, value: object) -> Shape:
    return RowCondition(f"length({table.column(column_name)}) != {grouped(value)}")


def regex(
    wanted: bool, table: Subject, column_name: str, regex: str, is_raw: bool = False, flags: str = ""
) -> Shape:
    return regex_list(wanted, table, column_name, [regex], is_raw=is_raw, flags=flags)


def regex_list(
    wanted: bool,
    table: Subject,
    column_name: str,
    regex_list: list[str],
    match_on: str = "any",
    is_raw: bool = False,
    flags: str = "",
) -> Shape:
    read = str if is_raw and table.dialect.has_raw_strings else table.text
    column = table.column(column_name)
    matches = [table.dialect.matches(column, read(p), str(flags or "")) for p in _listed(regex_list)]
    return _patterns(matches, wanted, match_on)


def like(wanted: bool, table: Subject, column_name: str, like_pattern: str) -> Shape:
    return like_list(wanted, table, column_name, [like_pattern])


def like_list(
    wanted: bool, table: Subject, column_name: str, like_pattern_list: list[str], match_on: str = "any"
) -> Shape:
    patterns = [table.dialect.literal(table.text(pattern)) for pattern in _listed(like_pattern_list)]
    return _patterns(
        [f"({table.column(column_name)} like {pattern})" for pattern in patterns], wanted, match_on
    )


def greater(table: Subject, column_A: str, column_B: str, or_equal: bool = False) -> Shape:
    return RowCondition(
        f"not ({table.column(column_A)} {'>=' if or_equal else '>'} {table.column(column_B)})"
    )


def equal(table: Subject, column_A: str, column_B: str) -> Shape:
    return RowCondition(f"{table.column(column_A)} != {table.column(column_B)}")


def pair_in_set(table: Subject, column_A: str, column_B: str, value_pairs_set: list[list[object]]) -> Shape:
    if not all(isinstance(pair, list) and len(pair) == 2 for pair in _listed(value_pairs_set)):
        raise RunError("value_pairs_set must be a list of pairs, as in [[1, 2], [3, 4]].")
    a, b = table.column(column_A), table.column(column_B)
    return RowCondition("not (" + " or ".join(f"({a} = {x} and {b} = {y})" for x, y in value_pairs_set) + ")")


def unique_within_record(
    table: Subject,
    column_list: list[str],
    quote_columns: bool = False,
    ignore_row_if: str = "all_values_are_missing",
) -> Shape:
    require_brackets(table.condition, table)
    columns = table.columns(column_list, quote_columns)
    texts = [table.dialect.as_text(column) for column in columns]
    # The package counts a row's distinct values, so a NULL beside them fails too.
    clashes = [
        *(f"{column} is null" for column in columns),
        *(f"{a} = {b}" for a, b in combinations(texts, 2)),
    ]
    return RowCondition(f"case when not ({ignored(columns, ignore_row_if)}) then {' or '.join(clashes)} end")


def is_true(table: Subject, expression: str, column_name: str | None = None) -> Shape:
    """Under a column, the expression is what follows the column's name."""
    start = "" if column_name is None else f"{table.column(column_name)} "
    return RowCondition(f"not {grouped(f'{start}{expression}')}")


def relationships(table: Subject, column_name: str, to: object, field: str) -> Shape:
    return relationships_where(table, column_name, to, field)


def relationships_where(
    table: Subject,
    column_name: str,
    to: object,
    field: str,
    from_condition: str | None = None,
    to_condition: str | None = None,
) -> Shape:
    """`from_condition` has been added to the rule's filter."""
    require_brackets(from_condition, table)
    parent = other_table(to, "to").narrowed(to_condition)
    return Reference(table.column(column_name), f"select {parent.column(field)} as dq_key {parent.source}")


def other_table(argument: object, name: str) -> Subject:
    if not isinstance(argument, Subject):
        raise NeedsDbt(f"a `{name}` that is not a ref() or a source()")
    return argument


def ignored(columns: tuple[str, ...], ignore_row_if: str) -> str:
    joints = {"all_values_are_missing": " and ", "any_value_is_missing": " or "}
    if str(ignore_row_if) not in joints:
        raise RunError(f"ignore_row_if must be {' or '.join(joints)}.")
    return joints[ignore_row_if].join(f"{column} is null" for column in columns)


def _patterns(matches: Sequence[str], wanted: bool, match_on: str) -> Shape:
    if match_on not in ("any", "all"):
        raise RunError("match_on must be any or all.")
    checks = matches if wanted else [f"not {match}" for match in matches]
    return RowCondition(f"not ({(' and ' if match_on == 'all' else ' or ').join(checks)})")


def _listed(argument: list[Any]) -> list[Any]:
    if not isinstance(argument, list) or not argument:
        raise RunError(f"Expected a list with at least one entry, not {argument}.")
    return argument
