"""Names, literals, and the few expressions that engines spell differently."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import ClassVar

import duckdb
import sqlglot
from sqlglot import exp

HASHED_ID = "^[0-9a-f]{32}$"
_ESCAPED = r"%25\1"


def is_number(sql_type: str) -> bool:
    """By either engine's name for a column's type."""
    return bool(re.match(r"(?i)decimal|\w*numeric|double|float|\w*int(eger|64)?$", sql_type))


@lru_cache(maxsize=4096)
def _quoted(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)


@lru_cache(maxsize=1024)
def _rendered(template: str, dialect: str) -> list[str]:
    """The template in that dialect, cut so that every second piece is a placeholder's name."""
    # As plain identifiers, placeholders can stand wherever a name can.
    expression = sqlglot.parse_one(re.sub(r"\$([a-z_]\w*)", r"dq_part_\1", template), read="duckdb")
    return re.split(r"\bdq_part_(\w+)", expression.sql(dialect, unsupported_level=sqlglot.ErrorLevel.RAISE))


class Sql(str):
    """SQL in the warehouse's own dialect. `Dialect.sql` takes any other text for a string literal."""


@dataclass(frozen=True)
class Relation:
    database: str
    schema: str
    name: str
    # Set for what only looks like a table to dbt: an ephemeral model, or a file.
    query: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}"

    def folded(self) -> tuple[str, str, str]:
        return self.database.lower(), self.schema.lower(), self.name.lower()


class Dialect(ABC):
    """Arguments named `sql` are SQL expressions, and so is every result."""

    name: ClassVar[str]
    types: ClassVar[Mapping[type, str]]
    unique_id: ClassVar[str]
    has_raw_strings: ClassVar[bool] = False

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
        """Of an extract's column once it is loaded. The dq_column macro says the same."""
        return name

    def table(self, relation: Relation) -> Sql:
        if relation.query:
            return Sql(f"(\n{relation.query}\n)")
        return Sql(".".join(map(self.quote, (relation.database, relation.schema, relation.name))))

    def source(self, relation: Relation, condition: str | None = None) -> Sql:
        """A `from` clause under the table's own name, which filters and lifted conditions may use."""
        clause = f"from {self.table(relation)} as {self.quote(relation.name)}"
        return Sql(f"{clause}\nwhere {condition}" if condition else clause)

    def literal(self, value: str | date) -> Sql:
        if isinstance(value, str):
            return Sql(exp.Literal.string(value).sql(self.name))
        return Sql(f"cast({self.literal(value.isoformat())} as {self.types[type(value)]})")

    def as_text(self, sql: str) -> Sql:
        return Sql(f"cast({sql} as {self.types[str]})")

    def as_float(self, sql: str) -> Sql:
        return Sql(f"cast({sql} as {self.types[float]})")

    def as_dbt_float(self, sql: str) -> Sql:
        """Gives a float the precision of dbt's `type_float()`, which is single on some engines."""
        return Sql(sql)

    def as_instant(self, sql: str) -> Sql:
        return Sql(f"cast({sql} as {self.types[datetime]})")

    def json_object(self, members: Mapping[str, str]) -> Sql:
        pairs = ", ".join(f"{self.literal(name)}, {sql}" for name, sql in members.items())
        return self.json_text(f"json_object({pairs})")

    def digest(self, sqls: Iterable[str]) -> Sql:
        return self.md5(self.json_text(f"json_array({', '.join(sqls)})"))

    def hashed_id(self, texts: Sequence[str], salt: str) -> Sql:
        """A row's id if its key is sensitive. Without the salt, trying every value would find it."""
        return self.digest([salt, *texts])

    def record_id(self, texts: Sequence[str]) -> Sql:
        """A row's id, from the texts of its key. It is readable, since a waiver names it.

        NULL is written as nothing, an empty text as %00, and a bar in one of several values as %7C.
        """

        def escaped(text: str) -> str:
            plain = text
            if texts[1:]:
                # As in a URL, a value that looks like an escape has its percent sign escaped.
                plain = f"replace({self.replace_matches(text, '%((25)*7C)', _ESCAPED)}, '|', '%7C')"
            return (
                f"case when {text} is null then '' when {text} = '' then '%00' "
                f"when strpos({text}, '%') = 0 and strpos({text}, '|') = 0 then {text} "
                f"else {self.replace_matches(plain, '^%((25)*00)$', _ESCAPED)} end"
            )

        return Sql(" || '|' || ".join(map(escaped, texts)))

    @abstractmethod
    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        """The text with every match of the RE2 pattern replaced."""

    @abstractmethod
    def json_text(self, sql: str) -> Sql: ...

    @abstractmethod
    def json_member(self, sql: str, name: str) -> Sql:
        """Of an object that is written as text."""

    @abstractmethod
    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        """An integer that is the same for equal values, NULL included, and otherwise evenly spread."""

    @abstractmethod
    def quantile(self, sql: str, share: str) -> Sql:
        """An aggregate that interpolates between the two nearest values."""

    @abstractmethod
    def quantile_over(self, sql: str, share: float, window: str) -> Sql:
        """The same as a window function."""

    @abstractmethod
    def local_time(self, sql: str, sql_type: str, zone: str) -> Sql:
        """A date or time as a clock in that zone shows it."""

    @abstractmethod
    def period_start(self, local_time: str, grain: str) -> Sql:
        """Of its hour, day or week. A week starts on Monday."""

    @abstractmethod
    def later(self, sql: str, amount: str, unit: str) -> Sql:
        """A date or time, moved on by some units of the calendar or the clock."""

    @abstractmethod
    def md5(self, sql: str) -> Sql: ...

    @abstractmethod
    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        """Whether the RE2 pattern occurs anywhere in the text."""


class DuckDbDialect(Dialect):
    name = "duckdb"
    types: ClassVar = {
        str: "varchar",
        bool: "boolean",
        int: "bigint",
        float: "double",
        date: "date",
        datetime: "timestamptz",
    }
    unique_id = "uuid()"

    def reserved_words(self) -> set[str]:
        with duckdb.connect() as connection:
            query = "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'"
            return {word for (word,) in connection.execute(query).fetchall()}

    def as_dbt_float(self, sql: str) -> Sql:
        return Sql(f"cast({sql} as float)")

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        return Sql(f"regexp_replace({sql}, {self.literal(pattern)}, {self.literal(replacement)}, 'g')")

    def json_text(self, sql: str) -> Sql:
        return self.as_text(sql)

    def json_member(self, sql: str, name: str) -> Sql:
        pointer = "/" + name.replace("~", "~0").replace("/", "~1")
        return Sql(f"json_extract_string({sql}, {self.literal(pointer)})")

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        return Sql(f"hash({', '.join(sqls)})")

    def quantile(self, sql: str, share: str) -> Sql:
        return Sql(f"quantile_cont({sql}, {share})")

    def quantile_over(self, sql: str, share: float, window: str) -> Sql:
        return Sql(f"quantile_cont({sql}, {share}) over ({window})")

    def local_time(self, sql: str, sql_type: str, zone: str) -> Sql:
        is_instant = sql_type.upper() in ("TIMESTAMPTZ", "TIMESTAMP WITH TIME ZONE")
        return Sql(f"timezone({self.literal(zone)}, {sql})" if is_instant else f"cast({sql} as datetime)")

    def period_start(self, local_time: str, grain: str) -> Sql:
        return Sql(f"cast(date_trunc('{grain}', {local_time}) as datetime)")

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"({sql} + interval ({amount}) {unit})")

    def md5(self, sql: str) -> Sql:
        return Sql(f"md5({sql})")

    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        return Sql(f"regexp_matches({sql}, {self.literal(pattern)}, {self.literal(flags)})")


# Files are typed by DuckDB, whatever the target.
DUCKDB = DuckDbDialect()


class BigQueryDialect(Dialect):
    name = "bigquery"
    types: ClassVar = {
        str: "string",
        bool: "bool",
        int: "int64",
        float: "float64",
        date: "date",
        datetime: "timestamp",
    }
    unique_id = "generate_uuid()"
    has_raw_strings = True

    def column_name(self, name: str) -> str:
        return re.sub(r'[!"$()*,./;?@[\\\]^`{}~]', "_", name)

    def replace_matches(self, sql: str, pattern: str, replacement: str) -> Sql:
        return Sql(f"regexp_replace({sql}, {self.literal(pattern)}, {self.literal(replacement)})")

    def json_text(self, sql: str) -> Sql:
        return Sql(f"to_json_string({sql})")

    def json_member(self, sql: str, name: str) -> Sql:
        return Sql(f"json_value(parse_json({sql})[{self.literal(name)}])")

    def quick_hash(self, sqls: Iterable[str]) -> Sql:
        return Sql(f"farm_fingerprint(to_json_string(struct({', '.join(sqls)})))")

    def quantile(self, sql: str, share: str) -> Sql:
        # percentile_cont is not an aggregate here.
        values, place = f"array_agg({sql} ignore nulls order by {sql})", f"({share} * (count({sql}) - 1))"
        low, high = (f"{values}[safe_offset(cast({step}({place}) as int64))]" for step in ("floor", "ceil"))
        return Sql(f"({low} + ({high} - {low}) * ({place} - floor({place})))")

    def quantile_over(self, sql: str, share: float, window: str) -> Sql:
        return Sql(f"percentile_cont({sql}, {share}) over ({window})")

    def local_time(self, sql: str, sql_type: str, zone: str) -> Sql:
        is_instant = sql_type.upper() == "TIMESTAMP"
        return Sql(f"datetime({sql}, {self.literal(zone)})" if is_instant else f"cast({sql} as datetime)")

    def period_start(self, local_time: str, grain: str) -> Sql:
        return Sql(f"datetime_trunc({local_time}, {'isoweek' if grain == 'week' else grain})")

    def later(self, sql: str, amount: str, unit: str) -> Sql:
        return Sql(f"datetime_add(cast({sql} as datetime), interval {amount} {unit})")

    def md5(self, sql: str) -> Sql:
        return Sql(f"to_hex(md5({sql}))")

    def matches(self, sql: str, pattern: str, flags: str) -> Sql:
        return Sql(f"regexp_contains({sql}, {self.literal(f'(?{flags}){pattern}' if flags else pattern)})")
