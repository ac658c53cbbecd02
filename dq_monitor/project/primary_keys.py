"""The key that dbt knows of a table, from its constraints and its tests."""

import re
from collections.abc import Sequence
from typing import Any

from dq_monitor.privacy import personal


def primary_key(node: Any, tests: Sequence[Any]) -> tuple[str, ...]:
    """In the order of dbt's `primary_key`, which only models have, and which joins all unique columns.

    One of them is enough, and a row then keeps its id when another is corrected.
    """
    for constraint in getattr(node, "constraints", []):
        if constraint.type == "primary_key" and constraint.columns:
            return tuple(constraint.columns)
    constrained = tuple(
        name
        for name, column in node.columns.items()
        if any(c.type == "primary_key" for c in column.constraints)
    )
    if constrained:
        return constrained
    # Under a `where`, a column tells only some of the rows apart.
    whole = [test.test_metadata for test in tests if test.config.enabled and not test.config.where]
    filled = [test.kwargs.get("column_name") for test in whole if test.name == "not_null"]
    declared = list(node.columns)

    def rank(key: tuple[str, ...]) -> tuple[object, ...]:
        position = declared.index(key[0]) if key[0] in declared else len(declared)
        return (
            any(map(personal.why_name_is_personal, key)),
            any(c not in filled for c in key),
            len(key),
            position,
            key,
        )

    return min(filter(None, map(_unique_columns, whole)), key=rank, default=())


def _unique_columns(test: Any) -> tuple[str, ...]:
    """None of a test of another kind, or of an expression."""
    argument = {"unique": "column_name", "unique_combination_of_columns": "combination_of_columns"}
    written = test.kwargs.get(argument.get(test.name))
    names = tuple(map(str, written if isinstance(written, list) else [written])) if written else ()
    return names if all(re.fullmatch(r'\w+|"[^"]+"|`[^`]+`', name) for name in names) else ()
