"""The tested table, and how a test's arguments read as SQL on it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import TokenError

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse import Dialect, Relation

# Of a column that is known only from the project's files.
UNKNOWN_TYPE = "unknown"
_TIME_UNITS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")


class NeedsDbt(Exception):
    """A known test has an argument that only its own macro can honour."""


@dataclass(frozen=True)
class Subject:
    relation: Relation
    types: Mapping[str, str]
    dialect: Dialect
    filter: str | None = None
    # What it was last narrowed by, as written.
    condition: object = None

    @property
    def source(self) -> str:
        return self.dialect.source(self.relation, self.filter)

    def narrowed(self, condition: object) -> Self:
        both = " and ".join(filter(None, (self.filter, grouped(condition) if condition else None)))
        return replace(self, filter=both or None, condition=condition)

    def find(self, name: str) -> str | None:
        """A column's name as the table spells it."""
        if name in self.types:
            return name
        return next((column for column in self.types if column.lower() == name.lower()), None)

    def column(self, written: object) -> str:
        """dbt takes any expression for a column. A real column is quoted, so it may have any name."""
        name = self.find(str(written))
        return self.dialect.quote(name) if name else grouped(written)

    def columns(self, written: object, quote: bool = False) -> tuple[str, ...]:
        if not isinstance(written, list) or not written:
            raise RunError(f"Expected a list of columns, as in [a, b], not {written}.")
        return tuple(self.dialect.quote(str(name)) if quote else self.column(name) for name in written)

    def groups(self, written: object) -> tuple[str, ...]:
        return self.columns(written) if written else ()

    def text(self, written: object) -> str:
        """dbt puts quotes around a value, so its author may have escaped it. If not, it is taken as it is."""
        # Such as \d, which BigQuery refuses in a literal. It was meant for a pattern.
        if any(letter not in "\\'\"nrtux" for letter in re.findall(r"\\(.)", str(written))):
            return str(written)
        quoted = f"'{written}'"
        try:
            token = sqlglot.tokenize(quoted, self.dialect.name)[0]
        except TokenError:
            return str(written)
        return token.text if token.end == len(quoted) - 1 else str(written)

    def values(self, column: object, written: object, quote: object) -> str:
        return ", ".join(self.value_list(column, written, quote))

    def value_list(self, column: object, written: object, quote: object) -> list[str]:
        if not isinstance(written, list) or not written:
            raise RunError("The values must be a list with at least one entry, as in [A, B].")
        name = self.find(str(column))
        kind = self.types[name].lower() if name else ""
        is_text = kind.startswith(self.dialect.types[str]) or (
            kind == UNKNOWN_TYPE and any(isinstance(value, str) for value in written)
        )
        if is_text and any(isinstance(value, bool) for value in written):
            raise RunError(
                "YAML reads an unquoted NO, YES, ON, OFF, TRUE or FALSE as a boolean, "
                f"but {name} holds text. Quote the value, as in 'NO'."
            )
        return [self.dialect.literal(self.text(value)) if quote else str(value) for value in written]

    def columns_in(self, sqls: Iterable[str]) -> list[str]:
        """The table's columns that the expressions name."""
        found = (self.find(word) for sql in sqls for word in words_in(sql, self.dialect))
        return list(dict.fromkeys(name for name in found if name))


def words_in(sql: str, dialect: Dialect) -> list[str]:
    """Whatever may be a column's name in some SQL."""
    try:
        tokens = sqlglot.tokenize(sql, dialect.name)
    except TokenError:
        return []
    following = [token.token_type for token in tokens[1:]]
    return [
        token.text
        for token, after in zip(tokens, [*following, None], strict=False)
        if token.token_type not in (TokenType.STRING, TokenType.NUMBER)
        and after not in (TokenType.L_PAREN, TokenType.DOT)
    ]


def grouped(sql: object) -> str:
    """In brackets, which a comment at its end cannot swallow."""
    text = str(sql)
    return f"({text}\n)" if "--" in text or "#" in text else f"({text})"


def time_unit(datepart: object) -> str:
    unit = str(datepart).lower().removesuffix("s")
    if unit not in _TIME_UNITS:
        raise NeedsDbt(f"the datepart '{datepart}'")
    return unit
