"""How a known test is registered and called, and the arguments that several tests share."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sqlglot import exp

from dq_monitor.common.errors import RunError
from dq_monitor.quality.rules.rule_table import RuleTable, bracketed, nodes_in
from dq_monitor.quality.rules.shapes import Aggregate, RowCondition, Shape

_F = TypeVar("_F", bound=Callable[..., Shape])
Columns = list[str] | None
# Each test's function by the test's name, such as dbt_utils.recency.
KNOWN_TESTS: dict[str, Callable[..., Shape]] = {}
# The argument, if a test has one, that is added to the rule's filter before its function is called.
FILTER_ARGUMENTS: dict[str, str] = {}


class NeedsDbt(Exception):
    """A known test has an argument that only its own macro can honour. The message names it."""


def known(name: str, *fixed: object, filter_argument: str = "") -> Callable[[_F], _F]:
    """Registers a function that gives the test `name` its shape.

    The function takes the `fixed` values, the tested table, and the test's arguments by their names in dbt.
    A RuleTable parameter takes a ref(), and a NamedTuple such as Bounds takes an argument for each field.
    """

    def register(function: _F) -> _F:
        KNOWN_TESTS[name], FILTER_ARGUMENTS[name] = partial(function, *fixed), filter_argument
        return function

    return register


def expectation(name: str, *fixed: object) -> Callable[[_F], _F]:
    """Registers a test of dbt-expectations whose `row_condition` filters the table, as most do."""
    return known(f"dbt_expectations.{name}", *fixed, filter_argument="row_condition")


def known_shape(name: str, table: RuleTable, given: Mapping[str, Any]) -> tuple[Shape, str | None]:
    """Returns a test's shape and filter. No argument is ignored: an unknown one raises NeedsDbt."""
    function, arguments, column = KNOWN_TESTS[name], dict(given), str(given.get("column_name"))
    # The macros paste the column in without brackets, so that `a or b` becomes `a or b is null`.
    unbracketed = "" if table.find(column) else re.sub(r'(?s)\(.*\)|"[^"]*"|\bcase\b.*\bend\b', "", column)
    if re.search(r"(?i)\b(or|and|not)\b", unbracketed):
        raise NeedsDbt("a condition in place of its column")
    if FILTER_ARGUMENTS[name]:
        table = table.where(arguments.pop(FILTER_ARGUMENTS[name], None))
    signature = inspect.signature(function)
    for key, parameter in signature.parameters.items():
        if fields := getattr(parameter.annotation, "_fields", ()):
            values = {field: arguments.pop(field) for field in fields if field in arguments}
            arguments.setdefault(key, parameter.annotation(**values))
    try:
        signature.bind(table, **arguments)
    except TypeError as error:
        raise NeedsDbt(str(error).removeprefix("got ")) from None
    for key, value in arguments.items():
        wanted = signature.parameters[key].annotation
        if wanted in (RuleTable, RuleTable | None) and not isinstance(value, wanted):
            raise NeedsDbt(f"a `{key}` that is not a ref() or a source()")
    try:
        shape = function(table, **arguments)
    except (TypeError, ValueError, AttributeError, LookupError):
        raise NeedsDbt("an argument of the wrong kind, such as a mapping for a list") from None
    # Any argument may be SQL that looks beyond its own row. Only one with a bracket needs to be parsed.
    if isinstance(shape, RowCondition) and any("(" in str(value) for value in given.values()):
        nodes, holds = nodes_in(shape.fails, table.dialect), f"not ({shape.fails})"
        if any(isinstance(node, exp.AggFunc) for node in nodes):
            shape = Aggregate("condition", holds, holds, "true", judges_empty=True)
        elif any(isinstance(node, exp.Window) for node in nodes):
            shape = replace(shape, compares_rows=True)
    return shape, table.filter


class Bounds(NamedTuple):
    """A range that a value must lie in. Each bound is a number or a SQL expression."""

    min_value: object = None
    max_value: object = None
    strictly: bool = False

    def condition(self, sql: str) -> str:
        signs = (">", "<") if self.strictly else (">=", "<=")
        return " and ".join(f"{sql} {sign} {bracketed(bound)}" for sign, bound in self._paired_with(signs))

    def in_words(self) -> str:
        words = ("above", "below") if self.strictly else ("at least", "at most")
        return " and ".join(f"{word} {bound}" for word, bound in self._paired_with(words))

    def _paired_with(self, labels: tuple[str, str]) -> list[tuple[str, object]]:
        if self.min_value is None and self.max_value is None:
            raise RunError("The test needs a min_value, a max_value or both.")
        return [(label, bound) for label, bound in zip(labels, self[:2], strict=True) if bound is not None]


def time_unit(datepart: object) -> str:
    unit = str(datepart).lower().removesuffix("s")
    if unit not in ("second", "minute", "hour", "day", "week", "month", "quarter", "year"):
        raise NeedsDbt(f"the datepart '{datepart}'")
    return unit


def choose(argument: str, written: object, options: Mapping[str, str]) -> str:
    """Returns the SQL for the option that an argument names."""
    if str(written) not in options:
        raise RunError(f"{argument} must be {' or '.join(options)}.")
    return options[str(written)]
