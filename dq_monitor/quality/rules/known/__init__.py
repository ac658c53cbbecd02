"""Tests that are read from their names and arguments, so that they need no package and count true rows."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from dq_monitor.project import DataTest
from dq_monitor.quality.rules.known.catalogue import BUILDERS, WITHOUT_ROW_CONDITION
from dq_monitor.quality.rules.known.expressions import by_its_reach
from dq_monitor.quality.rules.shapes import RowCondition, Shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject

# dbt renders such an argument before it calls the test.
_JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*$", re.DOTALL)


def is_known(test: DataTest) -> bool:
    return _kind(test) in BUILDERS and not test.is_overridden


def has_jinja(test: DataTest) -> bool:
    return _holds_jinja([value for key, value in test.arguments.items() if key not in test.table_arguments])


def known_shape(test: DataTest, subject: Subject, arguments: Mapping[str, Any]) -> tuple[Shape, str | None]:
    """The test's shape and its filter. No argument is ignored: one that we do not know raises NeedsDbt."""
    kind, arguments = _kind(test), dict(arguments)
    column = str(arguments.get("column_name"))
    # The macros paste it in bare, so that `a or b` becomes `a or b is null`.
    if not subject.find(column) and re.search(
        r"(?i)\b(or|and|not)\b", re.sub(r"""(?s)\(.*\)|"[^"]*"|\bcase\b.*\bend\b""", "", column)
    ):
        raise NeedsDbt("a condition in place of its column")
    builder = BUILDERS[kind]
    parameters = inspect.signature(builder).parameters
    takes_condition = kind.startswith("dbt_expectations.") and kind not in WITHOUT_ROW_CONDITION
    if takes_condition and "row_condition" not in parameters:
        subject = subject.narrowed(arguments.pop("row_condition", None))
    if "from_condition" in parameters:
        subject = subject.narrowed(arguments.get("from_condition"))
    try:
        inspect.signature(builder).bind(subject, **arguments)
    except TypeError as error:
        raise NeedsDbt(str(error).removeprefix("got ")) from None
    try:
        shape = builder(subject, **arguments)
    except (TypeError, ValueError, AttributeError, LookupError):
        raise NeedsDbt("an argument of the wrong kind, such as a mapping for a list") from None
    # Only an argument with a bracket can call a function, which spares most rules the parsing.
    if isinstance(shape, RowCondition) and any("(" in str(value) for value in arguments.values()):
        shape = by_its_reach(shape, subject)
    return shape, subject.filter


def _kind(test: DataTest) -> str:
    return (test.kind or "").removeprefix("dbt.")


def _holds_jinja(value: object) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_jinja, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(_JINJA.search(value))
