"""Where a test asks for a column, it takes any SQL, which may look beyond its own row."""

import re
from dataclasses import replace

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dq_monitor.quality.rules.shapes import Aggregate, RowCondition, Shape
from dq_monitor.quality.rules.subject import NeedsDbt, Subject


def parts_of(sql: str, table: Subject) -> list[exp.Expr]:
    """Without what is inside a subquery or a window. Empty if it cannot be parsed."""
    try:
        parsed = sqlglot.parse_one(sql, table.dialect.name)
    except SqlglotError:
        return []
    return list(parsed.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window)))


def require_brackets(condition: object, table: Subject) -> None:
    """Some macros join a condition to their own with a bare `and`, which holds for one side of an `or`."""
    if re.search(r"\bor\b", str(condition), re.IGNORECASE):
        parts = parts_of(str(condition), table)
        if not parts or isinstance(parts[0], exp.Or):
            raise NeedsDbt("a condition with an `or` outside brackets")


def by_its_reach(shape: RowCondition, table: Subject) -> Shape:
    """An aggregate makes it a rule about the table, and a window one that compares rows."""
    parts = parts_of(shape.fails, table)
    if any(isinstance(part, exp.AggFunc) for part in parts):
        holds = f"not ({shape.fails})"
        return Aggregate("condition", holds, holds, "true", judges_empty=True)
    return replace(shape, compares_rows=True) if any(isinstance(p, exp.Window) for p in parts) else shape
