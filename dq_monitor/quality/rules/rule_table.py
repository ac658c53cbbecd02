"""A table as a rule reads it, and helpers for the SQL that users write in a test's arguments."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError, TokenError

from dq_monitor.common.errors import RunError
from dq_monitor.warehouse import Dialect, QueryError, Relation, Sql

# The type of a column that is known only from the project's files.
UNKNOWN_TYPE = "unknown"
# Looks up the type of each column of a table or query, as `Warehouse.columns` does.
ColumnsOf = Callable[[Relation], Mapping[str, str]]


@dataclass(frozen=True)
class RuleTable:
    """A table with its columns' types, and the filter that selects the rows which a rule reads.

    Wherever a column can be named, so can a field of a struct, by its path: `address.city`.
    """

    relation: Relation
    types: Mapping[str, str]
    dialect: Dialect
    filter: str | None = None
    # The condition that was last added to the filter, as the user wrote it.
    condition: object = None
    # Without it, the type of an expression is unknown.
    columns_of: ColumnsOf | None = field(default=None, compare=False)

    @property
    def source(self) -> str:
        return self.dialect.source(self.relation, self.filter)

    def where(self, condition: object) -> Self:
        """Returns the table with one more condition in its filter. An empty one adds nothing."""
        both = " and ".join(filter(None, (self.filter, bracketed(condition) if condition else None)))
        table = replace(self, filter=both or None, condition=condition)
        # Each rule has a copy, and a wide table has thousands of rules and of columns.
        vars(table).update(fields=self.fields, _spellings=self._spellings)
        return table

    def select(self, outputs: Mapping[str, str], groups: Mapping[str, str] | None = None) -> Sql:
        """Returns a query of the filtered rows. Both mappings give an expression by its output name."""
        named = ", ".join(f"{sql} as {name}" for name, sql in {**(groups or {}), **outputs}.items())
        grouping = f"\ngroup by {', '.join(str(n + 1) for n in range(len(groups)))}" if groups else ""
        return Sql(f"select {named}\n{self.source}{grouping}")

    def sql(self, template: str, /, **parts: object) -> Sql:
        """Works like `Dialect.sql`, but takes every part for SQL, as dbt takes a test's arguments."""
        return self.dialect.sql(template, **{name: Sql(part) for name, part in parts.items()})

    @cached_property
    def fields(self) -> dict[str, str]:
        """The type of each field of the table's structs, by its path."""
        structs = ((name, self.dialect.fields(kind)) for name, kind in self.types.items())
        return {f"{name}.{path}": kind for name, fields in structs for path, kind in fields.items()}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {name.lower(): name for name in reversed([*self.types, *self.fields])}

    def find(self, name: str) -> str | None:
        """Returns a column's name as the table spells it, or None if it has no such column."""
        return name if name in self.types else self._spellings.get(name.lower())

    def type(self, name: str) -> str:
        """Returns the type of a column that `find` has given."""
        return self.types.get(name) or self.fields[name]

    def quoted(self, name: str) -> Sql:
        """Returns the SQL of a column that `find` has given."""
        return Sql(".".join(map(self.dialect.quote, [name] if name in self.types else name.split("."))))

    def scalar(self, name: str) -> Sql:
        """Returns that SQL in a form that can be grouped and cast to text, whatever the column's type."""
        return self.dialect.as_scalar(self.quoted(name), self.type(name))

    def as_text(self, sql: str) -> Sql:
        return self.dialect.as_text(self.dialect.as_scalar(sql, self.guess_type(sql)))

    def partition_keys(self, sqls: Iterable[str]) -> list[str]:
        return [self.dialect.partition_key(sql, self.guess_type(sql)) for sql in sqls]

    def partition_by(self, sqls: Iterable[str]) -> str:
        """Returns a window's clause, which is empty without keys."""
        keys = ", ".join(self.partition_keys(sqls))
        return keys and f"partition by {keys}"

    def guess_type(self, sql: str) -> str:
        """Returns an expression's type, or UNKNOWN_TYPE. What is wrong with it shows once it is run."""
        for name in self.columns_in([sql]):
            if sql == self.column(name):
                return self.type(name)
        with suppress(QueryError, KeyError):
            if self.columns_of:
                return self.type_of(sql, self.columns_of)
        return UNKNOWN_TYPE

    def require(self, setting: str, names: Iterable[str]) -> tuple[str, ...]:
        """Finds the columns that a setting such as `row_key` names, and raises if one is missing."""
        found = {name: self.find(name) for name in names}
        if missing := [name for name, column in found.items() if not column]:
            raise RunError(
                f"{setting} names the column {missing[0]}, which {self.relation} does not have. Correct the "
                "name, or add the column to the view."
            )
        return tuple(dict.fromkeys(filter(None, found.values())))

    def column(self, written: object) -> str:
        """Returns a real column's name in quotes. dbt also takes any expression, which gets brackets."""
        name = self.find(str(written))
        return self.dialect.quote(name) if name and name in self.types else bracketed(written)

    def columns(self, written: object, quote: bool = False) -> tuple[str, ...]:
        to_sql = self.dialect.quote if quote else self.column
        return tuple(to_sql(str(name)) for name in as_list(written, "columns"))

    def groups(self, written: object) -> tuple[str, ...]:
        return self.columns(written) if written else ()

    def type_of(self, sql: str, columns_of: ColumnsOf) -> str:
        """Asks the warehouse for the type of an expression on this table."""
        types = columns_of(Relation("", "", "dq_expression", self.select({"dq_value": sql})))
        return types.get("DQ_VALUE") or types["dq_value"]

    def text(self, written: object) -> str:
        """Undoes the escapes in a value, such as the doubled quote in d''Ivoire, which dbt's macros need."""
        # An escape such as \d, which BigQuery refuses in a literal, was meant for a pattern.
        if any(letter not in self.dialect.escaped_letters for letter in re.findall(r"\\(.)", str(written))):
            return str(written)
        quoted = f"'{written}'"
        tokens = tokens_in(quoted, self.dialect)
        return tokens[0].text if tokens and tokens[0].end == len(quoted) - 1 else str(written)

    def values(self, column: str, written: object, quote: object) -> list[str]:
        """Returns the SQL of each value in a list that the column is compared with."""
        values, name = as_list(written, "values"), self.find(str(column))
        kind = self.type(name).lower() if name else ""
        is_text = kind.startswith(self.dialect.types[str]) or (
            kind == UNKNOWN_TYPE and any(isinstance(value, str) for value in values)
        )
        if is_text and any(isinstance(value, bool) for value in values):
            raise RunError(
                "YAML reads an unquoted NO, YES, ON, OFF, TRUE or FALSE as a boolean, "
                f"but {name} holds text. Quote the value, as in 'NO'."
            )
        return [self.dialect.literal(self.text(value)) if quote else str(value) for value in values]

    def columns_in(self, sqls: Iterable[str]) -> list[str]:
        """Returns the table's columns that the expressions name."""
        paths = (path for sql in sqls for path in paths_in(sql, self.dialect))
        return list(dict.fromkeys(name for path in paths for name in self._named_by(path)))

    def _named_by(self, path: list[str]) -> Iterator[str]:
        """Resolves a dotted name, which may begin with a table's and go on into a struct or into JSON."""
        for start in range(len(path)):
            lengths = range(len(path), start, -1)
            name = next(filter(None, (self.find(".".join(path[start:end])) for end in lengths)), None)
            if name and name not in self.types:
                yield name
                return
            if name and not (path[start + 1 :] and name.lower() == self.relation.name.lower()):
                yield name


def as_list(argument: object, of_what: str) -> Sequence[Any]:
    if not isinstance(argument, list) or not argument:
        raise RunError(f"Expected a list of {of_what} with at least one entry, as in [a, b], not {argument}.")
    return argument


def bracketed(sql: object) -> str:
    """Puts SQL in brackets. The last one goes on a new line if a comment could swallow it."""
    text = str(sql)
    return f"({text}\n)" if "--" in text or "#" in text else f"({text})"


def paths_in(sql: str, dialect: Dialect) -> list[list[str]]:
    """Returns the parts of every dotted or plain name in the SQL that may be a column's."""
    tokens, paths, follows_dot = tokens_in(sql, dialect), list[list[str]](), False
    for token, after in zip_longest(tokens, (token.token_type for token in tokens[1:])):
        if (
            token.token_type not in (TokenType.STRING, TokenType.NUMBER, TokenType.DOT)
            and after != TokenType.L_PAREN
        ):
            paths.append([*(paths.pop() if follows_dot and paths else ()), token.text])
        follows_dot = token.token_type == TokenType.DOT
    return paths


def words_in(sql: str, dialect: Dialect) -> list[str]:
    """Returns every word in the SQL that may be a column's name, or a struct's."""
    return [word for path in paths_in(sql, dialect) for word in path]


def nodes_in(sql: str, dialect: Dialect, not_inside: Any = (exp.Query, exp.Window)) -> list[exp.Expr]:
    """Returns the nodes of the SQL's syntax tree, root first, or none if it cannot be parsed."""
    try:
        parsed = sqlglot.parse_one(sql, dialect.name)
    except SqlglotError:
        return []
    return list(parsed.walk(prune=lambda node: isinstance(node, not_inside)))


def tokens_in(sql: str, dialect: Dialect) -> list[sqlglot.Token]:
    """Returns the SQL's tokens, or none if it is malformed, which the engine will then report."""
    try:
        return sqlglot.tokenize(sql, dialect.name)
    except TokenError:
        return []
