"""Renders SQL for an engine: names, literals, templates, and the expressions that dq builds on."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, lru_cache
from inspect import cleandoc
from typing import ClassVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

HASHED_ID = "^[0-9a-f]{32}$"
_TEMPLATE_DIALECT, _PLACEHOLDER = "duckdb", re.compile(r"\$([a-z_]\w*)")
_TYPES = {bool: "boolean", int: "bigint", float: "double", date: "date", datetime: "timestamptz"}
_KEY_PART = """
    case
        when $text is null then ''
        when $text = '' then '%00'
        when strpos($text, '%') = 0 and strpos($text, '|') = 0 then $text
        else $escaped
    end
"""


def is_number(sql_type: str) -> bool:
    """Returns whether a column's type is numeric, by any engine's name for it."""
    return bool(re.match(r"(?i)decimal|\w*numeric|double|float|\w*int(eger|64)?$", sql_type))


@lru_cache(maxsize=4096)
def _quoted(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


@lru_cache(maxsize=1024)
def _rendered(template: str, dialect: str) -> list[str]:
    """Returns the template in that dialect, cut so that every second piece is a placeholder's name."""
    if dialect == _TEMPLATE_DIALECT:
        # There is nothing to translate, and parsing a run's templates takes a third of a second.
        return _PLACEHOLDER.split(cleandoc(template))
    # As plain identifiers, placeholders can stand wherever a name can.
    expression = sqlglot.parse_one(_PLACEHOLDER.sub(r"dq_part_\1", template), read=_TEMPLATE_DIALECT)
    return re.split(r"\bdq_part_(\w+)", expression.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE))


@lru_cache(maxsize=1024)
def _fields(sql_type: str, dialect: str, text_type: str) -> dict[str, str]:
    try:
        parsed = exp.DataType.build(sql_type, dialect=dialect, udt=True)
    except SqlglotError:
        return {}
    found = {}
    for field in parsed.expressions if parsed.is_type("struct") else ():
        if kind := field.args.get("kind"):
            # sqlglot may have another name for text than the engine.
            found[field.name] = written = text_type if kind.is_type("text") else kind.sql(dialect)
            found |= {
                f"{field.name}.{path}": inner for path, inner in _fields(written, dialect, text_type).items()
            }
    return found


class Sql(str):
    """SQL in the warehouse's own dialect. `Dialect.sql` takes any other text for a string literal."""


@dataclass(frozen=True)
class Relation:
    """The full name of a table or view."""

    database: str
    schema: str
    name: str
    # The SQL of something that only looks like a table to dbt: an ephemeral model, or a file.
    query: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    def folded(self) -> tuple[str, str, str]:
        """Returns the name in lower case, for comparing."""
        return self.database.lower(), self.schema.lower(), self.name.lower()


class Dialect(ABC):
    """An engine's SQL. Each expression is written once, and an engine overrides what sqlglot gets wrong.

    Arguments named `sql` or `sqls` are SQL expressions. Row ids and digests are stored, so their values
    must never change.
    """

    # sqlglot's name for the dialect.
    name: ClassVar[str]
    # The type of a text column, in lower case and as `Warehouse.columns` names it.
    text_type: ClassVar[str]
    # Whether r'\d' is a string literal.
    has_raw_strings: ClassVar[bool] = False
    # What may follow a backslash in a literal, if the engine has such escapes.
    escaped_letters: ClassVar[str] = "\\'\"nrtux"
    # What follows a key of `order by`, for a known test to meet NULL where DuckDB does.
    nulls_last: ClassVar[str] = ""
    # Numbers the rows in any order.
    row_number: ClassVar[str] = "row_number() over ()"
    # Without it, there is only `quantile_over`.
    has_quantile_aggregate: ClassVar[bool] = True
    # Whether `Warehouse.columns` gives each type's own name, and not only its kind.
    names_types_as_dbt: ClassVar[bool] = True
    # Whether tests hold what sqlglot makes of a user's SQL against the engine.
    is_tested: ClassVar[bool] = True
    # Without it, a `sample` reads all rows.
    has_quick_hash: ClassVar[bool] = True
    # Whether rules about keys get a pass of their own, as a sort or a join would hold a pass to one core.
    judges_keys_apart: ClassVar[bool] = False
    # If a query has more patterns than this, the engine may compile each anew for every row.
    cached_patterns: ClassVar[int | None] = None
    # If not, a subquery outside a `where` may be run once for each row.
    joins_subqueries_anywhere: ClassVar[bool] = True

    @cached_property
    def types(self) -> Mapping[type, str]:
        """The column type that holds each Python type, in lower case."""
        rendered = {kind: exp.DataType.build(name).sql(self.name).lower() for kind, name in _TYPES.items()}
        return {str: self.text_type, **rendered}

    def sql(self, template: str, /, **parts: object) -> Sql:
        """Renders a statement or an expression of ours for this engine.

        The template is written once, in DuckDB's syntax, and sqlglot translates it. Each `$name` in it takes
        a part: a Relation is a table, a list is its items with commas, and a value is a literal. An `Sql`
        goes in untouched, which is how a user's own SQL keeps its meaning.

            dialect.sql("select count(*) from $table where day = $day", table=relation, day=today)
        """
        pieces = enumerate(_rendered(template, self.name))
        return Sql("".join(self._part(parts[piece]) if index % 2 else piece for index, piece in pieces))

    def _part(self, part: object) -> str:
        match part:
            case Sql():
                return part
            case Relation():
                return self.table(part)
            case str() | date():
                return self.literal(part)
            case None | int() | float():
                return exp.convert(part).sql(self.name)
            case Iterable():
                return ", ".join(map(self._part, part))
        raise TypeError(f"{type(part).__name__} has no SQL.")

    def quote(self, name: str) -> Sql:
        return Sql(_quoted(name, self.name))

    def reserved_words(self) -> set[str]:
        """Returns the words, in lower case, that are a name only in quotes."""
        return set(sqlglot.Dialect.get_or_raise(self.name).generator_class.RESERVED_KEYWORDS)

    def column_name(self, name: str) -> str:
        """Returns the name that an extract's column has once it is loaded, as the dq_column macro does."""
        return name

    def fields(self, sql_type: str) -> Mapping[str, str]:
        """Returns the type of each field of a struct by its path, such as `city` or `position.latitude`."""
        return (
            _fields(sql_type, self.name, self.text_type.upper()) if sql_type[:6].upper() == "STRUCT" else {}
        )

    def table(self, relation: Relation) -> Sql:
        if relation.query:
            return Sql(f"(\n{relation.query}\n)")
        return Sql(".".join(map(self.quote, (relation.database, relation.schema, relation.name))))

    def as_stored(self, relation: Relation, written: str) -> Relation:
        """Returns the name under which the engine keeps a table that dbt writes like this."""
        return relation

    def evaluated_once(self, query: str) -> str:
        """Returns a subquery whose outputs are computed once, however often they are read."""
        return query

    def gathered_by(self, columns: Iterable[str], query: str) -> str:
        """Returns a query's rows, ready to be grouped by columns whose values seldom repeat."""
        return query

    def source(self, relation: Relation, condition: str | None = None) -> Sql:
        """Returns a `from` clause under the table's own name, which a user's conditions may refer to."""
        clause = f"from {self.table(relation)} as {self.quote(relation.name)}"
        return Sql(f"{clause}\nwhere {condition}" if condition else clause)

    def literal(self, value: str | date) -> Sql:
        if isinstance(value, str):
            return Sql(exp.Literal.string(value).sql(self.name))
        return self._cast(self.literal(value.isoformat()), type(value))

    def listed(self, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Sql:
        """Returns a table of one or more rows of texts, for a `from` clause."""
        values = ", ".join(f"({self._part(row)})" for row in rows)
        return Sql(f"(values {values}) as dq_listed ({', '.join(columns)})")

    def _cast(self, sql: str, kind: type) -> Sql:
        return Sql(f"cast({sql} as {self.types[kind]})")

    def as_scalar(self, sql: str, sql_type: str) -> Sql:
        """Returns a value of any type as one that can be grouped and cast to text. NULL stays NULL."""
        return Sql(sql)

    def partition_key(self, sql: str, sql_type: str) -> Sql:
        """Returns what a window can be partitioned by, so that equal values of that type lie together."""
        return self.as_scalar(sql, sql_type)

    def as_text(self, sql: str) -> Sql:
        return self._cast(sql, str)

    def as_bit(self, sql: str) -> Sql:
        """Returns a condition as a 64-bit 1 or 0."""
        return self._cast(sql, int)

    def long_sum(self, sqls: Iterable[str]) -> Sql:
        """Adds up many integers, none of which is NULL."""
        return Sql("\n+ ".join(sqls))

    def as_float(self, sql: str) -> Sql:
        return self._cast(sql, float)

    def as_instant(self, sql: str) -> Sql:
        return self._cast(sql, datetime)

    def as_dbt_float(self, sql: str) -> Sql:
        """Gives a float the precision of dbt's `type_float()`, which is single on some engines."""
        return self.sql("cast($number as float)", number=Sql(sql))

    @property
    def unique_id(self) -> Sql:
        return self.sql("uuid()")

    def raises(self, message: str, column: str) -> Sql:
        """Returns a condition that ends the query with an error. A column keeps it from being constant."""
        return self.sql("error($message)", message=message)

    def md5(self, sql: str) -> Sql:
        return self.sql("md5($text)", text=Sql(sql))

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        """Returns an integer that is the same for equal values, NULL included, and is evenly spread."""
        return self.sql("hash($values)", values=map(Sql, sqls))

    def digest(self, sqls: Iterable[str]) -> Sql:
        """Returns 32 hexadecimal digits that stand for the values, in their order."""
        return self.md5(self.json_text(self.sql("json_array($values)", values=map(Sql, sqls))))

    def hashed_id(self, texts: Sequence[str], salt: str) -> Sql:
        """Returns the id of a row whose key is sensitive. Without the salt, guessing would find the key."""
        return self.digest([salt, *texts])

    def record_id(self, texts: Sequence[str]) -> Sql:
        """Returns a row's id from the texts of its key, as in `100|0042`. A waiver names a row by it.

        NULL is written as nothing, an empty text as %00, and a bar in one of several values as %7C.
        As in a URL, a value that looks like such an escape has its percent sign escaped.
        """

        def key_part(text: str) -> Sql:
            escaped = text
            if len(texts) > 1:
                escaped = "replace({}, '|', '%7C')".format(self.replace_matches(text, "%((25)*7C)", r"%25\1"))
            escaped = self.replace_matches(escaped, "^%((25)*00)$", r"%25\1")
            return self.sql(_KEY_PART, text=Sql(text), escaped=escaped)

        return Sql(" || '|' || ".join(map(key_part, texts)))

    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        """Returns whether the RE2 pattern occurs anywhere in the text. The flag `i` ignores letter case."""
        pattern = f"(?{flags}){pattern}" if flags else pattern
        return self.sql("regexp_matches($text, $pattern)", text=Sql(sql), pattern=pattern)

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        """Replaces every match of the RE2 pattern."""
        return self.sql("regexp_replace($text, $old, $new, 'g')", text=Sql(sql), old=pattern, new=replacement)

    def json_text(self, sql: str) -> Sql:
        """Writes a JSON value as text."""
        return self.as_text(sql)

    def json_object(self, members: Mapping[str, str]) -> Sql:
        """Returns the text of a JSON object, from each member's name and SQL."""
        pairs = ", ".join(f"{self.literal(name)}, {sql}" for name, sql in members.items())
        return self.json_text(f"json_object({pairs})")

    @abstractmethod
    def json_member(self, sql: str, name: str) -> Sql:
        """Reads a member back from the text of a JSON object. Its name may hold any character."""

    def quantile(self, sql: str, share: str) -> Sql:
        """Returns an aggregate that interpolates between the two nearest values."""
        return self.sql("quantile_cont($number, $share)", number=Sql(sql), share=Sql(share))

    def quantile_over(self, sql: str, share: float | str, window: str) -> Sql:
        """Returns the quantile as a window function. The window is a clause such as `partition by unit`."""
        return Sql(f"{self.quantile(sql, str(share))} over ({window})")

    def local_time(self, sql: str, sql_type: str, zone: str) -> Sql:
        """Returns a date or time of that column type as a clock in the time zone shows it."""
        if sql_type.lower() in (self.types[datetime], "timestamp with time zone"):
            return self._at_time_zone(sql, zone)
        return self.sql("cast($time as datetime)", time=Sql(sql))

    def _at_time_zone(self, sql: str, zone: str) -> Sql:
        return self.sql("(($instant) at time zone $zone)", instant=Sql(sql), zone=zone)

    def period_start(self, local_time: str, grain: str) -> Sql:
        """Returns the start of a local time's hour, day or week. A week starts on Monday."""
        return self.sql(f"cast(date_trunc('{grain}', $time) as datetime)", time=Sql(local_time))

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        """Adds an amount of a unit, such as `day` or `microsecond`, to a date or a local time."""
        return self.sql(f"($time + interval ($amount) {unit})", time=Sql(sql), amount=Sql(amount))
